"""Jackknives of what sets, intervals and decisions are measured by.

A node of the pool is tested in some divisions and calibrates in others. Leaving out nodes that are
hard to cover acts on the threshold like a laxer level, so that part of a jackknife is their change
in coverage times the metric's slope in the level. It is often the larger part.
"""

from collections.abc import Callable, Mapping

import numpy as np

from nodehone.conformal.outcomes import Outcomes
from nodehone.conformal.scores import Band
from nodehone.core.types import Bools
from nodehone.metrics.jackknife import Jackknives, jackknife_of_mean, jackknives

_STEP = 0.25  # of the level, to either side

MetricsAt = Callable[[float], Mapping[str, float]]


def set_jackknives(
    outcomes: Outcomes, metrics_at: MetricsAt, miscoverage: float, count: int, spread: float
) -> Jackknives:
    """Those of coverage and sizes. ``metrics_at`` calibrates ``count`` nodes at another level."""
    served = outcomes.served
    if not served.any():
        return {}
    nodes, sizes, covered = outcomes.test[served], outcomes.sizes[served], outcomes.covered[served]
    if not isinstance(outcomes.scores, Band):
        means = {"set_size": sizes, "singleton_hit": covered & (sizes == 1)}
        tested = {name: jackknife_of_mean(values, nodes) for name, values in means.items()}
    else:

        def lengths(kept: Bools) -> dict[str, float]:
            median = float(np.median(sizes[kept]))
            return {"interval_length": median, "relative_length": median / spread}

        tested = jackknives(lengths, nodes)
    strictest = min(miscoverage, 1 / (count + 1))  # below it, every set is full
    found = _with_thresholds(tested, outcomes, metrics_at, miscoverage, strictest)
    return found | {"coverage": jackknife_of_mean(covered, nodes)}


def decision_jackknives(outcomes: Outcomes, metrics_at: MetricsAt, max_error: float) -> Jackknives:
    """That of the share decided. ``metrics_at`` decides at another bound on the errors."""
    if not outcomes.served.any():
        return {}
    tested = {"decided_share": jackknife_of_mean(outcomes.served.ravel(), outcomes.test.ravel())}
    return _with_thresholds(tested, outcomes, metrics_at, max_error, 0)


def _with_thresholds(
    tested: Jackknives, outcomes: Outcomes, metrics_at: MetricsAt, level: float, strictest: float
) -> Jackknives:
    low = max(strictest, level * (1 - _STEP))
    high = min(level * (1 + _STEP), (1 + level) / 2)
    strict, lax = metrics_at(low), metrics_at(high)
    coverage = jackknife_of_mean(outcomes.covered[outcomes.served], outcomes.test[outcomes.served])
    slopes = {name: (lax[name] - strict[name]) / (high - low) for name in lax.keys() & strict}
    return {
        name: changes + coverage * slopes[name]
        for name, changes in tested.items()
        if np.isfinite(slopes.get(name, np.nan))
    }
