"""A graph that is wrong when the model is used. The backbone and the methods both get it."""

from dataclasses import replace

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.graph import Graph
from nodehone.core.types import Ints
from nodehone.data.corruption import corruption

_LADDER = (0.0, 0.2, 0.4, 0.6, 0.8)
_REDRAWS = 50


def _shuffled_edges(graph: Graph, rng: np.random.Generator) -> Ints:
    """[2, E]: each edge once. A severity strikes the first of them, which nests the ladder."""
    edges = graph.edge_index
    return edges[:, edges[0] < edges[1]][:, rng.permutation(graph.num_edges)]


def _with_edges(dataset: Dataset, edges: Ints) -> Dataset:
    return replace(dataset, graph=dataset.graph.with_edges(edges))


@corruption("dropped_edges", severities=_LADDER, max_severity=1.0, changes=("graph",))
def dropped_edges(dataset: Dataset, severity: float, rng: np.random.Generator) -> Dataset:
    """Remove edges at random, in both directions. The severity is their share."""
    edges = _shuffled_edges(dataset.graph, rng)
    return _with_edges(dataset, edges[:, round(severity * edges.shape[1]) :])


@corruption("rewired_edges", severities=_LADDER, max_severity=1.0, changes=("graph",))
def rewired_edges(dataset: Dataset, severity: float, rng: np.random.Generator) -> Dataset:
    """Move one end of random edges to random nodes. The severity is their share.

    A moved edge is new to the graph, so the number of edges is kept while homophily falls towards
    chance. In a nearly complete graph, an edge that finds no free place stays.
    """
    edges = _shuffled_edges(dataset.graph, rng)
    moved = _moved(edges, dataset.num_nodes, rng)
    count = round(severity * edges.shape[1])
    edges[:, :count] = moved[:, :count]
    return _with_edges(dataset, edges)


def _moved(edges: Ints, nodes: int, rng: np.random.Generator) -> Ints:
    """A replacement for every edge, so that no draw depends on the severity."""

    def codes(pairs: Ints) -> Ints:
        return np.asarray(pairs.min(axis=0) * nodes + pairs.max(axis=0))

    moved, taken = edges.copy(), codes(edges)
    waiting = np.arange(edges.shape[1])
    for _ in range(_REDRAWS):
        if not len(waiting):
            break
        kept_end = edges[rng.integers(2, size=len(waiting)), waiting]
        offers = np.stack([kept_end, rng.integers(nodes, size=len(waiting))])
        distinct, first = np.unique(codes(offers), return_index=True)
        free = (offers[0, first] != offers[1, first]) & ~np.isin(
            distinct, taken, assume_unique=True
        )
        moved[:, waiting[first[free]]] = offers[:, first[free]]
        taken = np.concatenate([taken, distinct[free]])
        waiting = np.delete(waiting, first[free])
    return moved
