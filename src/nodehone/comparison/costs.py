"""Predictions of least expected cost, and the calibrated probabilities that they need."""

from dataclasses import replace

import numpy as np
from scipy.special import logit

from nodehone.comparison.sampling import Sampling
from nodehone.core.policy import Cost, Policy
from nodehone.core.probability import FLOOR
from nodehone.core.problem import Problem
from nodehone.core.roles import Labels
from nodehone.core.types import Bools, Floats, Ints
from nodehone.stats.hits import as_counts, log_losses, logistic

_CLEAR_GAIN = 3.7  # in log likelihood, for two parameters at p = 0.025
_WORTHWHILE = 0.01  # of the loss; with many labels even a gain that moves no cut is clear
_LEAST_SLOPE = 0.01


def cheapest_classes(probs: Floats, positive: int, cut: float) -> Ints:
    """The positive class above the ``cut``, and below it the likeliest of the others."""
    classes, flagged = probs.argmax(axis=1), probs[:, positive] > cut
    outvoted = np.flatnonzero((classes == positive) & ~flagged)
    others = probs[outvoted]
    others[:, positive] = -1
    classes[outvoted], classes[flagged] = others.argmax(axis=1), positive
    return classes


def costs_of(flagged: Bools, is_positive: Bools, cost: Cost) -> Floats:
    return cost.missed * (is_positive & ~flagged) + cost.false_alarm * (flagged & ~is_positive)


def with_rescaling(
    policy: Policy, problem: Problem, probs: Floats, sampling: Sampling, val: Labels
) -> Policy:
    """With Platt's scaling of ``probs``, if the validation labels clearly call for it.

    A chain may keep a class-weighted model's probabilities, to which the plain cut does not apply.
    """
    labels = sampling.judges or val
    if sampling.periods is not None and len(labels):  # the first period's rows are the model's
        periods = sampling.periods.of_row[labels.index]
        labels = labels[periods > periods.min()]
    if policy.positive is None or sampling.doubt or not len(labels):
        return policy
    positive = problem.classes.index(policy.positive)
    labels = replace(labels, values=labels.values == positive)
    if labels.values.all() or not labels.values.any():
        return policy
    odds, counts = logit(probs[labels.index, positive].clip(FLOOR, 1 - FLOOR)), as_counts(labels)
    slope, offset = logistic(odds, labels, mean=(1, 0), deviation=(1, 10)).mode.tolist()
    if slope < _LEAST_SLOPE:  # the scores say nothing, so all nodes get about the class's share
        share = np.average(labels.values, weights=counts)
        slope, offset = _LEAST_SLOPE, float(logit(share) - _LEAST_SLOPE * odds.mean())
    before, after = (
        float(counts @ log_losses(x, labels.values)) for x in (odds, slope * odds + offset)
    )
    is_needed = before - after > max(_CLEAR_GAIN, _WORTHWHILE * before)
    return replace(policy, rescaling=(slope, offset) if is_needed else None)
