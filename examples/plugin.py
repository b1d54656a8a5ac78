"""A refiner and a backbone of your own. docs/plugins.md explains them."""

from typing import Any

from nodehone.core.graph import Graph
from nodehone.core.method import refiner
from nodehone.core.space import Float, Int
from nodehone.core.types import Count, Floats, Fraction, PositiveCount
from nodehone.models.declaration import backbone


@refiner(
    "neighbor_vote",
    space={"weight": Float(0, 1), "rounds": Int(1, 5)},
    neutral={"weight": 0.0, "rounds": 1},
)
def neighbor_vote(
    probs: Floats, graph: Graph, *, weight: Fraction = 0.5, rounds: Count = 2
) -> Floats:
    """Mix each row with the mean of its own and its neighbours' rows, ``rounds`` times."""
    mean = graph.neighbor_mean(self_loops=True)
    for _ in range(rounds):
        probs = (1 - weight) * probs + weight * (mean @ probs)
    return probs


@backbone("sgc")
def sgc(features: int, outputs: int, *, hops: PositiveCount = 2) -> Any:
    """Any module that is called as ``module(x, edge_index)`` will do."""
    from torch_geometric.nn import SGConv  # here, so that only the jobs that need it import it

    return SGConv(features, outputs, K=hops)
