"""The views that every graph has, from a node itself out to ten hops."""

from typing import Self

import numpy as np

from nodehone.core.roles import Labels
from nodehone.core.types import Floats
from nodehone.kernels.recurrence import Setting
from nodehone.refinement.stacking.heads.trees import FEW_NEIGHBOURS, MOST_CLASSES
from nodehone.refinement.stacking.masks import Batch, one_hot, put_in
from nodehone.refinement.stacking.neighbourhoods import PAGERANK, Neighbourhoods
from nodehone.refinement.stacking.parts import Evidence, ViewProvider
from nodehone.refinement.stacking.views import centred_ln, floored_ln, normalized

_FLOOR = 1e-6
_PTS = Setting.restarting(0.1, 10, 2.0)


class Prediction(ViewProvider, name="prediction"):
    order, family, phrase = 0, "prediction", "rescaling the model's own output"

    def views(self, batch: Batch) -> Evidence:
        probs = batch.around.probs[batch.nodes]
        return Evidence([np.log(np.maximum(probs, _FLOOR)), probs])


class Neighbours(ViewProvider, name="neighbours"):
    order, family, phrase = 1, "neighbours", "the neighbours"

    def views(self, batch: Batch) -> list[Evidence]:
        near, shares = batch.near, batch.masked.shares
        views = [near, floored_ln(near), (near - shares) * np.sqrt(batch.degree + 1)]
        degrees = batch.around.once(_log_degrees)[batch.nodes]
        return [Evidence(views), Evidence(degrees=[degrees], family=KnownDegree.family)]


class FurtherOut(ViewProvider, name="further_out"):
    order, family, phrase = 2, "further out", "nodes further out"

    @classmethod
    def fit(cls, around: Neighbourhoods, rng: np.random.Generator) -> Self | None:
        return None if around.is_large else cls()

    def views(self, batch: Batch) -> Evidence:
        masked, errors = batch.masked, batch.spread(_errors)
        two_hops = (batch.summed(masked.near) + masked.shares) / (batch.degree + 1)
        spreads = (_pagerank(batch, errors), batch.spread(put_in, _PTS))
        return Evidence([*map(floored_ln, (two_hops, *map(normalized, spreads))), errors])


class KnownLabels(ViewProvider, name="known_labels"):
    order, family, phrase = 3, "known labels", "known labels nearby"
    reads_prediction = False

    @classmethod
    def fit(cls, around: Neighbourhoods, rng: np.random.Generator) -> Self | None:
        return None if around.is_large else cls()

    def views(self, batch: Batch) -> Evidence:
        votes, shares, reached = batch.votes, batch.masked.shares, batch.spread(one_hot)
        return Evidence([np.log(votes + shares), np.log1p(votes), np.log(reached + 0.01 * shares)])


class FurtherOutLarge(ViewProvider, name="further_out_large"):
    """Those views of the two families above for which seven propagations serve all masks."""

    order, family, phrase = 2, FurtherOut.family, FurtherOut.phrase

    @classmethod
    def fit(cls, around: Neighbourhoods, rng: np.random.Generator) -> Self | None:
        return cls() if around.is_large else None

    def views(self, batch: Batch) -> list[Evidence]:
        errors, votes = batch.spread(_errors), batch.votes
        smooth = _pagerank(batch, errors)
        # PtS would need a propagation for each mask, so the other nodes' part is sharpened once.
        others = smooth - np.float32(PAGERANK.anchor_weight) * batch.around.probs[batch.nodes]
        far = [floored_ln(normalized(rows)) for rows in (smooth, _sharpened(others))]
        known = [np.log(votes + batch.masked.shares), np.log1p(votes)]
        return [
            Evidence([*far, errors]),
            Evidence(known, family=KnownLabels.family),
        ]


class NeighboursPredictions(ViewProvider, name="neighbours_predictions"):
    """A label that is put in erases its node's prediction, the only trace of its features."""

    order, family, phrase = 4, Neighbours.family, Neighbours.phrase

    def views(self, batch: Batch) -> Evidence:
        return Evidence([batch.once(_neighbours_predictions)])


class NeighbourDetails(ViewProvider, name="neighbour_details"):
    """For the trees: the neighbours' predictions, and their known labels if they are few."""

    order, family, phrase = 15, Neighbours.family, Neighbours.phrase

    @classmethod
    def fit(cls, around: Neighbourhoods, rng: np.random.Generator) -> Self | None:
        return cls() if around.probs.shape[1] <= MOST_CLASSES else None

    def views(self, batch: Batch) -> Evidence:
        is_few = batch.around.graph.degree[batch.nodes, None] <= FEW_NEIGHBOURS
        predicted = batch.once(_neighbours_predictions)
        centred = predicted - predicted.mean(axis=1, keepdims=True)
        return Evidence(details=[centred[:, 1:], batch.votes * is_few, batch.near[:, 1:] * is_few])


class KnownDegree(ViewProvider, name="known_degree"):
    order, family, phrase = 9, "degree", "the number of neighbours"
    reads_prediction = False

    def views(self, batch: Batch) -> Evidence:
        return Evidence(degrees=[np.log1p(batch.votes.sum(axis=1))])


def _neighbours_predictions(batch: Batch) -> Floats:
    return batch.summed(batch.around.once(_centred_log_probs)) / np.sqrt(batch.degree + 1)


def _log_degrees(around: Neighbourhoods) -> Floats:
    return np.hstack([own := np.log1p(around.degree), around.mean(own)])


def _errors(labels: Labels, probs: Floats) -> Floats:
    errors = np.zeros(probs.shape, probs.dtype)
    errors[labels.index] = labels.errors(probs)
    return errors


def _pagerank(batch: Batch, errors: Floats) -> Floats:
    """ppr(Z), given ppr(Z − Q)."""
    return np.maximum(batch.around.once(_smoothed)[batch.nodes] + errors, 0)


def _sharpened(rows: Floats) -> Floats:
    """Each row over its largest entry, to the eighth power."""
    rows = np.maximum(rows, _FLOOR)
    rows /= rows.max(axis=1, keepdims=True)
    np.maximum(rows, 0.01, out=rows)  # smaller powers would be denormal, and slow
    return np.square(np.square(np.square(rows)))


def _smoothed(around: Neighbourhoods) -> Floats:
    return next(around.spread(iter([around.probs])))


def _centred_log_probs(around: Neighbourhoods) -> Floats:
    return centred_ln(around.probs)
