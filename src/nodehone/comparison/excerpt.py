"""The part of a problem around one node, small enough to run a chain on it many times."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from nodehone.comparison.inputs import inputs_of
from nodehone.core.graph import Graph
from nodehone.core.inputs import Inputs
from nodehone.core.problem import Problem
from nodehone.core.roles import NO_NODES, Labels
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Floats, Ints, Options
from nodehone.pipeline.periods import PERIODS, Periods

_WHOLE_NODES, _NEAR_NODES, _NEAR_A_PEER = 4_000, 1_200, 250
_MOST_PRODUCTS = 600_000  # edges, both ways, × classes
_STEPS, _DECAY = 4, 0.5  # as far as account → device → account → card → account
_MOST_GATHERED = 2_000_000
_OTHERS, _OF_EACH_SORT, _MOST_FOR_SHARES = 300, 50, 500


def neighbours_of(graph: Graph, node: int) -> Ints:
    return graph.indices[graph.indptr[node] : graph.indptr[node + 1]]


def nearness(graph: Graph, node: int, most: int) -> tuple[Ints, Floats]:
    """The nodes that short random walks from ``node`` visit most, those first, and how often.

    The first step takes each relation equally often. Each further one starts from ``most`` nodes.
    """
    firsts = [neighbours_of(each, node) for each in graph.relations.values() or [graph]]
    visits = [(ends, np.full(len(ends), 1 / max(len(ends), 1))) for ends in firsts]
    nodes, mass = _summed(visits)
    for _ in range(_STEPS - 1):
        nodes, mass = nodes[nodes != node][:most], mass[nodes != node][:most]
        degree = graph.indptr[nodes + 1] - graph.indptr[nodes]
        count = np.count_nonzero(np.cumsum(degree) - degree < _MOST_GATHERED)
        ends = [neighbours_of(graph, each) for each in nodes[:count].tolist()]
        shares = np.repeat(_DECAY * (mass / degree)[:count], degree[:count])
        visits.append((np.concatenate([NO_NODES, *ends]), shares))
        nodes, mass = _summed(visits[-1:])
    nodes, mass = _summed(visits)
    return nodes[nodes != node], mass[nodes != node]


def _summed(visits: list[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
    """The largest sums first. Ties are broken at random, so that a hub leaves a fair sample."""
    ends, shares = map(np.concatenate, zip(*visits, strict=True))
    nodes, places = np.unique(ends, return_inverse=True)
    mass, shuffled = np.bincount(places, shares), derive_rng("excerpt").permutation(len(nodes))
    order = shuffled[np.argsort(-mass[shuffled], kind="stable")]
    return nodes[order], mass[order].astype(float)


@dataclass(frozen=True, eq=False)
class Excerpt:
    """``problem`` is about the ``nodes`` of the whole graph, which it numbers in their order.

    Attributes:
        centre: The node that it is cut around, in its own numbering.
        peers: Nodes with which it can trade places. What lies around them is in the excerpt too.
        near: How often short walks from there visit each node.
        folds: For each validation node. Only the centre's is held apart from the others.
    """

    problem: Problem
    nodes: Ints
    centre: int
    peers: list[int]
    near: Floats
    is_whole: bool
    seed: int
    folds: Ints
    periods: Periods | None

    @classmethod
    def around(cls, node: int, peers: Ints, problem: Problem, inputs: Inputs) -> Self:
        """``inputs`` are those of the whole ``problem``, with the labels that the chain knows."""
        graph, count = problem.graph, problem.num_nodes
        visited, mass = nearness(graph, node, _NEAR_NODES) if graph else (NO_NODES, np.empty(0))
        known = Labels.joined(
            [inputs.get(role) or problem.labels[NO_NODES] for role in ("train", "val")]
        )
        nodes = _nodes_around(node, visited, peers, problem, inputs, known)
        own = nodes[nodes < count]

        def numbers(of: Ints) -> Ints:
            return nodes.searchsorted(of[np.isin(of, nodes)])

        known = known[np.isin(known.index, own)]
        roles = {
            role: numbers(inputs[f"{role}_index"])
            for role in ("train", "val")
            if f"{role}_index" in inputs
        }
        rows = {"embeddings": own, "samples": (slice(None), own)}
        features = problem.features
        part = replace(
            problem,
            output=problem.output[own],
            labels=replace(known, index=numbers(known.index)),
            graph=graph and _subgraph(graph, nodes),
            features=None if features is None else features[nodes[nodes < features.shape[0]]],
            roles=roles,
            readouts={k: v[rows[k]] if k in rows else v for k, v in problem.readouts.items()},
            ids=None,
        )
        near, centre = np.zeros(len(nodes)), int(nodes.searchsorted(node))
        near[numbers(visited)] = mass[np.isin(visited, nodes)]
        folds, periods = NO_NODES, inputs.get(PERIODS)
        if "val" in inputs:
            folds = inputs["folds"][np.isin(inputs["val_index"], own)]
        if periods is not None:
            periods = Periods(np.full(len(own), periods.of_row[node]), periods.of_label[own])
        elif len(folds):  # a refiner that learns makes a pass for each fold
            apart = folds[np.argmax(roles["val"] == centre)]
            folds = np.where(folds == apart, apart, folds[np.argmax(folds != apart)])
        is_whole = len(nodes) == (graph.num_nodes if graph else count)
        return cls(
            part,
            nodes,
            centre,
            numbers(peers).tolist(),
            near,
            is_whole,
            inputs["seed"],
            folds,
            periods,
        )

    @property
    def inputs(self) -> Inputs:
        inputs = inputs_of(self.problem, self.problem.role("val"), self.seed, self.folds)
        return inputs.with_values(periods=self.periods)

    def without_labels(self, nodes: list[int]) -> Self:
        problem, labels = self.problem, self.problem.labels
        roles = {role: each[~np.isin(each, nodes)] for role, each in problem.roles.items()}
        rest = replace(problem, labels=labels[~np.isin(labels.index, nodes)], roles=roles)
        return replace(self, problem=rest, folds=self.folds[~np.isin(problem.role("val"), nodes)])

    def with_features_of(self, peer: int) -> Self:
        """The centre and the ``peer`` trade their features."""
        features = self.problem.features
        assert features is not None
        traded = features[self._trading(peer)[: features.shape[0]]]
        return replace(self, problem=replace(self.problem, features=traded))

    def with_edges_of(self, peer: int, relations: list[str] | None) -> Self:
        """The centre and the ``peer`` trade their edges in these ``relations``, or in all."""
        graph, order = self.problem.graph, self._trading(peer)
        assert graph is not None
        traded = graph.subgraph(order) if relations is None else _traded(graph, relations, order)
        return replace(self, problem=replace(self.problem, graph=traded))

    def _trading(self, peer: int) -> Ints:
        order = np.arange(len(self.nodes))
        order[[self.centre, peer]] = peer, self.centre
        return order

    def without_edge(self, end: int) -> Self:
        """Without the centre's edge to ``end``, in any relation."""
        graph = self.problem.graph
        assert graph is not None
        cut = {name: _cut(each, self.centre, end) for name, each in graph.relations.items()}
        graph = replace(_cut(graph, self.centre, end), relations=cut)
        return replace(self, problem=replace(self.problem, graph=graph))


