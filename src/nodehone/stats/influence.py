"""Every objective as a mean over nodes, so that one paired test serves them all.

Accuracy, NLL and the Brier score are such means. The others are to first order: a node's term is
its influence on the metric (the delta method; for ROC AUC, DeLong's placements).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nodehone.core.types import Array, Bools, Floats, Ints
from nodehone.metrics.classification import NODE_TERMS


class Terms(NamedTuple):
    """``summands`` average to the metric, and ``influence`` to 0.

    The metric's own value is laid on the nodes that bear most of its variance. So a difference
    that rests on three nodes of a rare class counts as three observations.
    """

    summands: Floats
    influence: Floats


def terms(metric: str, rows: Floats, labels: Array) -> Terms:
    """They are NaN if the labels lack a class that the metric needs."""
    rows = rows.astype(np.float64, copy=False)
    if metric in NODE_TERMS:
        return _of_mean(NODE_TERMS[metric](rows, labels))
    return _TERMS[metric](rows, labels)


def _of_mean(values: Array) -> Terms:
    return Terms(values.astype(np.float64), values - values.mean())


def _undefined(count: int) -> Terms:
    return Terms(np.full(count, np.nan), np.full(count, np.nan))


def _class_weights(labels: Ints) -> Floats:
    counts = np.bincount(labels)
    return len(labels) / (np.count_nonzero(counts) * counts[labels])


def _rmse(values: Floats, labels: Floats) -> Terms:
    squares = np.square(values[:, 0] - labels)
    root = np.sqrt(squares.mean())
    return _of_mean(root + (squares - root**2) / (2 * root or 1))


def _balanced_accuracy(probs: Floats, labels: Ints) -> Terms:
    hits, weights = probs.argmax(axis=1) == labels, _class_weights(labels)
    recall = np.bincount(labels, hits)[labels] / np.bincount(labels)[labels]
    return Terms(weights * hits, weights * (hits - recall))


def _macro_f1(probs: Floats, labels: Ints) -> Terms:
    predicted, classes = probs.argmax(axis=1), probs.shape[1]
    hits = predicted == labels
    total = np.bincount(labels, minlength=classes) + np.bincount(predicted, minlength=classes)
    scores = 2 * np.bincount(labels, hits, classes) / np.maximum(total, 1)
    moves = (2 * hits - scores[labels]) / total[labels] - scores[predicted] / total[predicted]
    influence = moves * len(labels) / np.count_nonzero(total)
    return Terms(influence + scores[total > 0].mean() * _class_weights(labels), influence)


def _one_against_rest(risk: Floats, positive: Bools) -> Terms:
    placements, weights = np.empty(len(risk)), np.empty(len(risk))
    for side, sign in ((positive, 1), (~positive, -1)):
        own, others = sign * risk[side], np.sort(sign * risk[~side])
        below = others.searchsorted(own, "left") + others.searchsorted(own, "right")
        placements[side], weights[side] = below / (2 * len(others)), 1 / side.mean()
    area = placements[positive].mean()
    influence = weights * (placements - area)
    return Terms(influence + area * (weights - 1), influence)


def _roc_auc(probs: Floats, labels: Ints) -> Terms:
    """With more than two classes, the mean over those that occur, each against the rest."""
    if len(present := np.unique(labels)) < 2:
        return _undefined(len(labels))
    classes = [1] if probs.shape[1] == 2 else present
    each = [_one_against_rest(probs[:, c], labels == c) for c in classes]
    return Terms(*np.mean(each, axis=0))


def _average_precision(probs: Floats, labels: Ints) -> Terms:
    risk, positive = probs[:, 1], labels == 1
    if not positive.any():
        return _undefined(len(labels))
    cuts = np.sort(risk[positive])
    flagged = len(risk) - np.sort(risk).searchsorted(cuts)
    precision = (len(cuts) - cuts.searchsorted(cuts)) / flagged
    reached = cuts.searchsorted(risk, "right")  # the cuts at which a node is flagged
    gained, diluted = (np.append(0, np.cumsum(p / flagged))[reached] for p in (1, precision))
    own = np.where(positive, precision[reached - 1] + gained, 0) - diluted
    return Terms(own / positive.mean(), (own - positive * precision.mean()) / positive.mean())


_TERMS: dict[str, Callable[[Floats, Array], Terms]] = {
    "rmse": _rmse,
    "balanced_accuracy": _balanced_accuracy,
    "macro_f1": _macro_f1,
    "roc_auc": _roc_auc,
    "average_precision": _average_precision,
}
