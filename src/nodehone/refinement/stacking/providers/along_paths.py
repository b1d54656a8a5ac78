"""What each relation of a typed graph leads to, and each path through its context nodes."""

from typing import Self

import numpy as np

from nodehone.core.types import Floats
from nodehone.refinement.stacking.masks import Batch, MaskedGraph
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods
from nodehone.refinement.stacking.parts import Evidence, ViewProvider
from nodehone.refinement.stacking.paths import Path
from nodehone.refinement.stacking.views import floored_ln, normalized


class _AlongPaths:
    order, family, phrase = 10, "paths", "the relations"

    @classmethod
    def fit(cls, around: Neighbourhoods, rng: np.random.Generator) -> Self | None:
        return cls() if around.paths else None


class PathBeliefs(_AlongPaths, ViewProvider, name="path_beliefs"):
    def views(self, batch: Batch) -> list[Evidence]:
        return [
            Evidence([floored_ln(batch.near_along(path, _beliefs))], family=path.name)
            for path in batch.around.paths
        ]


class PathLabels(_AlongPaths, ViewProvider, name="path_labels"):
    def views(self, batch: Batch) -> list[Evidence]:
        return [_labels_along(path, batch) for path in batch.around.paths]


def _labels_along(path: Path, batch: Batch) -> Evidence:
    reached, back = (each[batch.nodes] for each in batch.around.walker.spread_of(path))
    votes, shares = batch.sum_along(path, _known), batch.masked.shares
    count = votes.sum(axis=1, keepdims=True)
    return Evidence(
        [np.log(votes + shares), normalized(votes + shares)],
        degrees=[np.log1p(reached * np.maximum(1 - back, 0))],
        details=[np.log1p(count)],
        family=path.name,
    )


def _beliefs(masked: MaskedGraph) -> Floats:
    return masked.beliefs


def _known(masked: MaskedGraph) -> Floats:
    return masked.known.toarray()
