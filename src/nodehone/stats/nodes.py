"""Intervals and tests over nodes, for one prediction.

The prediction is fixed and the nodes are drawn at random, so they are independent observations
however much the graph ties their outputs together. If whole groups of nodes were drawn, the groups
are the observations.
"""

import numpy as np
from scipy import special

from nodehone.conformal.quantile import conformal_rank, split_threshold
from nodehone.core.objective import ACCURACY
from nodehone.core.types import Array, Bools, Floats, Ints
from nodehone.metrics.catalog import METRICS
from nodehone.stats.influence import terms

Estimate = tuple[float, float, float]  # a value, and the ends of its 95% interval

CLEAR = 0.025  # one-sided, and so as strict as a 95% interval that must exclude 0
_Z = float(special.ndtri(1 - CLEAR))
_FLIPS = 1999
_FLIP_BLOCK = 2**22


def rate(hits: Bools) -> Estimate:
    """Wilson's interval."""
    count, share = len(hits), float(hits.mean())
    centre = share + _Z**2 / (2 * count)
    margin = _Z * np.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2)
    low, high = (float(end / (1 + _Z**2 / count)) for end in (centre - margin, centre + margin))
    return share, max(low, 0.0), min(high, 1.0)


def rate_difference(hits: Bools, baseline: Bools) -> Estimate:
    """Agresti and Min's (2005) interval for paired rates: half a node is added to each outcome."""
    won, lost = np.count_nonzero(hits & ~baseline), np.count_nonzero(baseline & ~hits)
    count = len(hits) + 2
    centre = (won - lost) / count
    margin = _Z * np.sqrt(won + lost + 1 - (won - lost) ** 2 / count) / count
    low, high = np.clip([centre - margin, centre + margin], -1, 1).tolist()
    return float((won - lost) / len(hits)), low, high


def by_group(values: Floats, groups: Ints | None) -> Floats:
    """A row for each group: its sum of the nodes' ``values``, scaled to keep their mean."""
    if groups is None:
        return values
    names, members = np.unique(groups, return_inverse=True)
    sums = np.zeros((len(names), *values.shape[1:]))
    np.add.at(sums, members, values)
    return sums * (len(names) / len(values))


def mean(values: Floats) -> Estimate:
    """Student's interval."""
    if len(values) < 2:
        return float(values.mean()), -np.inf, np.inf
    centre, error = float(values.mean()), values.std(ddof=1) / np.sqrt(len(values))
    margin = float(special.stdtrit(len(values) - 1, 1 - CLEAR) * error)
    return centre, centre - margin, centre + margin


def estimate(
    metric: str,
    rows: Floats,
    labels: Array,
    weights: Floats | None = None,
    groups: Ints | None = None,
    **settings: float,
) -> Estimate:
    """An objective's value on these nodes. The interval stays within the values it can take."""
    summands, influence = terms(metric, rows, labels, weights, **settings)
    if metric == ACCURACY and weights is None and groups is None:
        return rate(summands > 0)
    value, low, high = mean(summands.mean() + by_group(influence, groups))
    return value, float(np.maximum(low, 0)), float(np.minimum(high, _largest(metric)))


def difference(
    metric: str,
    rows: Floats,
    baseline: Floats,
    labels: Array,
    weights: Floats | None = None,
    groups: Ints | None = None,
    **settings: float,
) -> Estimate:
    """An objective's value for ``rows``, less that for ``baseline`` on the same nodes."""
    own, other = (
        terms(metric, each, labels, weights, **settings).summands for each in (rows, baseline)
    )
    if metric == ACCURACY and weights is None and groups is None:
        return rate_difference(own > 0, other > 0)
    value, *ends = mean(by_group(own - other, groups))
    low, high = np.clip(ends, -_largest(metric), _largest(metric)).tolist()
    return value, low, high


def _largest(metric: str) -> float:
    return 1 if METRICS.get(metric).is_rate else np.inf


def threshold_range(true_scores: Floats, miscoverage: float) -> Estimate:
    """The conformal threshold, and two other order statistics that hold the true quantile."""
    count = len(true_scores)
    spread = int(np.ceil(_Z * np.sqrt(count * miscoverage * (1 - miscoverage))))

    def at(rank: int) -> float:
        if not 0 < rank <= count:
            return np.inf if rank > 0 else -np.inf
        return split_threshold(true_scores, (count + 1 - rank) / (count + 1))

    rank = conformal_rank(count, miscoverage)
    return at(rank), at(rank - spread), at(rank + spread)


def set_size(scores: Floats, true_scores: Floats, miscoverage: float) -> Estimate:
    """The mean size of all nodes' sets. Only the threshold from ``true_scores`` is uncertain."""
    thresholds = threshold_range(true_scores, miscoverage)
    value, low, high = (np.count_nonzero(scores <= each) / len(scores) for each in thresholds)
    return value, low, high


def adjusted_p_values(improvements: Floats, rng: np.random.Generator) -> Floats:
    """For each rival, a column of ``improvements`` [n, k]: might its mean be no more than 0?

    Signs are flipped at random, and each rival is held against the best of all k under the same
    flips (Westfall and Young, 1993). So trying many is paid for, but near copies cost little.
    """
    moved = improvements[improvements.any(axis=1)]
    if len(moved) == 0:
        return np.ones(improvements.shape[1])
    norms = np.linalg.norm(moved, axis=0)
    scaled = moved / np.where(norms > 0, norms, 1)
    observed, as_large = scaled.sum(axis=0), np.ones(len(norms))
    block = max(1, _FLIP_BLOCK // len(moved))
    for start in range(0, _FLIPS, block):
        signs = 2.0 * rng.integers(2, size=(min(block, _FLIPS - start), len(moved)), dtype=bool) - 1
        as_large += ((signs @ scaled).max(axis=1)[:, None] >= observed - 1e-9).sum(axis=0)
    return np.where(norms > 0, as_large / (_FLIPS + 1), 1)
