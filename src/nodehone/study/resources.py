"""The threads, memory and time that a job asks for, from the size of its graph."""

from dataclasses import dataclass

from nodehone.data.source import Size
from nodehone.study.network_size import NetworkSize

_LARGE_GRAPH_NODES = 100_000
_LARGE_GRAPH_EDGES = 2_000_000
_LARGE_GRAPH_THREADS = 4
_LEAST_WIDTH = 512  # of all hidden layers together; attention and chaos orders add to it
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


def resources_for(
    stage: str,
    size: Size,
    device: str = "cpu",
    network: NetworkSize | None = None,
    trainings: int = 1,
) -> Resources:
    """Generous estimates: they reserve room on a cluster, and limit nothing locally."""
    network = network or NetworkSize(size)
    features, graph = 4 * size.nodes * size.features, 48 * size.edges
    width = max(network.hidden * network.hidden_layers, _LEAST_WIDTH)
    if network.batch_size:  # which forms no operator of the whole graph
        rows = network.rows(network.hops)
        training = 2 * features + graph // 2 + int(rows * (8 * size.features + 24 * width))
        layers_held = 2 if network.hops else 1
        predicting = 4 * features + graph // 2 + 4 * size.nodes * network.hidden * layers_held
    else:
        training = 2 * features + 2 * graph + 24 * size.nodes * width
        predicting = 4 * features + 2 * graph + 8 * size.nodes * width
    working_bytes = {
        "ingest": 4 * features + 2 * graph,
        "search": max(training, predicting),
        "train": training,
        "predict": predicting,
        "evaluate": 3 * features + graph + 64 * size.nodes * size.classes,
        "analyse": 3 * features + graph + 64 * size.nodes * size.classes,
    }.get(stage, 3 * features + graph)
    computes = stage in ("search", "train", "predict", "evaluate", "analyse")
    gpu = device == "cuda"
    return Resources(
        threads=threads_for(size) if computes else 1,
        mem_mb=_BASE_MB + _CUDA_MB * gpu + working_bytes // 2**20,
        minutes=trainings * (30 + size.edges // (20_000 if computes else 1_000_000)),
        short=size.nodes < _LARGE_GRAPH_NODES and size.edges < _LARGE_GRAPH_EDGES,
        gpu=gpu,
    )
