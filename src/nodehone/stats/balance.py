"""Whether labelled nodes, perhaps weighted, have the same mean attributes as other nodes."""

from typing import NamedTuple

import numpy as np
from scipy import special

from nodehone.core.roles import unit_weight
from nodehone.core.types import Floats, Ints
from nodehone.stats.nodes import by_group


class Imbalance(NamedTuple):
    """``distance`` is between the two means, in the rows' units, less what chance adds to it."""

    p_value: float
    distance: float

    def exceeds(self, level: float, least: float) -> bool:
        """With very many labels, even a difference that matters to nobody is significant."""
        return bool(self.p_value < level and self.distance > least)


def imbalance(
    rows: Floats,
    others: Floats,
    weights: Floats | None = None,
    groups: Ints | None = None,
    centres: Floats | None = None,
    fitted: Floats | None = None,
) -> Imbalance:
    """Hotelling's test on whitened attributes, of ``rows`` against ``others``.

    With weights or groups the covariance is estimated, and the law is Satterthwaite's.

    Args:
        centres: For each row, the mean of its stratum, if each stratum's total weight is fixed.
        fitted: Orthonormal directions in which the weights were fitted, so that no error is left.
    """
    if rows.shape[1] == 0:
        return Imbalance(1.0, 0.0)
    mean = np.average(rows, axis=0, weights=weights)
    squared = float(np.square(mean - others.mean(axis=0)).sum())
    if weights is None and groups is None:
        variance = 1 / len(rows) + 1 / len(others)
        p_value = special.chdtrc(rows.shape[1], squared / variance)
        return Imbalance(float(p_value), np.sqrt(max(squared - rows.shape[1] * variance, 0)))
    scale = np.ones(len(rows)) if weights is None else weights / weights.mean()
    errors = by_group(scale[:, None] * (rows - (mean if centres is None else centres)), groups)
    errors = np.vstack([errors / len(errors), (others - others.mean(axis=0)) / len(others)])
    if fitted is not None:
        errors -= errors @ fitted @ fitted.T
    covariance = errors.T @ errors
    if (expected := float(np.trace(covariance))) < 1e-15:
        return Imbalance(float(squared < 1e-6), np.sqrt(squared))
    freedom = expected**2 / np.square(covariance).sum()
    p_value = special.fdtrc(freedom, len(rows) / unit_weight(scale, groups), squared / expected)
    return Imbalance(float(p_value), np.sqrt(max(squared - expected, 0)))
