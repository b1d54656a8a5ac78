"""The one weighted quantile. Every conformal method supplies weights, and this does the rest.

With calibration scores s_i of weights w_i, a test node of weight w, their total W and one uniform
draw U, a candidate score s has the p-value

    p(s) = [ Σ w_i·1{s_i > s} + U·(w + Σ w_i·1{s_i = s}) ] / W,

and is kept if p(s) exceeds the miscoverage α. This *smoothed* rule covers with probability
exactly 1 − α, ties or not. U = 1 is the *deterministic* rule, which covers at least that often.
As p falls with s, what is kept is everything up to a threshold.
"""

import math
import warnings
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.types import Array, Bools, Floats, Ints

# The deterministic rule meets αW exactly, as at n = 9 and α = 0.1; rounding must not tip it.
_MARGIN = 1e-12


class CalibrationSizeWarning(UserWarning):
    """There are too few calibration nodes for the miscoverage, so nothing can be ruled out."""


@dataclass(frozen=True, eq=False)
class Thresholds:
    """Scores below ``value`` are kept, and those equal to it where ``inclusive``.

    +∞ keeps every label and −∞ none; NaN marks a node that the method declines. ``ess`` is the
    effective sample size W² / Σw², the test node included. All three broadcast over test nodes.
    """

    value: Floats
    inclusive: Bools
    ess: Floats

    @classmethod
    def filled(cls, shape: tuple[int, ...], value: float) -> Self:
        return cls(np.full(shape, value), np.ones(shape, dtype=bool), np.full(shape, np.nan))

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.value[index], self.inclusive[index], self.ess[index])

    def __setitem__(self, index: Any, part: "Thresholds") -> None:
        self.value[index], self.inclusive[index] = part.value, part.inclusive
        self.ess[index] = part.ess

    @property
    def limit(self) -> Floats:
        """The greatest score that is kept."""
        if self.inclusive.all():
            return self.value
        return np.where(self.inclusive, self.value, np.nextafter(self.value, -np.inf))

    def keep(self, scores: Floats) -> Bools:
        return scores <= self.limit


class ClassThresholds(Thresholds):
    """Thresholds with one more axis, the last, for the classes."""

    def of_classes(self, classes: Ints) -> Thresholds:
        """For test nodes [R, m], the threshold of one class each."""
        parts = (self.value, self.inclusive, self.ess)
        taken: list[Array] = [np.take_along_axis(p, classes[..., None], -1)[..., 0] for p in parts]
        return Thresholds(*taken)


def rank_from_above(reference: Floats, scores: Floats) -> Ints:
    """1 + how many of ``reference`` are at least each score. Over n + 1, it is a p-value."""
    return 1 + len(reference) - np.sort(reference).searchsorted(scores)


def conformal_rank(count: int, miscoverage: float) -> int:
    """k = ⌈(n + 1)(1 − α)⌉, in exact fractions: split conformal keeps the k lowest of n + 1."""
    return math.ceil((count + 1) * (1 - exact_level(miscoverage)))


def nodes_needed(miscoverage: float) -> int:
    """The fewest calibration nodes that give a finite threshold."""
    return math.ceil(1 / exact_level(miscoverage) - 1)


def has_enough(count: int, miscoverage: float) -> bool:
    """Whether ``count`` calibration nodes give a finite threshold. If not, it warns."""
    needed = nodes_needed(miscoverage)
    if count < needed:
        warnings.warn(
            f"A miscoverage of {miscoverage:g} needs at least {needed} calibration nodes, but "
            f"there are {count}, so every set is full and every interval infinite. Label "
            f"{needed - count} more, or raise the miscoverage.",
            CalibrationSizeWarning,
            stacklevel=2,
        )
    return count >= needed


def exact_level(miscoverage: float) -> Fraction:
    if not 0 < miscoverage < 1:
        raise InputError(f"miscoverage is {miscoverage!r}; it should lie between 0 and 1.")
    return Fraction(miscoverage).limit_denominator(10**12)


