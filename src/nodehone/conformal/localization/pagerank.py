"""The personalised PageRank kernel on a weighted, undirected graph.

With P = D⁻¹A, it is H = β·Σ_{t<K} (1 − β)ᵗ Pᵗ + (1 − β)ᴷ Pᴷ: where a walk of a random length ends.
"""

from typing import Literal

import numpy as np
from numpy.polynomial import chebyshev
from scipy import sparse

from nodehone.core.graph import Sparse
from nodehone.core.types import Floats, Ints

Precision = Literal["auto", "double", "single"]

_DOUBLE_UP_TO_NODES = 1_000


def walk_lengths(restart: float, steps: int, *, moving: bool = False) -> Floats:
    """The chance of each length from 0 on. A ``moving`` walk takes one step more."""
    chances = (1 - restart) ** np.arange(steps + 1.0)
    chances[:-1] *= restart
    return np.pad(chances, (int(moving), 0))


class PageRank:
    """H = Σ ``lengths[t]``·Pᵗ. Anchors come from walks, and weights from sparse products.

    Both follow the edge weights. An isolated node gets a self-loop, so every row sums to 1.
    """

    def __init__(self, adjacency: Sparse, lengths: Floats, precision: Precision = "auto") -> None:
        nodes = adjacency.shape[0]
        loops = sparse.diags_array((adjacency.sum(axis=1) == 0).astype(np.float64))
        walk = Sparse(adjacency + loops)
        walk.eliminate_zeros()
        self._degree = walk.sum(axis=1)
        walk.data /= np.repeat(self._degree, np.diff(walk.indptr))
        self.transitions, self.lengths = walk, lengths
        self._reached = np.cumsum(walk.data)  # row v covers the stretch from v to v + 1

        small = precision == "auto" and nodes <= _DOUBLE_UP_TO_NODES
        dtype = np.float64 if small or precision == "double" else np.float32
        self._arrays = (
            walk.indptr.astype(np.int64),
            walk.indices.astype(np.int32, copy=False),
            walk.data.astype(dtype, copy=False),
        )
        # P's eigenvalues lie in [−1, 1], where Chebyshev terms fall off much faster than powers.
        # Dropping those below the rounding error halves the products in single precision.
        self._series = chebyshev.chebtrim(chebyshev.poly2cheb(lengths), np.finfo(dtype).eps / 2)

    def draw(self, nodes: Ints, rng: np.random.Generator) -> Ints:
        indptr, indices = self.transitions.indptr, self.transitions.indices
        lengths = rng.choice(len(self.lengths), size=len(nodes), p=self.lengths)
        places = nodes.astype(np.int64)
        for step in range(lengths.max(initial=0)):
            walking = np.flatnonzero(lengths > step)
            first, last = indptr[places[walking]], indptr[places[walking] + 1] - 1
            mark = self._reached[last] - rng.random(len(walking))
            places[walking] = indices[np.clip(self._reached.searchsorted(mark), first, last)]
        return places

    def entries(self, nodes: Ints, anchors: Ints) -> Floats:
        from nodehone.conformal.localization.products import chebyshev_columns

        columns = chebyshev_columns(*self._arrays, self._series, anchors)
        return np.maximum(columns[nodes, : len(anchors)], 0)

    def rows(self, nodes: Ints, anchors: Ints) -> Floats:
        """The walk is reversible: d_j·H(j, a) = d_a·H(a, j)."""
        return self.entries(anchors, nodes).T * self._degree[anchors] / self._degree[nodes, None]

    def paired(self, nodes: Ints, anchors: Ints) -> Floats:
        from nodehone.conformal.localization.walks import estimated_entries

        return estimated_entries(self.transitions, self._degree, self.lengths, nodes, anchors)
