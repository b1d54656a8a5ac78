"""Every objective as a mean over nodes, so that one paired test serves them all.

Accuracy, NLL and the Brier score are such means. The others are to first order: a node's term is
its influence on the metric (the delta method; for ROC AUC, DeLong's placements). Where the
labels have weights, it is its influence on the weighted metric, times its weight.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nodehone.core.parallel import blocks, in_parallel
from nodehone.core.types import Array, Bools, Floats, Ints
from nodehone.metrics.budget import AT_BUDGET, within_top
from nodehone.metrics.classification import NODE_TERMS, Ranked


class Terms(NamedTuple):
    """``summands`` average to the metric, and ``influence`` to 0.

    The metric's own value is laid on the nodes that bear most of its variance. So a difference
    that rests on three nodes of a rare class counts as three observations.
    """

    summands: Floats
    influence: Floats


def terms(
    metric: str, rows: Floats, labels: Array, weights: Floats | None = None, **settings: float
) -> Terms:
    """They are NaN if the labels lack a class that the metric needs. ``settings`` are its own."""
    rows = rows.astype(np.float64, copy=False)
    scale = np.ones(len(labels)) if weights is None else weights / weights.mean()
    if metric in NODE_TERMS:
        found = _of_mean(NODE_TERMS[metric](rows, labels), scale)
    else:
        found = _TERMS[metric](rows, labels, scale, **settings)
    return Terms(scale * found.summands, scale * found.influence)


# Below, the weights are positive and have a mean of 1.


def _of_mean(values: Array, weights: Floats) -> Terms:
    return Terms(values.astype(np.float64), values - np.mean(weights * values))


def _undefined(count: int) -> Terms:
    return Terms(np.full(count, np.nan), np.full(count, np.nan))


def _evening(labels: Ints, weights: Floats) -> Floats:
    """For each node, the factor under which all classes weigh alike."""
    counts = np.bincount(labels, weights)
    return len(labels) / (np.count_nonzero(counts) * counts[labels])


def _rmse(values: Floats, labels: Floats, weights: Floats) -> Terms:
    squares = np.square(values[:, 0] - labels)
    root = np.sqrt(np.mean(weights * squares))
    return _of_mean(root + (squares - root**2) / (2 * root or 1), weights)


def _balanced_accuracy(probs: Floats, labels: Ints, weights: Floats) -> Terms:
    hits, evening = probs.argmax(axis=1) == labels, _evening(labels, weights)
    recall = np.bincount(labels, weights * hits)[labels] / np.bincount(labels, weights)[labels]
    return Terms(evening * hits, evening * (hits - recall))


def _macro_f1(probs: Floats, labels: Ints, weights: Floats) -> Terms:
    predicted, classes = probs.argmax(axis=1), probs.shape[1]
    hits = predicted == labels
    total = np.bincount(labels, weights, classes) + np.bincount(predicted, weights, classes)
    scores = 2 * np.bincount(labels, weights * hits, classes) / np.where(total > 0, total, 1)
    moves = (2 * hits - scores[labels]) / total[labels] - scores[predicted] / total[predicted]
    influence = moves * len(labels) / np.count_nonzero(total)
    return Terms(influence + scores[total > 0].mean() * _evening(labels, weights), influence)


def _one_against_rest(risk: Floats, positive: Bools, weights: Floats) -> Terms:
    placements, evening = np.empty(len(risk)), np.empty(len(risk))
    for side, sign in ((positive, 1), (~positive, -1)):
        own, others = sign * risk[side], Ranked.of(sign * risk, ~side, weights)
        below = others.below(own) + others.below(own, "right")
        placements[side], evening[side] = below / (2 * others.total), 1 / np.mean(weights * side)
    area = np.average(placements[positive], weights=weights[positive])
    influence = evening * (placements - area)
    return Terms(influence + area * (evening - 1), influence)


def _roc_auc(probs: Floats, labels: Ints, weights: Floats) -> Terms:
    """With more than two classes, the mean over those that occur, each against the rest."""
    if len(present := np.unique(labels)) < 2:
        return _undefined(len(labels))
    classes = [1] if probs.shape[1] == 2 else present

    def of_some(part: slice) -> list[Terms]:
        return [_one_against_rest(probs[:, c], labels == c, weights) for c in classes[part]]

    parts = in_parallel(of_some, blocks(len(classes), len(labels)))
    return Terms(*np.mean([terms for part in parts for terms in part], axis=0))


def _average_precision(probs: Floats, labels: Ints, weights: Floats) -> Terms:
    risk, positive = probs[:, 1], labels == 1
    if not positive.any():
        return _undefined(len(labels))
    cuts, cut_weights = true = Ranked.of(risk, positive, weights)
    assert cut_weights is not None
    flagged = Ranked.of(risk, np.ones_like(positive), weights).from_cut(cuts)
    precision = true.from_cut(cuts) / flagged
    reached = cuts.searchsorted(risk, "right")  # the cuts at which a node is flagged
    gained, diluted = (
        np.append(0, np.cumsum(cut_weights * p / flagged))[reached] for p in (1, precision)
    )
    own = np.where(positive, precision[reached - 1] + gained, 0) - diluted
    share, value = np.mean(weights * positive), np.average(precision, weights=cut_weights)
    return Terms(own / share, (own - positive * value) / share)


def _precision_at_budget(probs: Floats, labels: Ints, weights: Floats, share: float) -> Terms:
    """A node that enters the top pushes out one at the cut, which was a hit at the rate there."""
    top, above, beyond = (
        within_top(probs[:, 1], each, weights) for each in (share, share / 2, 3 * share / 2)
    )
    at_cut = np.average(labels == 1, weights=weights * (beyond - above))
    return _of_mean(at_cut + ((labels == 1) - at_cut) * top / share, weights)


_TERMS: dict[str, Callable[..., Terms]] = {
    AT_BUDGET: _precision_at_budget,
    "rmse": _rmse,
    "balanced_accuracy": _balanced_accuracy,
    "macro_f1": _macro_f1,
    "roc_auc": _roc_auc,
    "average_precision": _average_precision,
}
