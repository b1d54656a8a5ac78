"""The one graph type: symmetric, without repeated edges or self-loops, and perhaps weighted."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse

from nodehone.core.checks import checked_edge_index, checked_edge_weight
from nodehone.core.types import Array, Floats, Ints

Sparse: TypeAlias = sparse.csr_array

_WEIGHT_RANGE = (1e-30, 1e30)  # the kernels sum weights in single precision


@dataclass(frozen=True, eq=False)
class Graph:
    """Node ``i`` has the sorted neighbours ``indices[indptr[i]:indptr[i + 1]]``.

    Attributes:
        weights: For each of ``indices``, that edge's positive weight. None if all are 1.
        outgoing: Likewise, the weight with which the edge was given from ``i``, and 0 if it only
            leads to ``i``. None unless direction was kept. :attr:`arcs` is its matrix.
        relations: If there are several kinds of edge, the graph of each kind on the same nodes.
            This graph is then their union.
        context: How many nodes there are of each kind that has no prediction, such as the devices
            that accounts share. They are numbered last, in this order.
    """

    indptr: Ints
    indices: Ints
    _: KW_ONLY
    weights: Floats | None = None
    outgoing: Floats | None = None
    relations: Mapping[str, "Graph"] = field(default_factory=dict)
    context: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def from_edge_index(
        cls,
        edge_index: Any,
        num_nodes: int,
        where: str = "edge_index",
        *,
        edge_weight: Any = None,
        directed: bool = False,
        rescale: bool = True,
    ) -> Self:
        """Symmetrise a [2, E] edge list, dropping self-loops and edges of weight 0.

        An edge that is listed several times, in either direction, takes its largest weight.
        ``rescale`` gives the weights a mean of 1, the weight of the self-loop that methods add,
        so that their unit changes no result.
        """
        ends = checked_edge_index(edge_index, num_nodes, where)
        if edge_weight is None:
            one_way = _pattern(ends, num_nodes)
        else:
            one_way = _heaviest(ends, checked_edge_weight(edge_weight, ends.shape[1]), num_nodes)
            if rescale and one_way.nnz:
                one_way.data /= one_way.data.max()  # first, so that the sum cannot overflow
                one_way.data /= one_way.maximum(one_way.T).data.mean()
            one_way.data = np.clip(one_way.data, *_WEIGHT_RANGE).astype(np.float32)
        both_ways = one_way.maximum(one_way.T)
        graph = cls(
            both_ways.indptr.astype(np.int64),
            both_ways.indices.astype(np.int32, copy=False),
            weights=None if (both_ways.data == 1).all() else both_ways.data,
        )
        return replace(graph, outgoing=graph._on_edges(one_way)) if directed else graph

    @classmethod
    def of_relations(cls, relations: Mapping[str, "Graph"], context: Mapping[str, int]) -> Self:
        """The union of ``relations``. An edge that is in several takes its largest weight."""
        parts = list(relations.values())
        directed = all(part.outgoing is not None for part in parts)
        each = [
            part.edge_values["outgoing"] if directed else part.adjacency().data for part in parts
        ]
        ends = np.hstack([part.edge_index for part in parts])
        weights = np.hstack(each)
        union = cls.from_edge_index(
            ends, parts[0].num_nodes, edge_weight=weights, directed=directed
        )
        return replace(union, relations=dict(relations), context=dict(context))

    @property
    def num_nodes(self) -> int:
        return len(self.indptr) - 1

    @property
    def num_predicted(self) -> int:
        """The number of nodes that have a prediction. They come first."""
        return self.num_nodes - sum(self.context.values())

    @property
    def is_typed(self) -> bool:
        return bool(self.relations or self.context)

    @property
    def kinds(self) -> Ints:
        """For each node, 0 if it is predicted, and otherwise its place in ``context``, from 1."""
        sizes = [self.num_predicted, *self.context.values()]
        return np.repeat(np.arange(len(sizes)), sizes)

    @property
    def num_edges(self) -> int:
        """The number of distinct undirected pairs."""
        return len(self.indices) // 2

    @cached_property
    def degree(self) -> Ints:
        """The number of neighbours."""
        return np.diff(self.indptr)

    @cached_property
    def weighted_degree(self) -> Array:
        """The sum of each node's weights."""
        return self.degree if self.weights is None else self.adjacency().sum(axis=1)

    @property
    def edge_index(self) -> Ints:
        """[2, 2E]: every edge in both directions, sorted by its first node."""
        return np.stack([np.repeat(np.arange(self.num_nodes), self.degree), self.indices])

    @property
    def arcs(self) -> Sparse | None:
        """Entry (i, j) is the weight of the edge from i to j. None unless direction was kept."""
        if self.outgoing is None:
            return None
        arcs = self.matrix_with(self.outgoing).astype(np.float64)
        arcs.eliminate_zeros()
        return arcs

    def unweighted(self) -> Self:
        """The same edges, each of weight 1."""
        if self.weights is None and all(r.weights is None for r in self.relations.values()):
            return self
        relations = {name: graph.unweighted() for name, graph in self.relations.items()}
        outgoing = None if self.outgoing is None else np.sign(self.outgoing)
        return replace(self, weights=None, outgoing=outgoing, relations=relations)

    def adjacency(self, *, self_loops: bool = False) -> Sparse:
        """A, which holds the weights, or A + I."""
        values = np.ones(len(self.indices)) if self.weights is None else self.weights
        matrix = self.matrix_with(values.astype(np.float64, copy=False))
        return Sparse(matrix + sparse.eye_array(self.num_nodes)) if self_loops else matrix

    def inverse_root_degree(self, *, self_loops: bool) -> Floats:
        """The diagonal of D^-½, with 0 for a node of degree 0. D sums the weights."""
        degree = self.weighted_degree + self_loops
        return np.divide(1, np.sqrt(degree), out=np.zeros(self.num_nodes), where=degree > 0)

    def symmetric(self, *, self_loops: bool = True) -> Sparse:
        """S = D^-½ (A + I) D^-½; without self-loops, isolated nodes have zero rows."""
        scale = sparse.diags_array(self.inverse_root_degree(self_loops=self_loops))
        return Sparse(scale @ self.adjacency(self_loops=self_loops) @ scale)

    def neighbor_mean(self, *, self_loops: bool = False) -> Sparse:
        """D⁻¹A, which averages over neighbours; without self-loops isolated nodes get zero rows."""
        scale = sparse.diags_array(1 / self.divisors(self_loops=self_loops))
        return Sparse(scale @ self.adjacency(self_loops=self_loops))

    def divisors(self, *, self_loops: bool) -> Array:
        """The diagonal of D, with 1 for a node of degree 0."""
        degree = self.weighted_degree + self_loops
        return np.where(degree > 0, degree, 1)

    def subgraph(self, nodes: Ints) -> "Graph":
        """The graph induced by ``nodes``, renumbered in their order.

        It keeps its types if each kind of node still follows the kinds before it.
        """
        count, by_edge = len(self.indices), self.edge_values
        places = np.arange(1, count + 1) if by_edge else np.ones(count, dtype=bool)
        induced = self.matrix_with(places)[nodes][:, nodes]
        induced.sort_indices()
        kept = {name: values[induced.data - 1] for name, values in by_edge.items()}
        graph = Graph(induced.indptr.astype(np.int64), induced.indices.astype(np.int32), **kept)
        if not self.is_typed or (np.diff(self.kinds[nodes]) < 0).any():
            return graph
        relations = {name: each.subgraph(nodes) for name, each in self.relations.items()}
        return replace(graph, relations=relations, context=self._context_among(nodes))

    def _context_among(self, nodes: Ints) -> dict[str, int]:
        sizes = np.bincount(self.kinds[nodes], minlength=len(self.context) + 1)[1:].tolist()
        return {name: size for name, size in zip(self.context, sizes, strict=True) if size}

    def with_edges(self, edge_index: Ints, num_nodes: int | None = None) -> "Graph":
        """Other edges among the first ``num_nodes`` nodes, by default all.

        One that this graph has keeps its weight, direction and relations. A new one gets the median
        weight, in both directions, and any one relation.
        """
        graph = Graph.from_edge_index(edge_index, num_nodes or self.num_nodes)
        if self.is_typed:
            graph = replace(
                graph,
                relations=self._relations_of(graph),
                context=self._context_among(np.arange(graph.num_nodes)),
            )
        if not self.edge_values:
            return graph
        known = graph._on_edges(self.adjacency()) > 0
        usual = np.float32(1) if self.weights is None else np.median(self.weights)
        by_edge: dict[str, Any] = {
            name: np.where(known, graph._on_edges(self.matrix_with(values)), usual)
            for name, values in self.edge_values.items()
        }
        return replace(graph, **by_edge)

    def _relations_of(self, other: "Graph") -> dict[str, "Graph"]:
        ends, is_new = other.edge_index, other._on_edges(self.adjacency()) == 0
        relations = {}
        for number, (name, part) in enumerate(self.relations.items()):
            dealt = is_new & (ends.sum(axis=0) % len(self.relations) == number)
            own = dealt | (other._on_edges(part.adjacency()) > 0)
            relations[name] = part.with_edges(ends[:, own], other.num_nodes)
        return relations

    @property
    def edge_values(self) -> dict[str, Floats]:
        """Those of ``weights`` and ``outgoing`` that it has."""
        by_edge = {"weights": self.weights, "outgoing": self.outgoing}
        return {name: values for name, values in by_edge.items() if values is not None}

    def matrix_with(self, values: Array) -> Sparse:
        """The matrix with ``values`` at the edges. It shares ``indices``."""
        # SciPy would copy `indices` into 64 bits to match `indptr`.
        indptr = self.indptr.astype(np.int32 if len(self.indices) < 2**31 else np.int64)
        return Sparse((values, self.indices, indptr), shape=(self.num_nodes, self.num_nodes))

    def _on_edges(self, matrix: Sparse) -> Floats:
        """The entries of ``matrix`` at each of ``indices``."""
        found = matrix[tuple(self.edge_index)] if self.num_edges else np.empty(0)
        return found.astype(np.float32)


def _pattern(ends: Ints, num_nodes: int) -> Sparse:
    # Booleans and 32-bit ids keep the peak low on graphs with a hundred million edges.
    matrix = Sparse((ends[0] != ends[1], tuple(ends.astype(np.int32))), shape=(num_nodes,) * 2)
    matrix.eliminate_zeros()
    return matrix


def _heaviest(ends: Ints, weights: Floats, num_nodes: int) -> Sparse:
    kept = (ends[0] != ends[1]) & (weights > 0)
    codes = ends[0, kept].astype(np.int64) * num_nodes + ends[1, kept]
    pairs, pair_of = np.unique(codes, return_inverse=True)
    largest = np.zeros(len(pairs))
    np.maximum.at(largest, pair_of, weights[kept])
    return Sparse((largest, np.divmod(pairs, num_nodes)), shape=(num_nodes,) * 2)
