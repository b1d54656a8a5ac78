"""How well probabilities predict, rank and describe classes."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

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


def _checked(metric: Callable[[Floats, Ints], float]) -> Callable[[Any, Any], float]:
    """``metric`` for any arrays. A search, whose rows need no check, unwraps it."""
    return wraps(metric)(lambda probs, labels: metric(*checked_pair(probs, labels)))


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
def accuracy(probs: Floats, labels: Ints) -> float:
    """The share of rows whose most probable class is the label. Ties go to the first class."""
    return float(hits(probs, labels).mean())


def class_counts(probs: Floats, labels: Ints) -> Ints:
    """[3, C]: each class's hits, its labels and its predictions."""
    predicted = probs.argmax(axis=1)
    counted = (labels[predicted == labels], labels, predicted)
    return np.array([np.bincount(classes, minlength=probs.shape[1]) for classes in counted])


def mean_recall(counts: Ints) -> float:
    hits, true, _ = counts
    return float(np.sum(hits[true > 0] / true[true > 0]) / np.count_nonzero(true))


def mean_f1(counts: Ints) -> float:
    hits, total = counts[0], counts[1] + counts[2]
    return float(np.sum(2 * hits[total > 0] / total[total > 0]) / np.count_nonzero(total))


@_checked
def balanced_accuracy(probs: Floats, labels: Ints) -> float:
    """The mean recall of the classes that occur among the labels."""
    return mean_recall(class_counts(probs, labels))


@_checked
def macro_f1(probs: Floats, labels: Ints) -> float:
    """The mean F1 score of the classes that occur among the labels or the predictions."""
    return mean_f1(class_counts(probs, labels))


def _sorted_sides(probs: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """The second class's probability, in ascending order, at the first class and at the second."""
    if probs.shape[1] != 2:
        raise InputError(f"probs has {probs.shape[1]} classes, but ranking needs two; pass [n, 2].")
    risk, positive = probs[:, 1], labels == 1
    return np.sort(risk[~positive]), np.sort(risk[positive])


def area_under_roc(negative: Floats, positive: Floats) -> float:
    """From the scores of each side, in ascending order."""
    pairs = len(negative) * len(positive)
    below = negative.searchsorted(positive, "left") + negative.searchsorted(positive, "right")
    return float(below.sum() / (2 * pairs)) if pairs else math.nan


def mean_precision(negative: Floats, positive: Floats) -> float:
    """From the scores of each side, in ascending order."""
    false, true = (len(side) - side.searchsorted(positive) for side in (negative, positive))
    return float(np.mean(true / (true + false))) if len(positive) else math.nan


@_checked
def roc_auc(probs: Floats, labels: Ints) -> float:
    """The chance that a node of class 1 ranks above one of class 0; NaN unless both occur.

    A tie counts a half.
    """
    return area_under_roc(*_sorted_sides(probs, labels))


@_checked
def average_precision(probs: Floats, labels: Ints) -> float:
    """The mean precision at the score of each node of class 1; NaN if there is none."""
    return mean_precision(*_sorted_sides(probs, labels))


@_checked
def nll(probs: Floats, labels: Ints) -> float:
    """The mean of -ln p(label). The probability is floored at 1e-12, so a row costs under 27.7."""
    return float(log_losses(probs, labels).mean())


@_checked
def brier(probs: Floats, labels: Ints) -> float:
    """The mean of Σ_c (p_c - 1[c = label])², from 0 to 2."""
    return float(squared_errors(probs, labels).mean())
