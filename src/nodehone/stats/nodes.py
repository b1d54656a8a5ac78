"""Intervals and tests over nodes, for one prediction.

The prediction is fixed and the nodes are drawn at random, so they are independent observations
however much the graph ties their outputs together.
"""

import numpy as np
from scipy import special

from nodehone.conformal.quantile import conformal_rank, split_threshold
from nodehone.core.types import Bools, Floats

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
    return share, low, high


def rate_difference(hits: Bools, baseline: Bools) -> Estimate:
    """Agresti and Min's (2005) interval for paired rates: half a node is added to each outcome."""
    won, lost = np.count_nonzero(hits & ~baseline), np.count_nonzero(baseline & ~hits)
    count = len(hits) + 2
    centre = (won - lost) / count
    margin = _Z * np.sqrt(won + lost + 1 - (won - lost) ** 2 / count) / count
    return float((won - lost) / len(hits)), max(-1.0, centre - margin), min(1.0, centre + margin)


def mean(values: Floats) -> Estimate:
    """Student's interval."""
    centre, error = float(values.mean()), values.std(ddof=1) / np.sqrt(len(values))
    margin = float(special.stdtrit(len(values) - 1, 1 - CLEAR) * error)
    return centre, centre - margin, centre + margin


def set_size(scores: Floats, true_scores: Floats, miscoverage: float) -> Estimate:
    """The mean size of all nodes' sets, at the threshold that ``true_scores`` give.

    Only that threshold is uncertain, so the ends are the sizes at two other order statistics.
    """
    count = len(true_scores)
    spread = int(np.ceil(_Z * np.sqrt(count * miscoverage * (1 - miscoverage))))

    def size_at(rank: int) -> float:
        if not 0 < rank <= count:
            return float(scores.shape[1] * (rank > 0))
        threshold = split_threshold(true_scores, (count + 1 - rank) / (count + 1))
        return np.count_nonzero(scores <= threshold) / len(scores)

    rank = conformal_rank(count, miscoverage)
    return size_at(rank), size_at(rank - spread), size_at(rank + spread)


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
