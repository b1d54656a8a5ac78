"""A few nodes at a time, for graphs whose activations do not fit in memory."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from nodehone.core.graph import Graph, Sparse
from nodehone.core.types import Array, Floats, Ints
from nodehone.models.graph_data import LOOPED, Features, GraphData, Operator, linear
from nodehone.models.sparse import Pattern, SparseMatrix


@dataclass(frozen=True)
class Batching:
    """``size`` nodes a step, and at most ``neighbors`` of each node's neighbours in each layer."""

    size: int
    neighbors: int

    def outputs(
        self, network: nn.Module, hops: int, data: GraphData, nodes: Ints, rng: np.random.Generator
    ) -> Iterator[tuple[Ints, Tensor]]:
        """The places in ``nodes`` of each random batch, and the network's outputs there."""
        count = min(math.ceil(len(nodes) / self.size), len(nodes) // 2)  # batch norm needs two rows
        for places in np.array_split(rng.permutation(len(nodes)), max(count, 1)):
            yield places, network(Batch.drawn(data, nodes[places], hops, self.neighbors, rng))

    def everywhere(
        self, layer: Callable[[GraphData], Tensor], hops: int, data: GraphData
    ) -> Tensor:
        """One layer's output at all nodes, from all their neighbours. Nothing is sampled."""
        count, whole = data.graph.num_nodes, torch.empty(0)
        for start in range(0, count, self.size):
            nodes = np.arange(start, min(start + self.size, count))
            rows = layer(Batch.drawn(data, nodes, hops, count, None))
            if not start:
                whole = rows.new_empty(count, rows.shape[1])
            whole[start : start + len(rows)] = rows
        return whole


class _Hop(NamedTuple):
    """Edges drawn for one layer, as CSR. Each stands for ``boosts`` edges, and has its weight."""

    indptr: Ints
    columns: Ints
    boosts: Floats
    weights: Floats | float


def _draw_hop(
    graph: Graph, nodes: Ints, most: int, rng: np.random.Generator | None
) -> tuple[_Hop, Ints]:
    """At most ``most`` edges of each node, and the nodes followed by the others that they reach.

    Evenly spaced edges from a random start give each the same chance, and none twice.
    """
    degree = graph.degree[nodes]
    counts = np.minimum(degree, most)
    indptr = np.concatenate([[0], counts.cumsum()])
    rows = np.repeat(np.arange(len(nodes)), counts)
    boosts = (degree / np.maximum(counts, 1))[rows]
    starts = rng.random(len(nodes), np.float32)[rows] if rng else 0
    offsets = (np.arange(len(rows)) - indptr[rows] + starts) * boosts
    edges = graph.indptr[nodes][rows] + offsets.astype(np.int64)
    reached = graph.indices[edges]
    is_new = np.zeros(graph.num_nodes, dtype=bool)
    is_new[reached], is_new[nodes] = True, False
    ring = np.concatenate([nodes, np.flatnonzero(is_new)])
    place = np.empty(graph.num_nodes, dtype=np.int32)
    place[ring] = np.arange(len(ring))
    weights = 1.0 if graph.weights is None else graph.weights[edges]
    return _Hop(indptr, place[reached], boosts, weights), ring


@dataclass(frozen=True, eq=False)
class Batch(GraphData):
    """Some nodes with a draw of their neighbourhoods. Each propagation is unbiased."""

    hops: tuple[_Hop, ...] = ()

    @classmethod
    def drawn(
        cls, data: GraphData, nodes: Ints, hops: int, most: int, rng: np.random.Generator | None
    ) -> "Batch":
        rings, drawn = [nodes], []
        for _ in range(hops):
            hop, ring = _draw_hop(data.graph, rings[-1], most, rng)
            drawn.append(hop)
            rings.append(ring)
        if isinstance(data.x, Tensor):
            x: Features = data.x[rings[-1]]
        else:
            x = SparseMatrix(data.of_features(SparseMatrix.to_scipy)[rings[-1]], data.device)
        return cls(x, data.graph, data.device, rings=tuple(rings), hops=tuple(drawn))

    def convolve(self, h: Features, layer: nn.Linear, operator: Operator) -> Tensor:
        """A hop has far fewer rows than columns, so the weights come second."""
        if not isinstance(h, Tensor):
            return super().convolve(h, layer, operator)
        return linear(self.propagate(h, operator), layer, bias=False)

    def operator(self, name: Operator) -> SparseMatrix:
        hop, loops = self.hops[self.depth], name in LOOPED
        block = self._matrix(hop.boosts * hop.weights, loops=loops)
        rows, columns = (
            self.graph.weighted_degree[ring] + loops
            for ring in self.rings[self.depth : self.depth + 2]
        )
        rows = np.repeat(rows, np.diff(block.indptr))
        block.data /= np.sqrt(rows * columns[block.indices]) if "symmetric" in name else rows
        return SparseMatrix(block, self.device)

    def neighborhoods(self) -> tuple[Pattern, Tensor]:
        matrix = SparseMatrix(self._matrix(self.hops[self.depth].boosts, loops=True), self.device)
        return matrix.pattern, matrix.values

    def _matrix(self, values: Array, *, loops: bool) -> Sparse:
        hop, shape = self.hops[self.depth], tuple(self._block_shape)
        matrix = Sparse((values, hop.columns, hop.indptr), shape=shape, copy=True)
        matrix.sort_indices()
        return Sparse(matrix + sparse.eye_array(*shape)) if loops else matrix