def _traded(graph: Graph, names: list[str], order: Ints) -> Graph:
    """With these relations' nodes in this ``order``. In the union, edges keep their values."""
    relations = {
        k: each.subgraph(order) if k in names else each for k, each in graph.relations.items()
    }
    old = {name: each.edge_index for name, each in graph.relations.items()}
    ends = np.hstack([order[pairs] if name in names else pairs for name, pairs in old.items()])
    is_directed, weights = graph.outgoing is not None, None
    if graph.edge_values:
        matrix = graph.adjacency() if graph.arcs is None else graph.arcs
        weights = matrix[tuple(np.hstack(list(old.values())))]
    union = Graph.from_edge_index(
        ends, graph.num_nodes, edge_weight=weights, directed=is_directed, rescale=False
    )
    return replace(union, relations=relations, context=graph.context)


def _cut(graph: Graph, node: int, end: int) -> Graph:
    """The other edges keep their weights."""
    pairs = graph.edge_index
    starts, kept = pairs[0], ~np.isin(pairs, [node, end]).all(axis=0)
    indptr = np.append(0, np.cumsum(np.bincount(starts[kept], minlength=graph.num_nodes)))
    values: Options = {name: each[kept] for name, each in graph.edge_values.items()}
    return Graph(indptr, graph.indices[kept], **values, context=graph.context)


def _subgraph(graph: Graph, nodes: Ints) -> Graph:
    return graph if len(nodes) == graph.num_nodes else graph.subgraph(nodes)


def _within(graph: Graph, nodes: Ints, most_edges: int) -> Ints:
    """The first ``nodes``, as long as there are at most so many edges among them."""
    later_ends = Graph(graph.indptr, graph.indices).subgraph(nodes).edge_index.max(axis=0)
    return nodes[np.bincount(later_ends, minlength=len(nodes)).cumsum() <= most_edges]


def _nodes_around(
    node: int, visited: Ints, peers: Ints, problem: Problem, inputs: Inputs, known: Labels
) -> Ints:
    """All, if the problem is small. Otherwise the nearest, and a sample of the others.

    A method may read means over all nodes and the classes' shares of the labels, which the sample
    keeps about as they are. It also has nodes of each role and kind, which a method may require.
    """
    graph, rng = problem.graph, derive_rng("excerpt", node)
    total = graph.num_nodes if graph else problem.num_nodes
    most_edges = _MOST_PRODUCTS // max(problem.output.shape[1], 2)
    if total <= _WHOLE_NODES and (graph is None or len(graph.indices) <= most_edges):
        return np.arange(total)

    def some(nodes: Ints | int, count: int) -> Ints:
        return rng.choice(
            nodes, min(count, nodes if isinstance(nodes, int) else len(nodes)), replace=False
        )

    parts = [np.append(node, peers), some(total, _OTHERS)]
    if graph is not None:
        parts.append(_within(graph, np.append(node, visited[:_NEAR_NODES]), most_edges))
        for peer in peers.tolist():
            near = np.append(peer, nearness(graph, peer, _NEAR_A_PEER)[0][:_NEAR_A_PEER])
            parts.append(_within(graph, near, most_edges // len(peers) ** 2))
        starts = np.cumsum([0, graph.num_predicted, *graph.context.values()]).tolist()
        parts += [start + some(end - start, _OF_EACH_SORT) for start, end in pairwise(starts)]
    parts += [
        some(inputs[name], _OF_EACH_SORT) for name in ("train_index", "val_index") if name in inputs
    ]
    nodes = np.unique(np.concatenate(parts))
    if not problem.classes or not known:
        return nodes
    inside = np.isin(known.index, nodes)
    everywhere = np.bincount(known.values)
    here = np.bincount(known.values[inside], minlength=len(everywhere))
    lacking = (here / np.maximum(everywhere, 1)).max() * everywhere - here
    lacking *= min(_MOST_FOR_SHARES / max(lacking.sum(), 1), 1)
    added = [
        some(known.index[~inside & (known.values == c)], round(n))
        for c, n in enumerate(lacking.tolist())
    ]
    return np.unique(np.concatenate([nodes, *added]))
