"""Labelled nodes that lie together in the graph, as where whole accounts were labelled."""

import numpy as np
from scipy import sparse

from nodehone.conformal.shift.attributes import plain_edges
from nodehone.core.graph import Graph
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Floats, Ints

_FEWEST_GROUPS = 50
_ROUNDS = 16
_MOSTLY = 0.9


def labelled_neighbours(graph: Graph, labelled: Ints) -> Floats:
    """For each predicted node, the share of its neighbours that are ``labelled``.

    A context node counts as the share among its other predicted neighbours.
    """
    edges, count = plain_edges(graph), graph.num_predicted
    marks = np.zeros(graph.num_nodes, edges.dtype)  # or SciPy would copy every edge to match
    marks[labelled] = 1
    if count == graph.num_nodes:
        return edges @ marks / np.maximum(graph.degree, 1)
    is_predicted = (np.arange(graph.num_nodes) < count).astype(float)
    others = (edges @ is_predicted - 1) * (1 - is_predicted)
    each = np.divide(1, others, out=np.zeros(len(others)), where=others > 0)
    sums = edges @ (marks + each * (edges @ marks)) - marks * (edges @ each)
    return (sums / np.maximum(edges @ (is_predicted + (others > 0)), 1))[:count].round(9)


def inferred_groups(graph: Graph, labelled: Ints) -> Ints:
    """A group for each of the nodes ``labelled``, such that few edges lead from one to another.

    A node that is held out with its group then sees few labelled neighbours, as the nodes to score
    do. In each round, half of the groups join the neighbour to which they are most densely tied.
    """
    edges, rng = plain_edges(graph), derive_rng("groups")
    context = np.arange(graph.num_predicted, graph.num_nodes)
    ties = edges[context][:, labelled].sum(axis=1)
    members = np.append(labelled, context[ties >= np.maximum(_MOSTLY * graph.degree[context], 2)])
    between, groups = edges[members][:, members].tocoo(), np.arange(len(members))
    largest = max(len(members) // _FEWEST_GROUPS, 2)
    for _ in range(_ROUNDS):
        sizes, stays = np.bincount(groups, minlength=len(groups)), rng.random(len(groups)) < 0.5
        first, second = groups[between.row], groups[between.col]
        allowed = ~stays[first] & stays[second] & (sizes[first] + sizes[second] <= largest)
        first, second = first[allowed], second[allowed]
        density = sparse.csr_array((1 / sizes[second], (first, second)), between.shape)
        joins = np.diff(density.indptr) > 0
        groups = np.where(joins, _row_argmax(density), np.arange(len(groups)))[groups]
    return groups[: len(labelled)]


def _row_argmax(matrix: sparse.csr_array) -> Ints:
    """SciPy's own loops over the rows in Python. An empty row gets 0."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    order = np.lexsort((matrix.data, rows))
    return np.append(0, matrix.indices[order])[matrix.indptr[1:]]
