"""Which nodes can be decided automatically, and which are unlike the labelled ones."""

import numpy as np

from nodehone.conformal.decide import least_confidence, weight_of_a_mistake
from nodehone.conformal.quantile import rank_from_above
from nodehone.core.problem import Problem
from nodehone.core.roles import Labels
from nodehone.core.types import Bools, Floats
from nodehone.ood.confidence import entropy
from nodehone.store.fitted_chain import StoredCalibration


def with_references(
    stored: StoredCalibration, problem: Problem, probs: Floats, calibration: Labels
) -> StoredCalibration:
    """With the scores that ``decided`` and ``unusual`` compare a node with, if there are any.

    ``calibration`` is in the order of the stored scores.
    """
    if len(calibration) == 0:
        return stored
    weights = np.ones(len(calibration)) if calibration.weight is None else calibration.weight
    is_uniform = calibration.weight is None and calibration.group is None
    stored = stored if is_uniform else stored._replace(weights=weights, groups=calibration.group)
    if problem.target.is_values:
        return stored
    rows = probs[calibration.index]
    wrong = rows.argmax(axis=1) != calibration.values
    mistakes, entropies = rows[wrong].max(axis=1), entropy(problem.prediction[calibration.index])
    stored = stored._replace(mistakes=np.sort(mistakes), entropies=np.sort(entropies))
    if is_uniform:
        return stored
    weights = weights / weight_of_a_mistake(calibration, wrong, rows.max(axis=1))
    shares = (np.arange(len(weights)) + 0.5) / len(weights)
    return stored._replace(
        weights=weights,
        mistake_weights=weights[wrong][np.argsort(mistakes)],
        entropies=np.quantile(entropies, shares, weights=weights, method="inverted_cdf"),
    )


def confidence_if_alone(probs: Floats, sets: Bools) -> Floats:
    """−∞ where the set holds a second class, since such a node must not be decided.

    So a class's coverage also bounds the share of it that is decided as another class.
    """
    return np.where(np.count_nonzero(sets, axis=1) == 1, probs.max(axis=1), -np.inf)


def decision_threshold(
    stored: StoredCalibration, asked: Floats, max_error: float, weights: Floats | None = None
) -> float:
    """The confidence from which nodes are decided. ``asked`` is that of the nodes to score."""
    assert stored.mistakes is not None
    assert stored.entropies is not None
    count = len(stored.entropies) if stored.weights is None else float(stored.weights.sum())
    return least_confidence(
        stored.mistakes, count, asked, max_error, stored.mistake_weights, weights
    )


def unusual(stored: StoredCalibration, problem: Problem) -> Floats:
    """The score is fixed, as there are no labelled outliers to choose one by.

    It reads the user's own prediction, because a refiner makes an odd node look like its
    neighbours.
    """
    assert stored.entropies is not None
    ranks = rank_from_above(stored.entropies, entropy(problem.prediction))
    return ranks / (len(stored.entropies) + 1)
