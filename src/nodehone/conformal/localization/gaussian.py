"""Weighting by K(a, b) = exp(−‖a − b‖²/2h²) between nodes' embeddings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from nodehone.conformal.procedure import Procedure, Query, part
from nodehone.conformal.quantile import Thresholds, keeps, weighted_quantile
from nodehone.core.parallel import blocks, in_parallel
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Bools, Floats, Ints

_PROBED_NODES = 100
_LOWEST_LOG_WEIGHT = -300.0  # keeps weights and their squares clear of slow denormal numbers


@dataclass(frozen=True, eq=False)
class Gaussian(Procedure):
    """Weights around the test node's point, or with ``anchored`` around a draw from K there.

    Attributes:
        bandwidth: h. If None, it gives a median effective sample size of ``ess``.
    """

    points: Floats
    bandwidth: float | None
    ess: float
    seed: int
    anchored: bool

    def scaled(self, count: int) -> Floats:
        """The points in units of h, for ``count`` calibration nodes.

        h is chosen on a sample of all nodes, so it depends on no label and on no split.
        """
        if self.bandwidth:
            return self.points / self.bandwidth
        rng = derive_rng("bandwidth", self.seed)
        others = self.points[rng.choice(len(self.points), count, replace=count > len(self.points))]
        probes = self.points[rng.integers(len(self.points), size=_PROBED_NODES)]
        noise = self.anchored * rng.standard_normal(probes.shape)
        spread = float(np.sqrt(self.points.var(axis=0).sum())) or 1.0
        low, high = 1e-4 * spread, 1e2 * spread
        for _ in range(12):
            middle = np.sqrt(low * high)
            weights, own = _weights(others / middle, probes / middle, noise)
            ess = (weights.sum(axis=1) + own) ** 2 / (np.square(weights).sum(axis=1) + own**2)
            narrow = np.median(ess) < min(self.ess, count / 2)
            low, high = (middle, high) if narrow else (low, middle)
        return self.points / high

    def solve(self, query: Query) -> Thresholds:
        calibration, test, miscoverage, draws, rng = query
        points, found = self.scaled(calibration.size), Thresholds.filled(test.shape, np.nan)
        for split, scores in enumerate(calibration.scores):
            others, tested = points[calibration.nodes[split]], points[test[split]]
            noise = rng.standard_normal(tested.shape) if self.anchored else np.zeros_like(tested)
            solve = partial(_around, scores, others, miscoverage)
            _fill(found[split], solve, calibration.size, tested, noise, part(draws, split))
        return found


def _fill(
    found: Thresholds, solve: Callable[..., Thresholds], width: int, *by_node: Floats | None
) -> None:
    """Solve for a block of test nodes at a time, each of which has ``width`` weights."""

    def fill(block: slice) -> None:
        found[block] = solve(*(part(each, block) for each in by_node))

    in_parallel(fill, blocks(len(found.value), width))


def _around(
    scores: Floats,
    others: Floats,
    miscoverage: float,
    tested: Floats,
    noise: Floats,
    draws: Floats | None,
) -> Thresholds:
    return weighted_quantile(scores, *_weights(others, tested, noise), miscoverage, draws)


def _weights(others: Floats, tested: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """K of ``others`` [m, n] and of ``tested`` [m] with tested + noise; a row's greatest is 1."""
    centres = tested + noise
    logs = centres @ others.T - np.square(others).sum(axis=1) / 2
    own = (tested * (centres - tested / 2)).sum(axis=1)
    top = np.maximum(logs.max(axis=1), own)
    logs -= top[:, None]
    return np.exp(np.maximum(logs, _LOWEST_LOG_WEIGHT, out=logs), out=logs), np.exp(own - top)


def _similarity(first: Floats, second: Floats) -> Floats:
    logs = first @ second.T - np.square(second).sum(axis=1) / 2
    logs -= np.square(first).sum(axis=1)[:, None] / 2
    return np.exp(np.clip(logs, _LOWEST_LOG_WEIGHT, 0, out=logs), out=logs)


@dataclass(frozen=True, eq=False)
class LocalRanks(Gaussian):
    """Replace each of the n + 1 scores by its K-weighted rank among them, and calibrate those."""

    def solve(self, query: Query) -> Thresholds:
        calibration, test, miscoverage, draws, _ = query
        points, found = self.scaled(calibration.size), Thresholds.filled(test.shape, np.nan)
        for split, scores in enumerate(calibration.scores):
            others = points[calibration.nodes[split]]
            lower, total = np.empty((2, calibration.size))
            for block in blocks(calibration.size, calibration.size):
                among = _similarity(others[block], others)
                total[block] = among.sum(axis=1)
                lower[block] = np.einsum("ij,ij->i", among, scores < scores[block, None])
            solve = partial(_bisect, scores, lower, total, others, miscoverage)
            _fill(found[split], solve, calibration.size, points[test[split]], part(draws, split))
        return found


def _bisect(
    scores: Floats,
    lower: Floats,
    total: Floats,
    others: Floats,
    miscoverage: float,
    tested: Floats,
    draws: Floats | None,
) -> Thresholds:
    """A candidate's p-value falls as its score rises, so the last that is kept can be bisected.

    Place 2i lies just below the i-th distinct calibration score, and place 2i + 1 on it.
    """
    near = _similarity(tested, others)
    distinct, starts = np.unique(scores, return_index=True)
    starts, positions = np.append(starts, len(scores)), np.arange(len(scores))
    mass = 1 + near.sum(axis=1)
    # Single precision keeps equal ranks equal, whatever the order in which they were summed.
    own_ranks = (np.pad(near, ((0, 0), (1, 0))).cumsum(axis=1) / mass[:, None]).astype(np.float32)
    if_below, otherwise = (((lower + k) / (total + near)).astype(np.float32) for k in (near, 0))

    def kept_at(place: Ints) -> Bools:
        ranks = np.where(positions >= starts[(place + 1) // 2, None], if_below, otherwise)
        own = own_ranks[np.arange(len(near)), starts[place // 2]]
        return keeps(ranks, own, miscoverage, draws)

    last, beyond = np.full(len(near), -1), np.full(len(near), 2 * len(distinct) + 1)
    while (open_ended := beyond - last > 1).any():
        middle = np.maximum((last + beyond) // 2, 0)
        kept = kept_at(middle)
        last = np.where(open_ended & kept, middle, last)
        beyond = np.where(open_ended & ~kept, middle, beyond)
    value = np.concatenate([[-np.inf], distinct, [np.inf]])[last // 2 + 1]
    return Thresholds(value, last % 2 == 1, mass**2 / (1 + np.square(near).sum(axis=1)))
