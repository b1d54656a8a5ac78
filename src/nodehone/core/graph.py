"""The one graph type: undirected, without repeated edges or self-loops."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse

from nodehone.core.checks import checked_edge_index
from nodehone.core.types import Floats, Ints

Sparse: TypeAlias = sparse.csr_array


@dataclass(frozen=True, eq=False)
class Graph:
    """Node ``i`` has the sorted neighbours ``indices[indptr[i]:indptr[i + 1]]``."""

    indptr: Ints
    indices: Ints

    @classmethod
    def from_edge_index(cls, edge_index: Any, num_nodes: int, where: str = "edge_index") -> Self:
        """Symmetrise a [2, E] edge list, dropping repeats and self-loops."""
        source, target = checked_edge_index(edge_index, num_nodes, where)
        # Booleans and 32-bit ids keep the peak low on graphs with a hundred million edges.
        ends = (source.astype(np.int32), target.astype(np.int32))
        one_way = Sparse((source != target, ends), shape=(num_nodes, num_nodes))
        del ends
        one_way.eliminate_zeros()
        both_ways = one_way + one_way.T
        indices = both_ways.indices.astype(np.int32, copy=False)
        return cls(both_ways.indptr.astype(np.int64), indices)

    @property
    def num_nodes(self) -> int:
        return len(self.indptr) - 1

    @property
    def num_edges(self) -> int:
        """The number of distinct undirected pairs."""
        return len(self.indices) // 2

    @cached_property
    def degree(self) -> Ints:
        return np.diff(self.indptr)

    @property
    def edge_index(self) -> Ints:
        """[2, 2E]: every edge in both directions, sorted by its first node."""
        return np.stack([np.repeat(np.arange(self.num_nodes), self.degree), self.indices])

    def adjacency(self, *, self_loops: bool = False) -> Sparse:
        """A, or A + I."""
        shape = (self.num_nodes, self.num_nodes)
        matrix = Sparse((np.ones(len(self.indices)), self.indices, self.indptr), shape=shape)
        return Sparse(matrix + sparse.eye_array(self.num_nodes)) if self_loops else matrix

    def inverse_root_degree(self, *, self_loops: bool) -> Floats:
        """The diagonal of D^-½, with 0 for a node of degree 0."""
        degree = self.degree + self_loops
        return np.divide(1, np.sqrt(degree), out=np.zeros(self.num_nodes), where=degree > 0)

    def symmetric(self, *, self_loops: bool = True) -> Sparse:
        """S = D^-½ (A + I) D^-½; without self-loops, isolated nodes have zero rows."""
        scale = sparse.diags_array(self.inverse_root_degree(self_loops=self_loops))
        return Sparse(scale @ self.adjacency(self_loops=self_loops) @ scale)

    def neighbor_mean(self, *, self_loops: bool = False) -> Sparse:
        """D⁻¹A, which averages over neighbours; without self-loops isolated nodes get zero rows."""
        scale = sparse.diags_array(1 / np.maximum(self.degree + self_loops, 1))
        return Sparse(scale @ self.adjacency(self_loops=self_loops))

    def subgraph(self, nodes: Ints) -> "Graph":
        """The graph induced by ``nodes``, renumbered in their order."""
        pattern = (np.ones(len(self.indices), dtype=bool), self.indices, self.indptr)
        induced = Sparse(pattern, shape=(self.num_nodes, self.num_nodes))[nodes][:, nodes]
        induced.sort_indices()
        return Graph(induced.indptr.astype(np.int64), induced.indices.astype(np.int32))
