"""What each relation of a typed graph leads to, and each path through its context nodes."""

from typing import Self

import numpy as np

from nodehone.core.types import Floats
from nodehone.refinement.stacking.heads.trees import FEW_NEIGHBOURS, MOST_CLASSES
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
    reads_prediction = False

    def views(self, batch: Batch) -> list[Evidence]:
        return [_labels_along(path, batch) for path in batch.around.paths]


class PathDetails(_AlongPaths, ViewProvider, name="path_details"):
    """For the trees: the mean prediction along each loop, and the known labels if it is short."""

    @classmethod
    def fit(cls, around: Neighbourhoods, rng: np.random.Generator) -> Self | None:
        return cls() if around.paths and around.probs.shape[1] <= MOST_CLASSES else None

    def views(self, batch: Batch) -> list[Evidence]:
        said = []
        for path in (path for path in batch.around.paths if path.is_loop):
            reached = batch.around.walker.spread_of(path)[0][batch.nodes]
            votes = np.log1p(batch.sum_along(path, _known)) * (reached <= FEW_NEIGHBOURS)
            predicted = normalized(batch.sum_along(path, _probs) + batch.around.once(_mean_probs))
            said.append(Evidence(details=[votes, predicted[:, 1:]], family=path.name))
        return said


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


def _probs(masked: MaskedGraph) -> Floats:
    return masked.around.probs


def _mean_probs(around: Neighbourhoods) -> Floats:
    return around.probs.mean(axis=0, dtype=np.float64).astype(np.float32)


def _beliefs(masked: MaskedGraph) -> Floats:
    return masked.beliefs


def _known(masked: MaskedGraph) -> Floats:
    return masked.known.toarray()
