"""A graph that says on which device it is to be propagated."""

from dataclasses import dataclass, fields

from nodehone.core.graph import Graph


@dataclass(frozen=True, eq=False)
class DeviceGraph(Graph):
    """Methods see an ordinary graph, and so need no code of their own for a GPU."""

    device: str


def placed(graph: Graph, device: str) -> Graph:
    """``graph``, to be propagated on the torch device called ``device``."""
    if not device.startswith("cuda"):
        return graph
    return DeviceGraph(device=device, **{f.name: getattr(graph, f.name) for f in fields(Graph)})
