"""How much a metric owes to the choice of test nodes.

Every node falls in one of 64 buckets, the same in every split and for every method. A metric's
*jackknife* is how its value changes when each bucket in turn is left out. Jackknives subtract and
average as their metrics do, so the database can form that of any paired difference.
"""

from collections.abc import Callable, Mapping

import numpy as np

from nodehone.core.types import Array, Floats, Ints

BUCKETS = 64

Jackknives = dict[str, Floats]  # by metric


def bucket_of(nodes: Ints) -> Ints:
    """The top bits of SplitMix64's hash. Stored jackknives depend on it, so it must not change."""
    mixed = nodes.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return (mixed >> np.uint64(58)).astype(np.int64)


def jackknives(score: Callable[..., Mapping[str, float]], *node_sets: Ints) -> Jackknives:
    """For any metrics that ``score`` gives from one mask over each of the ``node_sets``.

    There are none if a set would be left empty.
    """
    buckets = list(map(bucket_of, node_sets))
    if any(np.ptp(own) == 0 for own in buckets):
        return {}
    whole = score(*(np.ones(len(own), dtype=bool) for own in buckets))
    without = [score(*(own != bucket for own in buckets)) for bucket in range(BUCKETS)]
    return {name: np.array([each[name] - whole[name] for each in without]) for name in whole}


def jackknife_of_sums(statistic: Callable[[Array], float], sums: Array) -> Floats:
    """For a ``statistic`` of sums over nodes, from each bucket's own ``sums`` [buckets, ...]."""
    total = sums.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.array([statistic(total - own) for own in sums]) - statistic(total)


def jackknife_of_mean(values: Array, nodes: Ints) -> Floats:
    """For the mean of ``values``, one for each of ``nodes``. A node may come many times."""
    buckets = bucket_of(nodes)
    residuals = np.bincount(buckets, values - values.mean(), BUCKETS)
    with np.errstate(invalid="ignore", divide="ignore"):
        return -residuals / (len(nodes) - np.bincount(buckets, minlength=BUCKETS))
