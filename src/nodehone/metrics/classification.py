"""How well probabilities predict, rank and describe classes."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from nodehone.core.checks import checked_classes, checked_probs, checked_vector
from nodehone.core.errors import InputError
from nodehone.core.probability import floored_log
from nodehone.core.types import Floats, Ints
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


def _checked(metric: Callable[[Floats, Ints], float]) -> Callable[[Any, Any], float]:
    """``metric`` for any arrays. A search, whose rows need no check, unwraps it."""
    return wraps(metric)(lambda probs, labels: metric(*checked_pair(probs, labels)))


@_checked
def accuracy(probs: Floats, labels: Ints) -> float:
    """The share of rows whose most probable class is the label. Ties go to the first class."""
    return float(np.mean(probs.argmax(axis=1) == labels))


def _counts(probs: Floats, labels: Ints) -> tuple[Ints, Ints, Ints]:
    """For each class: its hits, its labels and its predictions."""
    predicted, classes = probs.argmax(axis=1), probs.shape[1]
    hits = np.bincount(labels[predicted == labels], minlength=classes)
    return hits, np.bincount(labels, minlength=classes), np.bincount(predicted, minlength=classes)


@_checked
def balanced_accuracy(probs: Floats, labels: Ints) -> float:
    """The mean recall of the classes that occur among the labels."""
    hits, true, _ = _counts(probs, labels)
    return float(np.mean(hits[true > 0] / true[true > 0]))


@_checked
def macro_f1(probs: Floats, labels: Ints) -> float:
    """The mean F1 score of the classes that occur among the labels or the predictions."""
    hits, true, predicted = _counts(probs, labels)
    total = true + predicted
    return float(np.mean(2 * hits[total > 0] / total[total > 0]))


def _sorted_sides(probs: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """The second class's probability, in ascending order, at the first class and at the second."""
    if probs.shape[1] != 2:
        raise InputError(f"probs has {probs.shape[1]} classes, but ranking needs two; pass [n, 2].")
    risk, positive = probs[:, 1], labels == 1
    return np.sort(risk[~positive]), np.sort(risk[positive])


@_checked
def roc_auc(probs: Floats, labels: Ints) -> float:
    """The chance that a node of class 1 ranks above one of class 0; NaN unless both occur.

    A tie counts a half.
    """
    negative, positive = _sorted_sides(probs, labels)
    pairs = len(negative) * len(positive)
    below = negative.searchsorted(positive, "left") + negative.searchsorted(positive, "right")
    return float(below.sum() / (2 * pairs)) if pairs else math.nan


@_checked
def average_precision(probs: Floats, labels: Ints) -> float:
    """The mean precision at the score of each node of class 1; NaN if there is none."""
    negative, positive = _sorted_sides(probs, labels)
    false, true = (len(side) - side.searchsorted(positive) for side in (negative, positive))
    return float(np.mean(true / (true + false))) if len(positive) else math.nan


@_checked
def nll(probs: Floats, labels: Ints) -> float:
    """The mean of -ln p(label). The probability is floored at 1e-12, so a row costs under 27.7."""
    return float(-floored_log(probs[np.arange(len(labels)), labels]).mean())


@_checked
def brier(probs: Floats, labels: Ints) -> float:
    """The mean of Σ_c (p_c - 1[c = label])², from 0 to 2."""
    errors = np.copy(probs)
    errors[np.arange(len(labels)), labels] -= 1
    return float(np.square(errors).sum(axis=1).mean())
