"""How the chance of a hit depends on a score, from labelled nodes that stand for the others."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from nodehone.core.roles import Labels
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Array, Floats
from nodehone.stats.nodes import CLEAR, Estimate

_FEWEST_NEAR = 60
# The log odds of a hit against ln(rank / budget): a prior for the slope, and for the offset.
_PRIOR_MEAN, _PRIOR_DEVIATION = (-0.4, 0.0), (0.5, 2.5)
_FLAT_TOP = 0.1  # of the budget: a logarithm would otherwise set the very first ranks far apart
# Nodes at the top lie in clusters, and a refiner learned from the labels that now judge it. On real
# graphs the error's variance is about twice that of independent labels.
_DISPERSION = 2
_DRAWS, _POINTS = 4_000, 200


class Logistic(NamedTuple):
    """The most probable slope and offset, and their covariance."""

    mode: Floats
    covariance: Floats


def log_losses(log_odds: Floats, hits: Array) -> Floats:
    return -log_expit(np.where(hits, log_odds, -log_odds))


def logistic(
    x: Floats, labels: Labels, mean: tuple[float, float], deviation: tuple[float, float]
) -> Logistic:
    """Regress boolean ``labels`` on ``x``, under a normal prior. They count as their
    effective size.
    """
    design, precision = np.column_stack([x, np.ones(len(x))]), 1 / np.square(deviation)
    weights = as_counts(labels)

    def loss(at: Floats) -> tuple[float, Floats]:
        log_odds, away = design @ at, at - mean
        value = weights @ log_losses(log_odds, labels.values) + precision @ np.square(away) / 2
        return value, (weights * (expit(log_odds) - labels.values)) @ design + precision * away

    def curvature(at: Floats) -> Floats:
        chances = expit(design @ at)
        return design.T * (weights * chances * (1 - chances)) @ design + np.diag(precision)

    mode = minimize(loss, np.zeros(2), jac=True, hess=curvature, method="trust-exact").x
    return Logistic(mode, np.linalg.inv(curvature(mode)))


def as_counts(labels: Labels) -> Floats:
    """The labels' weights, scaled to sum to the number of independent labels they are worth."""
    weights = np.ones(len(labels)) if labels.weight is None else labels.weight
    return weights * (labels.effective_size / weights.sum())


def expected_hits(scores: Floats, count: int, known: Floats, labels: Labels) -> Estimate:
    """The hits among the ``count`` highest ``scores``, with a 95% prediction interval.

    The boolean ``labels`` say which labelled nodes are hits, and ``known`` are their scores. Only
    those that would be on the list are read, or the 60 highest if they are fewer. Ranks stand for
    the scores, which therefore need not be calibrated.
    """
    ascending = np.sort(scores)

    def place(values: Floats) -> Floats:
        below = (ascending.searchsorted(values) + ascending.searchsorted(values, "right")) / 2
        return np.log((len(scores) - below) / count + _FLAT_TOP)

    near = known >= min(ascending[-count], np.sort(known)[-_FEWEST_NEAR:][0])
    labels = labels[near]
    fit = logistic(place(known[near]), labels, _PRIOR_MEAN, _PRIOR_DEVIATION)

    rng = derive_rng("hits")
    drawn = rng.multivariate_normal(
        fit.mode, _DISPERSION * fit.covariance, _DRAWS, method="cholesky"
    )
    slope, offset = drawn.T[:, :, None]
    points = min(count, _POINTS)
    listed = ascending[-1 - ((np.arange(points) + 0.5) * count / points).astype(int)]
    rates = expit(slope * place(listed) + offset).mean(axis=1)
    # The nodes of one group tend to be hits together, so the list holds fewer trials than nodes.
    together = len(labels) / Labels(labels.index, labels.values, group=labels.group).effective_size
    trials = max(round(count / together), 1)
    hits = rng.binomial(trials, rates) * count / trials
    low, high = np.quantile(hits, [CLEAR, 1 - CLEAR], method="inverted_cdf").round().tolist()
    return float(count * np.median(rates)), low, high
