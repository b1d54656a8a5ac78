"""Accuracy and the proper scoring rules."""

from typing import Any

import numpy as np

from nodehone.core.checks import checked_classes, checked_probs, checked_vector
from nodehone.core.probability import floored_log
from nodehone.core.types import Floats, Ints
from nodehone.metrics.catalog import describe_metric

describe_metric("accuracy", "Accuracy", better="higher", is_rate=True)
describe_metric("nll", "NLL", better="lower")
describe_metric("brier", "Brier score", better="lower")


def checked_pair(probs: Any, labels: Any) -> tuple[Floats, Ints]:
    """Float64 probabilities [n, C] and their true classes [n]."""
    matrix = checked_probs(probs).astype(np.float64, copy=False)
    vector = checked_vector(labels, len(matrix), "labels")
    return matrix, checked_classes(vector, matrix.shape[1], "labels")


def accuracy(probs: Any, labels: Any) -> float:
    """The share of rows whose most probable class is the label. Ties go to the first class."""
    probs, labels = checked_pair(probs, labels)
    return float(np.mean(probs.argmax(axis=1) == labels))


def nll(probs: Any, labels: Any) -> float:
    """The mean of -ln p(label). The probability is floored at 1e-12, so a row costs under 27.7."""
    probs, labels = checked_pair(probs, labels)
    return float(-floored_log(probs[np.arange(len(labels)), labels]).mean())


def brier(probs: Any, labels: Any) -> float:
    """The mean of Σ_c (p_c - 1[c = label])², from 0 to 2."""
    probs, labels = checked_pair(probs, labels)
    errors = probs.copy()
    errors[np.arange(len(labels)), labels] -= 1
    return float(np.square(errors).sum(axis=1).mean())
