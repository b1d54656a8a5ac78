"""Neighbourhood adaptive prediction sets (Clarkson, 2023)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from nodehone.conformal.localization.anchored import Anchored, Identity
from nodehone.conformal.procedure import Procedure, procedure
from nodehone.core.graph import Graph, Sparse
from nodehone.core.method import method
from nodehone.core.options import options_for
from nodehone.core.traits import Trait
from nodehone.core.types import Count, Floats, Ints, PositiveCount

Weighting = Literal["equal", "harmonic", "geometric"]


@procedure("naps", traits=(Trait.NO_GUARANTEE, Trait.ON_APS))
def naps(
    graph: Graph,
    *,
    hops: PositiveCount = 2,
    weighting: Weighting = "equal",
    min_neighbors: Count = 50,
    smoothed: bool = False,
    capped: bool = False,
) -> Procedure:
    """Calibrate on the calibration nodes within ``hops``, weighted 1, 1/d or 2^(1 − d) at d hops.

    A node with fewer than ``min_neighbors`` of them is declined. The weights single out the test
    node, so there is no finite-sample guarantee. Its score is ``aps`` unless the chain names one.
    A node with too few of them for a finite threshold gets a full set or, if ``capped``, the
    highest of their scores as its threshold.
    """
    distance = np.arange(1.0, hops + 1)
    weights = {"equal": distance**0, "harmonic": 1 / distance, "geometric": 2 ** (1 - distance)}
    kernel = _Neighborhood(graph.adjacency().astype(bool), weights[weighting])
    return Anchored(kernel, min_neighbors, capped, smoothed=smoothed)


@method("growing_naps", "growth", traits=(Trait.NO_GUARANTEE, Trait.ON_APS))
def growing_naps(
    graph: Graph,
    *,
    hops: PositiveCount = 2,
    weighting: Weighting = "equal",
    min_neighbors: Count = 1,
    smoothed: bool = False,
    capped: bool = False,
) -> Procedure:
    """``naps`` on the current graph and scores. It declines nodes far from all that calibrate."""
    return naps(graph, **options_for(naps, locals()))


@dataclass(frozen=True, eq=False)
class _Neighborhood(Identity):
    adjacency: Sparse
    by_distance: Floats

    def entries(self, nodes: Ints, anchors: Ints) -> Floats:
        shape = (len(anchors), self.adjacency.shape[0])
        starts = (np.ones(len(anchors), bool), anchors, np.arange(len(anchors) + 1))
        reached = new = Sparse(starts, shape)
        weights = reached.astype(np.float64)
        for weight in self.by_distance:
            new = new @ self.adjacency > reached
            weights, reached = weights + weight * new, reached + new
        return weights.toarray().T[nodes]
