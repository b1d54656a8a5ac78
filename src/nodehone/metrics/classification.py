"""How well probabilities predict, rank and describe classes."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from nodehone.core.checks import checked_classes, checked_probs, checked_vector
from nodehone.core.errors import InputError
from nodehone.core.probability import floored_log
from nodehone.core.types import Array, Bools, Floats, Ints
from nodehone.metrics.catalog import describe_metric

describe_metric("accuracy", "Accuracy", better="higher", is_rate=True)
describe_metric("balanced_accuracy", "Balanced accuracy", better="higher", is_rate=True)
describe_metric("macro_f1", "Macro F1", better="higher", is_rate=True)
describe_metric("roc_auc", "ROC AUC", better="higher", is_rate=True)
describe_metric("average_precision", "Average precision", better="higher", is_rate=True)
describe_metric("nll", "NLL", better="lower")
describe_metric("brier", "Brier score", better="lower")


def checked_pair(probs: Any, labels: Any) -> tuple[Floats, Ints]:
    """Float64 probabilities [n, C] and their true classes [n]."""
    matrix = checked_probs(probs).astype(np.float64, copy=False)
    vector = checked_vector(labels, len(matrix), "labels")
    return matrix, checked_classes(vector, matrix.shape[1], "labels")


def checked_weights(weights: Any, count: int) -> Floats | None:
    """How much each of ``count`` rows counts in a metric; None if all count alike."""
    if weights is None:
        return None
    vector = checked_vector(weights, count, "weights").astype(np.float64)
    if not (np.isfinite(vector).all() and vector.min() >= 0 and vector.sum() > 0):
        raise InputError("weights must be finite and not negative, and cannot all be 0.")
    return vector


def _checked(metric: Callable[[Floats, Ints, Floats | None], float]) -> Callable[..., float]:
    """``metric`` for any arrays. A search, whose rows need no check, unwraps it."""

    @wraps(metric)
    def checking(probs: Any, labels: Any, weights: Any = None) -> float:
        probs, labels = checked_pair(probs, labels)
        return metric(probs, labels, checked_weights(weights, len(labels)))

    return checking


def hits(probs: Floats, labels: Ints) -> Bools:
    return probs.argmax(axis=1) == labels


def log_losses(probs: Floats, labels: Ints) -> Floats:
    return -floored_log(probs[np.arange(len(labels)), labels])


def squared_errors(probs: Floats, labels: Ints) -> Floats:
    errors = np.copy(probs)
    errors[np.arange(len(labels)), labels] -= 1
    return np.square(errors).sum(axis=1)


# The metrics that are a mean over nodes, and each node's term.
NODE_TERMS: dict[str, Callable[[Floats, Ints], Array]] = {
    "accuracy": hits,
    "nll": log_losses,
    "brier": squared_errors,
}


@_checked
def accuracy(probs: Floats, labels: Ints, weights: Floats | None = None) -> float:
    """The share of rows whose most probable class is the label. Ties go to the first class."""
    return float(np.average(hits(probs, labels), weights=weights))


def class_counts(probs: Floats, labels: Ints, weights: Floats | None = None) -> Array:
    """[3, C]: each class's hits, its labels and its predictions."""
    predicted = probs.argmax(axis=1)
    right = (predicted == labels) * (1 if weights is None else weights)
    counted = ((labels, right), (labels, weights), (predicted, weights))
    return np.array([np.bincount(classes, w, probs.shape[1]) for classes, w in counted])


def mean_recall(counts: Array) -> float:
    hits, true, _ = counts
    return float(np.sum(hits[true > 0] / true[true > 0]) / np.count_nonzero(true))


def mean_f1(counts: Array) -> float:
    hits, total = counts[0], counts[1] + counts[2]
    return float(np.sum(2 * hits[total > 0] / total[total > 0]) / np.count_nonzero(total))


