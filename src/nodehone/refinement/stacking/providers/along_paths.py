"""What each relation of a typed graph leads to, and each path through its context nodes."""

from typing import Self

import numpy as np

from nodehone.core.types import Floats, Ints
from nodehone.refinement.stacking.heads.trees import FEW_NEIGHBOURS, MOST_CLASSES
from nodehone.refinement.stacking.masks import Batch, MaskedGraph
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods
from nodehone.refinement.stacking.parts import Evidence, ViewProvider
from nodehone.refinement.stacking.paths import Path, Walker
from nodehone.refinement.stacking.views import floored_ln, normalized

_MOST_CROSSED = 4  # loops; the columns grow with the square of their number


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
    """For the trees: the mean prediction along each path, the known labels along a short loop, and
    how widely the nodes that a loop reaches are linked themselves.
    """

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
        return said + [
            Evidence(details=[columns[batch.nodes]], family=name)
            for name, columns in batch.around.once(_means_along).items()
        ]


def _means_along(around: Neighbourhoods) -> dict[str, Floats]:
    """Along the first loops, of how far each of them reaches. Along pairs of loops, of Q."""
    walker, probs = around.walker, around.probs[: around.graph.num_predicted, 1:]
    loops = [path for path in around.paths if path.is_loop][:_MOST_CROSSED]
    others = np.hstack([_others_reached(walker, path, slice(None)) for path in loops])
    own = np.hstack([np.log1p(others), others < 0.01], dtype=np.float32)
    pairs = {path.name: walker.mean(path.hops, probs) for path in around.paths if not path.is_loop}
    return {path.name: walker.mean(path.hops, own) for path in loops} | pairs


def _others_reached(walker: Walker, path: Path, nodes: Ints | slice) -> Floats:
    reached, back = (each[nodes] for each in walker.spread_of(path))
    return reached * np.maximum(1 - back, 0)


def _labels_along(path: Path, batch: Batch) -> Evidence:
    votes, shares = batch.sum_along(path, _known), batch.masked.shares
    count = votes.sum(axis=1, keepdims=True)
    return Evidence(
        [np.log(votes + shares), normalized(votes + shares)],
        degrees=[np.log1p(_others_reached(batch.around.walker, path, batch.nodes))],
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
