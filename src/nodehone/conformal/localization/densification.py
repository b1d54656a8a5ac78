"""GraphLCP's first stage: join the nodes whose embeddings are alike.

Nodes at distance r have the similarity k = exp(−r²/2h²), and get an edge of that weight if it
exceeds a threshold τ. So τ is a radius, and the pairs within it are counted before any is built.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from nodehone.conformal.all_pairs import check_size
from nodehone.core.errors import InapplicableError
from nodehone.core.graph import Graph, Sparse
from nodehone.core.roles import Labels
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Array, Floats, Ints, OpenFraction

Threshold = OpenFraction | Literal["band", "adaptive"]

_FEWEST_LABELLED_EDGES = 30
_SAMPLED_NODES = 3_000
_TREE_DIMENSIONS = 12  # beyond this, a matrix product beats a KD-tree
_BLOCK_ENTRIES = 2**22
_START = 0.5  # τ₀


def whitened(embeddings: Floats, components: int) -> Floats:
    """The leading principal components of all nodes, each scaled to unit variance.

    With 0 ``components`` the embeddings are only centred.
    """
    centred = embeddings - embeddings.mean(axis=0, dtype=np.float64)
    if not components:
        return centred
    variances, axes = np.linalg.eigh(centred.T @ centred / max(len(centred) - 1, 1))
    return centred @ (
        axes[:, -components:] / np.sqrt(np.maximum(variances[-components:], 0) + 1e-8)
    )


def homophily(graph: Graph, known: Sequence[Labels], predicted: Array) -> float:
    """η on the edges among ``known`` labels, or of ``predicted`` ones if those edges are few.

    For classes it is the share of equal ends, and for values 1 − mean|Δy| / max|Δy|.
    """
    labels, is_known = predicted.copy(), np.zeros(len(predicted), dtype=bool)
    for role in known:
        labels[role.index], is_known[role.index] = role.values, True
    edges = graph.edge_index
    among_known = edges[:, is_known[edges].all(axis=0)]
    enough = among_known.shape[1] >= 2 * _FEWEST_LABELLED_EDGES
    first, second = labels[among_known] if enough else predicted[edges]
    gaps = np.abs(first - second) if predicted.dtype.kind == "f" else first != second
    return float(1 - gaps.mean() / gaps.max()) if gaps.any() else 1.0


def edge_band(homophily: float) -> tuple[float, float]:
    """The paper's range for the dense graph's edges, as multiples of the graph's own."""
    return max(1 + homophily, 3 - 2 * _START), 2 / max(1 - homophily, 1 / 20)


@dataclass(frozen=True)
class PairCounts:
    """The ascending squared distances of unjoined pairs, each standing for ``scale`` pairs."""

    squares: Floats
    scale: float

    @classmethod
    def of(cls, graph: Graph, points: Floats, seed: int) -> "PairCounts":
        """Exact on a small graph, and from a uniform sample of nodes on a large one."""
        total = graph.num_nodes
        count = min(total, _SAMPLED_NODES)
        sample = np.sort(derive_rng("pairs", seed).choice(total, count, replace=False))
        squares = pdist(points[sample], "sqeuclidean")
        edges = graph.subgraph(sample).edge_index
        first, second = edges[:, edges[0] < edges[1]]
        squares[first * (2 * count - first - 1) // 2 + second - first - 1] = np.inf
        squares.sort()
        return cls(squares, math.comb(total, 2) / max(len(squares), 1))

    def within(self, square: float) -> float:
        return self.scale * int(self.squares.searchsorted(square))

    def square_holding(self, pairs: float) -> float:
        """The greatest squared radius with at most ``pairs`` pairs strictly inside."""
        place = int(pairs / self.scale)
        return float(self.squares[place]) if place < len(self.squares) else math.inf


def densified(
    graph: Graph,
    points: Floats,
    homophily: float,
    seed: int,
    *,
    bandwidth: float,
    threshold: Threshold,
    edge_ratio: float | None,
    max_edges: int,
) -> Sparse:
    """The symmetric adjacency with weight 1 on the graph's edges, and k on the new ones."""
    if (dimensions := points.shape[1]) > _TREE_DIMENSIONS:
        remedy = f"use graphlcp with at most {_TREE_DIMENSIONS} `components`"
        check_size(len(points), f"Densifying in {dimensions} dimensions", remedy)
    counts, edges = PairCounts.of(graph, points, seed), graph.num_edges
    band = edge_band(homophily)
    if threshold == "band":
        wanted = min((edge_ratio or band[1]) * edges, max_edges)
        square = counts.square_holding(max(wanted - edges, 0))
    else:
        tau = _adapted(counts, edges, band, bandwidth) if threshold == "adaptive" else threshold
        square = _square_at(tau, bandwidth)
        if (expected := edges + counts.within(square)) > max_edges:
            raise InapplicableError(
                f"A threshold of {tau:.3g} would give about {expected:,.0f} edges, but max_edges "
                f'is {max_edges:,}; raise either, or use the threshold "band".'
            )
    pairs, squares = _pairs_within(points, square)
    shape = (graph.num_nodes, graph.num_nodes)
    similar = Sparse((np.exp(-squares / (2 * bandwidth**2)), tuple(pairs)), shape=shape)
    return Sparse((similar + similar.T).maximum(graph.adjacency()))


def _square_at(tau: float, bandwidth: float) -> float:
    return -2 * bandwidth**2 * math.log(tau)


def _adapted(counts: PairCounts, edges: int, band: tuple[float, float], bandwidth: float) -> float:
    """The paper's search: at most ten moves of a tenth, towards the band."""
    tau = _START
    for _ in range(10):
        total = edges + counts.within(_square_at(tau, bandwidth))
        if band[0] * edges <= total <= band[1] * edges:
            break
        tau = float(np.clip(tau * (1.1 if total > band[1] * edges else 0.9), 0.01, 0.99))
    return tau


def _pairs_within(points: Floats, square: float) -> tuple[Ints, Floats]:
    """The pairs i < j, as [2, pairs], whose squared distance is below ``square``, and those."""
    square *= 1 - 1e-9  # pairs on the rim stay out however their distance is rounded
    if square <= 1e-20:
        return np.empty((2, 0), dtype=np.int32), np.empty(0)
    if points.shape[1] <= _TREE_DIMENSIONS:
        found = KDTree(points).query_pairs(math.sqrt(square), output_type="ndarray")
        pairs = found.T.astype(np.int32, order="C")
        gaps = (np.square(axis[pairs[0]] - axis[pairs[1]]) for axis in points.T)
        return pairs, sum(gaps, start=np.zeros(len(found)))
    norms, ends, squares = np.square(points).sum(axis=1), [], []
    height = max(1, _BLOCK_ENTRIES // len(points))
    for start in range(0, len(points), height):
        rows = slice(start, start + height)
        block = norms[rows, None] + norms[start:] - 2 * points[rows] @ points[start:].T
        near = np.nonzero(np.triu(block < square, 1))
        ends.append(np.array(near, dtype=np.int32) + start)
        squares.append(np.maximum(block[near], 0))
    return np.concatenate(ends, axis=1), np.concatenate(squares)
