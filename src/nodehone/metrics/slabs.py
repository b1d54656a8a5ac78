"""Worst-slab coverage (Cauchois, Gupta and Duchi, 2021), on held-out nodes and in sample."""

import math

import numpy as np

from nodehone.core.types import Bools, Floats, Ints
from nodehone.metrics.catalog import describe_metric

describe_metric("worst_slab_coverage", "Worst-slab coverage", better="higher", is_rate=True)
describe_metric("in_sample_slab_coverage", "Worst slab, in sample", better="higher", is_rate=True)

_SEARCHED_SHARE = 0.25


def held_out_in_worst_slab(projections: Floats, covered: Bools, min_share: float = 0.1) -> Ints:
    """Find the least covered slab on the first quarter of the nodes; return the others in it.

    Measured where it was found, its coverage would read far below the truth even if coverage were
    the same everywhere.

    Args:
        projections: [directions, m], the nodes' coordinates, with the nodes in a random order.
        covered: [m].
        min_share: δ, the least share of the searched nodes that a slab holds.
    """
    count = round(_SEARCHED_SHARE * len(covered))
    if count == 0:
        return np.arange(0)
    direction, low, high = worst_slab(projections[:, :count], covered[:count], min_share)
    others = projections[direction, count:]
    return count + np.flatnonzero((low <= others) & (others <= high))


def all_in_worst_slab(projections: Floats, covered: Bools, min_share: float = 0.1) -> Ints:
    """Find the least covered slab on all nodes, and return those in it, as GraphLCP's authors do.

    Its coverage reads low on any method: 0.78 on 1,000 nodes that are covered at 0.9 everywhere.
    """
    if not len(covered):
        return np.arange(0)
    direction, low, high = worst_slab(projections, covered, min_share)
    return np.flatnonzero((low <= projections[direction]) & (projections[direction] <= high))


SLAB_METRICS = {
    "worst_slab_coverage": held_out_in_worst_slab,
    "in_sample_slab_coverage": all_in_worst_slab,
}


def worst_slab(projections: Floats, covered: Bools, min_share: float) -> tuple[int, float, float]:
    """The direction and ends of the least covered slab, by Dinkelbach's method.

    A window lies below the level c exactly if its sum of (covered − c) is negative. Prefix sums
    find the lowest sum in linear time, and that window's mean is the next level.
    """
    count = len(covered)
    shortest = max(1, math.ceil(min_share * count))
    order = np.argsort(projections, axis=1)
    hits = np.zeros((len(order), count + 1))
    np.cumsum(covered[order], axis=1, out=hits[:, 1:])
    direction, start, stop = 0, 0, count
    while True:
        level = (hits[direction, stop] - hits[direction, start]) / (stop - start)
        sums = hits - level * np.arange(count + 1)
        lowest = sums[:, shortest:] - np.maximum.accumulate(sums[:, :-shortest], axis=1)
        row, column = divmod(int(lowest.argmin()), lowest.shape[1])
        if lowest[row, column] > -1e-9:
            break
        direction, start, stop = row, int(sums[row, : column + 1].argmax()), column + shortest
    low, high = projections[direction, order[direction, [start, stop - 1]]]
    return direction, float(low), float(high)