@_checked
def balanced_accuracy(probs: Floats, labels: Ints, weights: Floats | None = None) -> float:
    """The mean recall of the classes that occur among the labels."""
    return mean_recall(class_counts(probs, labels, weights))


@_checked
def macro_f1(probs: Floats, labels: Ints, weights: Floats | None = None) -> float:
    """The mean F1 score of the classes that occur among the labels or the predictions."""
    return mean_f1(class_counts(probs, labels, weights))


class Ranked(NamedTuple):
    """Scores in ascending order, and their weights if they have any."""

    scores: Floats
    weights: Floats | None = None

    @classmethod
    def of(cls, scores: Floats, among: Bools, weights: Floats | None) -> Self:
        if weights is None:
            return cls(np.sort(scores[among]))
        order = np.argsort(scores[among])
        return cls(scores[among][order], weights[among][order])

    @property
    def total(self) -> float:
        return len(self.scores) if self.weights is None else float(self.weights.sum())

    def below(self, cuts: Floats, side: Literal["left", "right"] = "left") -> Array:
        """The weight of the scores under each cut; from the ``right``, also of those at it."""
        places = self.scores.searchsorted(cuts, side)
        return places if self.weights is None else np.append(0, self.weights.cumsum())[places]

    def from_cut(self, cuts: Floats) -> Array:
        """The weight of the scores that reach each cut."""
        places = self.scores.searchsorted(cuts)
        if self.weights is None:
            return len(self.scores) - places
        return np.append(self.weights[::-1].cumsum()[::-1], 0)[places]


def _sides(probs: Floats, labels: Ints, weights: Floats | None) -> tuple[Ranked, Ranked]:
    """The second class's probability at the nodes of the first class, and of the second."""
    if probs.shape[1] != 2:
        raise InputError(f"probs has {probs.shape[1]} classes, but ranking needs two; pass [n, 2].")
    risk, positive = probs[:, 1], labels == 1
    return Ranked.of(risk, ~positive, weights), Ranked.of(risk, positive, weights)


def _area(negative: Ranked, positive: Ranked) -> float:
    pairs = negative.total * positive.total
    below = negative.below(positive.scores) + negative.below(positive.scores, "right")
    summed = below.sum() if positive.weights is None else below @ positive.weights
    return float(summed / (2 * pairs)) if pairs else math.nan


def _precision(negative: Ranked, positive: Ranked) -> float:
    if not positive.total:
        return math.nan
    false, true = (side.from_cut(positive.scores) for side in (negative, positive))
    return float(np.average(true / np.where(true > 0, true + false, 1), weights=positive.weights))


def area_under_roc(negative: Floats, positive: Floats) -> float:
    """From the scores of each side, in ascending order."""
    return _area(Ranked(negative), Ranked(positive))


def mean_precision(negative: Floats, positive: Floats) -> float:
    """From the scores of each side, in ascending order."""
    return _precision(Ranked(negative), Ranked(positive))


@_checked
def roc_auc(probs: Floats, labels: Ints, weights: Floats | None = None) -> float:
    """The chance that a node of class 1 ranks above one of class 0; NaN unless both occur.

    A tie counts a half.
    """
    return _area(*_sides(probs, labels, weights))


@_checked
def average_precision(probs: Floats, labels: Ints, weights: Floats | None = None) -> float:
    """The mean precision at the score of each node of class 1; NaN if there is none."""
    return _precision(*_sides(probs, labels, weights))


@_checked
def nll(probs: Floats, labels: Ints, weights: Floats | None = None) -> float:
    """The mean of -ln p(label). The probability is floored at 1e-12, so a row costs under 27.7."""
    return float(np.average(log_losses(probs, labels), weights=weights))


@_checked
def brier(probs: Floats, labels: Ints, weights: Floats | None = None) -> float:
    """The mean of Σ_c (p_c - 1[c = label])², from 0 to 2."""
    return float(np.average(squared_errors(probs, labels), weights=weights))