def split_threshold(scores: Any, miscoverage: float) -> float:
    """The threshold of split conformal prediction: keep the labels that score at most this."""
    ascending = np.sort(np.asarray(scores, dtype=np.float64))
    if not has_enough(len(ascending), miscoverage):
        return math.inf
    return float(weighted_quantile(ascending, np.ones(len(ascending)), 1.0, miscoverage).value)


def weighted_quantile(
    scores: Floats, weights: Floats, own: Any, miscoverage: float, draws: Any = None
) -> Thresholds:
    """The thresholds of m test nodes.

    Args:
        scores: Calibration scores in ascending order, [n] for all test nodes or [m, n].
        weights: Their weights in the same order, [n] or [m, n].
        own: The test node's weight, one number or [m].
        miscoverage: α.
        draws: U for each test node, or None for the deterministic rule.
    """
    if np.isnan(scores).any():
        raise InputError("A calibration score is NaN; check the prediction and the labels.")
    if (scores[..., 1:] < scores[..., :-1]).any():
        raise InputError("The scores are not ascending; sort them together with their weights.")
    count = scores.shape[-1]
    tail = np.zeros((*weights.shape[:-1], count + 1))  # tail[j] is the weight of the j highest
    np.cumsum(weights[..., ::-1], axis=-1, dtype=np.float64, out=tail[..., 1:])
    total, draw, room = _balance(weights, tail[..., -1], own, miscoverage, draws)

    dropped = _count_below(tail, room, "right")
    value = _pick(scores, np.clip(count - dropped, 0, count - 1))
    value = np.where(dropped == 0, np.inf, np.where(dropped > count, -np.inf, value))
    inclusive = np.ones(value.shape, dtype=bool)
    if draws is not None:
        above = _pick(tail, count - _count_below(scores, value, "right"))
        tied = _pick(tail, count - _count_below(scores, value, "left")) - above
        inclusive = above + draw * tied > room
    squares = np.einsum("...i,...i", weights, weights, dtype=np.float64) + np.square(own)
    return Thresholds(value, inclusive, np.broadcast_to(total**2 / squares, value.shape))


def keeps(scores: Floats, candidate: Floats, miscoverage: float, draws: Any = None) -> Bools:
    """Whether p(``candidate`` [m]) exceeds α among equally weighted ``scores`` [m, n].

    This is the same rule, for a method whose calibration scores depend on the candidate.
    """
    _, draw, room = _balance(np.ones(1), scores.shape[-1], 1.0, miscoverage, draws)
    above = np.count_nonzero(scores > candidate[:, None], axis=1)
    tied = np.count_nonzero(scores == candidate[:, None], axis=1)
    return above + draw * tied > room


def _balance(
    weights: Floats, summed: Any, own: Any, miscoverage: float, draws: Any
) -> tuple[Any, Any, Any]:
    """W, U, and αW − U·w: the calibration weight that must lie above a score to keep it."""
    exact_level(miscoverage)
    total = summed + np.asarray(own, dtype=np.float64)
    if not (weights.min() >= 0 and np.min(own) >= 0 and 0 < total.min() <= total.max() < np.inf):
        raise InputError("Weights must be finite and not negative, and cannot all be 0.")
    if draws is None:
        return total, 1.0, (miscoverage + _MARGIN) * total - own
    return total, draws, miscoverage * total - draws * own


def _count_below(ascending: Floats, values: Array, side: Any) -> Ints:
    """``searchsorted``, also for one row of ``ascending`` a value."""
    if ascending.ndim == 1:
        return np.searchsorted(ascending, values, side)
    compare = np.less_equal if side == "right" else np.less
    return np.count_nonzero(compare(ascending, values[:, None]), axis=1)


def _pick(rows: Floats, columns: Ints) -> Floats:
    return rows[columns] if rows.ndim == 1 else rows[np.arange(len(rows)), columns]
