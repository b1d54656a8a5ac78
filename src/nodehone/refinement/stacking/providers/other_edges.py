"""The neighbours again, without the edges' weights, and by the edges' direction."""

from typing import Self

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.graph import Sparse
from nodehone.refinement.stacking.masks import Batch
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods
from nodehone.refinement.stacking.parts import Evidence, ViewProvider
from nodehone.refinement.stacking.paths import matrix_of
from nodehone.refinement.stacking.views import floored_ln, normalized


class Weights(ViewProvider, name="weights"):
    order, family, phrase = 7, "weights", "the edges' weights"

    @classmethod
    def fit(cls, around: Neighbourhoods, rng: np.random.Generator) -> Self | None:
        return None if around.graph.weights is None else cls()

    def views(self, batch: Batch) -> Evidence:
        return _along(batch.around.once(_unweighted), batch)


class Direction(ViewProvider, name="direction"):
    order, family, phrase = 8, "direction", "the edges' direction"

    @classmethod
    def fit(cls, around: Neighbourhoods, rng: np.random.Generator) -> Self | None:
        return None if around.graph.outgoing is None else cls()

    def views(self, batch: Batch) -> Evidence:
        return _along(batch.around.once(_outgoing_and_incoming), batch)


def _unweighted(around: Neighbourhoods) -> list[Sparse]:
    return [matrix_of(around.graph, None)]


def _outgoing_and_incoming(around: Neighbourhoods) -> list[Sparse]:
    if (arcs := around.graph.arcs) is None:
        raise InputError("stack was fitted on directed edges; pass `directed` here too.")
    return [Sparse(each, dtype=np.float32) for each in (arcs, arcs.T)]


def _along(matrices: list[Sparse], batch: Batch) -> Evidence:
    rows, masked = [matrix[batch.nodes] for matrix in matrices], batch.masked
    means = [normalized(edges @ masked.beliefs + masked.shares) for edges in rows]
    views = [view for mean in means for view in (mean, floored_ln(mean))]
    return Evidence(views, degrees=[np.log1p(edges.sum(axis=1)) for edges in rows])
