"""The threads, memory and time that a job asks for, from the size of its graph."""

from dataclasses import dataclass

from nodehone.data.source import Size

_LARGE_GRAPH_NODES = 100_000
_LARGE_GRAPH_EDGES = 2_000_000
_LARGE_GRAPH_THREADS = 4
_BASE_MB = 1_000
_CUDA_MB = 1_200  # of host memory, for its libraries and its context


@dataclass(frozen=True)
class Resources:
    """A ``short`` job takes less time than a cluster needs to start it."""

    threads: int = 1
    mem_mb: int = _BASE_MB
    minutes: int = 30
    short: bool = True
    gpu: bool = False


# Whatever the graphs: the build spills to disk rather than take more.
DATABASE_RESOURCES = Resources(mem_mb=4_096, minutes=60, short=False)


def threads_for(size: Size) -> int:
    """Small graphs run fastest as one job a core."""
    return _LARGE_GRAPH_THREADS if size.nodes >= _LARGE_GRAPH_NODES else 1


def resources_for(stage: str, size: Size, device: str = "cpu") -> Resources:
    """Generous estimates: they reserve room on a cluster, and limit nothing locally."""
    features = 4 * size.nodes * size.features
    graph = 48 * size.edges
    working_bytes = {
        "ingest": 4 * features + 2 * graph,
        "train": 2 * features + 2 * graph + 12_000 * size.nodes,
        "predict": 4 * features + 2 * graph + 4_000 * size.nodes,
        "evaluate": 3 * features + graph + 64 * size.nodes * size.classes,
        "analyse": 3 * features + graph + 64 * size.nodes * size.classes,
    }.get(stage, 3 * features + graph)
    computes = stage in ("train", "predict", "evaluate", "analyse")
    gpu = device == "cuda"
    return Resources(
        threads=threads_for(size) if computes else 1,
        mem_mb=_BASE_MB + _CUDA_MB * gpu + working_bytes // 2**20,
        minutes=30 + (size.edges // 20_000 if computes else size.edges // 1_000_000),
        short=size.nodes < _LARGE_GRAPH_NODES and size.edges < _LARGE_GRAPH_EDGES,
        gpu=gpu,
    )
