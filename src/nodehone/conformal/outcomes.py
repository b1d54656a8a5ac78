"""Dividing a pool into calibration and test nodes many times, and what comes of each division."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nodehone.conformal.procedure import Calibration
from nodehone.conformal.quantile import ClassThresholds, Thresholds
from nodehone.conformal.scores import Band, SetScores
from nodehone.core.types import Array, Bools, Floats, Ints


def draw_splits(
    pool: Ints,
    calibration_size: int,
    test_size: int,
    repeats: int,
    rng: np.random.Generator,
    strata: Ints | None = None,
    in_order: Callable[[], Ints] | None = None,
) -> tuple[Ints, Ints]:
    """Calibration nodes [R, n] and test nodes [R, m], each row in a uniform order.

    With ``strata``, one for each node of the pool, they take equal turns to calibrate. Otherwise
    ``in_order``, if it is given, draws an order of the pool whose first nodes calibrate.
    """

    def draw() -> Ints:
        if strata is not None:
            order, turns = rng.permutation(len(pool)), np.empty(len(pool), dtype=np.int64)
            for stratum in np.unique(strata):
                members = strata[order] == stratum
                turns[members] = np.arange(members.sum())
            ordered = pool[order[turns.argsort(kind="stable")]]
        elif in_order is not None:
            ordered = in_order()
        else:
            return rng.choice(pool, calibration_size + test_size, replace=False)
        chosen, rest = np.split(ordered, [calibration_size])
        return np.concatenate([chosen, rng.choice(rest, test_size, replace=False)])

    calibration, test = np.hsplit(np.stack([draw() for _ in range(repeats)]), [calibration_size])
    return calibration.copy(), test.copy()


def true_scores(scores: SetScores, labels: Array, pool: Ints) -> Floats:
    """The score of each pool node's own label, by node id; NaN elsewhere."""
    true = np.full(len(labels), np.nan)
    true[pool] = scores.of(pool, labels[pool])
    return true


@dataclass(frozen=True, eq=False)
class Outcomes:
    """For ``test`` nodes [R, m]: whether each was covered, and the size of its set or interval."""

    scores: SetScores
    test: Ints
    thresholds: Thresholds
    covered: Bools
    sizes: Array

    @classmethod
    def of(
        cls,
        scores: SetScores,
        true: Floats,
        test: Ints,
        thresholds: Thresholds,
        labels: Array | None = None,
    ) -> Self:
        """Thresholds by class need the ``labels``, and each node keeps that of its true class."""
        sizes = scores.sizes(test, thresholds)
        if isinstance(thresholds, ClassThresholds):
            assert labels is not None
            thresholds = thresholds.of_classes(labels[test])
        return cls(scores, test, thresholds, thresholds.keep(true.take(test)), sizes)

    @cached_property
    def served(self) -> Bools:
        """The nodes that the method did not decline. Every metric is of these."""
        return np.broadcast_to(~np.isnan(self.thresholds.value), self.test.shape)

    @cached_property
    def coverages(self) -> Floats:
        """The coverage of each split that served a node."""
        counts = self.served.sum(axis=1)
        return self.covered.sum(axis=1)[counts > 0] / counts[counts > 0]

    def metrics(self, spread: float = 1.0) -> dict[str, float]:
        """Summaries over all splits. Relative lengths are in units of ``spread``."""
        if not self.served.any():
            return {"declined_share": 1.0}
        sizes, covered = self.sizes[self.served], self.covered[self.served]
        metrics = {
            "coverage": self.coverages.mean(),
            "empty_share": np.mean((sizes == 0) & ~covered),
            "trivial_share": np.mean(sizes == self.scores.full_size),
            "declined_share": 1 - self.served.mean(),
            "ess": np.median(np.broadcast_to(self.thresholds.ess, self.test.shape)[self.served]),
        }
        if not isinstance(self.scores, Band):
            metrics |= {"set_size": sizes.mean(), "singleton_hit": np.mean(covered & (sizes == 1))}
        else:
            finite = sizes[np.isfinite(sizes)]
            median, mean = np.median(sizes), finite.mean() if len(finite) else np.nan
            metrics |= {"interval_length": median, "relative_length": median / spread}
            metrics |= {"finite_length": mean, "relative_finite_length": mean / spread}
        return {name: float(value) for name, value in metrics.items()}

    def decisions(self) -> dict[str, float]:
        """The share of nodes served, and the mean share of errors among them, or 0."""
        error = (1 - self.coverages).sum() / len(self.test)
        return {"decided_share": float(self.served.mean()), "decided_error": float(error)}

    def tied_share(self, calibration: Calibration) -> float:
        """The share of calibration scores that equal the threshold, beyond the one that sets it."""
        ties = [
            scores.searchsorted(values, "right") - scores.searchsorted(values, "left")
            for scores, values in zip(calibration.scores, self.thresholds.value, strict=True)
        ]
        return float(np.maximum(np.array(ties) - 1, 0).mean() / calibration.size)
