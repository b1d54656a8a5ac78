"""A graph with several kinds of node and edge, from the arrays of PyG's ``to_homogeneous``."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nodehone.core.checks import checked_edge_index, checked_edge_weight, checked_integers
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.types import Ints

MOST_RELATIONS = 100  # each holds an array as long as the nodes


def typed_graph(
    edge_index: Any,
    num_predicted: int,
    *,
    edge_type: Any = None,
    node_type: Any = None,
    relation_names: Sequence[str] | None = None,
    type_names: Sequence[str] | None = None,
    edge_weight: Any = None,
    directed: bool = False,
    rescale: bool = True,
) -> tuple[Graph, Ints]:
    """The graph, and for each of its nodes the number that it has in ``edge_index``.

    The nodes of type 0 have the predictions, and come first. Types without names go by their
    numbers. Each relation's weights have their own unit.
    """
    kinds = np.zeros(num_predicted, int) if node_type is None else checked_types(node_type)
    if (count := np.count_nonzero(kinds == 0)) != num_predicted:
        raise InputError(
            f"node_type gives {count:,} nodes the type 0, but {num_predicted:,} nodes are "
            "predicted; give those the type 0, and every other node a higher one."
        )
    order = order_of(kinds)
    ends = checked_edge_index(edge_index, len(kinds))
    if (np.diff(kinds) < 0).any():
        ends = np.argsort(order)[ends]
    weights = None if edge_weight is None else checked_edge_weight(edge_weight, ends.shape[1])
    context = {
        _name(kind, type_names, "type"): int(size)
        for kind, size in zip(*np.unique(kinds[kinds > 0], return_counts=True), strict=True)
    }

    def graph_of(edges: Any) -> Graph:
        own = None if weights is None else weights[edges]
        return Graph.from_edge_index(
            ends[:, edges], len(kinds), edge_weight=own, directed=directed, rescale=rescale
        )

    if edge_type is not None:
        types = checked_types(edge_type, "edge_type")
        if len(types) != ends.shape[1]:
            raise InputError(
                f"edge_type has {len(types):,} entries; pass one for each of the "
                f"{ends.shape[1]:,} edges."
            )
        if len(present := np.unique(types)) > MOST_RELATIONS:
            raise InputError(
                f"The edges are of {len(present):,} types, and at most {MOST_RELATIONS} are "
                "supported; merge the rare ones, or pass weights as `edge_weight`."
            )
        if relations := {
            _name(t, relation_names, "relation"): graph_of(types == t) for t in present
        }:
            return Graph.of_relations(relations, context), order
    return replace(graph_of(slice(None)), context=context), order


def order_of(node_type: Any) -> Ints:
    """The nodes by their type, and otherwise in their own order."""
    return np.argsort(checked_types(node_type), kind="stable")


def checked_types(value: Any, where: str = "node_type") -> Ints:
    types = checked_integers(value, where)
    if types.shape[1:] not in ((), (1,)) or types.ndim == 0:
        raise InputError(f"{where} has shape {list(types.shape)}; pass a vector of types.")
    if types.min(initial=0) < 0:
        raise InputError(f"{where} holds {types.min()}; number the types from 0.")
    return types.ravel()


def _name(number: int, names: Sequence[str] | None, word: str) -> str:
    return f"{word} {number}" if names is None else str(names[number])
