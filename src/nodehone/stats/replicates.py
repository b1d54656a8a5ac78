"""Tests of paired differences and of ranks. Plain functions of arrays; no database is needed."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from nodehone.core.errors import InputError
from nodehone.core.types import Floats

SIGNIFICANCE = 0.05
_ROUNDING = 1e-12  # what the order of a sum can change


class Interval(NamedTuple):
    """A mean difference, its confidence interval and its two-sided p-value; NaN for none."""

    difference: float
    low: float
    high: float
    p_value: float


def corrected_interval(
    differences: ArrayLike, test_size: float, train_size: float, confidence: float = 0.95
) -> Interval:
    """The corrected resampled t interval of Nadeau and Bengio (2003), from one value a split.

    Random splits of one graph share nodes, so n differences of variance s² have a mean of variance
    (1/n + ``test_size`` / ``train_size``)·s². ``train_size`` counts every label that training or
    tuning reads, validation included. A ``test_size`` of 0 gives the plain paired t interval.

    >>> low, high = corrected_interval([0.01, 0.02, 0.03], test_size=20, train_size=80)[1:3]
    >>> round(low, 4), round(high, 4)
    (-0.0129, 0.0529)
    """
    values = np.asarray(differences, dtype=np.float64)
    if values.ndim != 1 or not len(values) or not np.isfinite(values).all():
        raise InputError(f"differences is {values!r}; give one finite number for each split.")
    if not (test_size >= 0 and train_size > 0):
        raise InputError(
            f"test_size is {test_size} and train_size is {train_size}; give the numbers of nodes."
        )
    if not 0 < confidence < 1:
        raise InputError(f"confidence is {confidence}; give a fraction, such as 0.95.")
    mean, sd = values.mean(), values.std(ddof=1) if len(values) > 1 else np.nan
    margin, p_value = corrected_t(mean, sd, len(values), test_size / train_size, 1 - confidence)
    return Interval(float(mean), float(mean - margin), float(mean + margin), float(p_value))


@dataclass(frozen=True)
class Differences:
    """Mean differences over ``n`` replicates, with standard errors and degrees of freedom."""

    mean: Floats
    n: Floats
    error: Floats
    freedom: Floats

    @classmethod
    def of_replicates(
        cls, mean: ArrayLike, sd: ArrayLike, n: ArrayLike, overlap: ArrayLike
    ) -> Self:
        """From the replicates alone. One replicate gives no error."""
        mean, sd, n = (np.asarray(value, dtype=np.float64) for value in (mean, sd, n))
        return cls(
            mean, n, sd * np.sqrt(1 / n + np.asarray(overlap)), np.where(n > 1, n - 1, np.nan)
        )

    @classmethod
    def of_nodes(cls, mean: Floats, sd: Floats, n: Floats, jackknives: Floats) -> Self:
        """From the test nodes' ``jackknives`` [differences, buckets] and the replicates together.

        The two variances add, with Satterthwaite's degrees of freedom. Those of the jackknife
        follow from its fourth moment, so that a difference which rests on a few nodes has few.
        """
        buckets = jackknives.shape[1]
        squares = np.square(jackknives - jackknives.mean(axis=1, keepdims=True))
        of_nodes = (buckets - 1) * squares.mean(axis=1)
        of_replicates = np.where(n > 1, sd**2 / n, 0)
        # Half the variance of the estimated variance.
        noise = np.maximum(of_nodes**2 / (buckets - 1), (buckets - 1) * squares.var(axis=1) / 2)
        noise += of_replicates**2 / np.maximum(n - 1, 1)
        variance = of_nodes + of_replicates
        freedom = np.divide(variance**2, noise, out=np.ones(len(n)), where=noise > 0)
        return cls(mean, n, np.sqrt(variance), freedom)

    def test(self, significance: ArrayLike = SIGNIFICANCE) -> tuple[Floats, Floats]:
        """Half-widths and p-values.

        Equal differences give t no scale. If they are all 0 the half-width is 0 and p is 1;
        otherwise there is no interval, and p is that of the exact sign test.
        """
        constant = self.error <= _ROUNDING * np.maximum(1, np.abs(self.mean))
        identical = constant & (np.abs(self.mean) <= _ROUNDING)
        error = np.where(constant, np.nan, self.error)
        margin = -special.stdtrit(self.freedom, np.asarray(significance) / 2) * error
        p_value = 2 * special.stdtr(self.freedom, -np.abs(self.mean) / error)
        p_value = np.where(constant, np.where(self.n > 1, 0.5 ** (self.n - 1), np.nan), p_value)
        return np.where(identical, 0.0, margin), np.where(identical, 1.0, p_value)


def corrected_t(
    mean: ArrayLike, sd: ArrayLike, n: ArrayLike, overlap: ArrayLike, significance: ArrayLike
) -> tuple[Floats, Floats]:
    """Half-widths and p-values, elementwise, for ``n`` differences of this ``mean`` and ``sd``."""
    return Differences.of_replicates(mean, sd, n, overlap).test(significance)


def holm(p_values: ArrayLike) -> Floats:
    """Holm's adjustment of one family of p-values. A NaN is no test, and stays NaN."""
    raw = np.asarray(p_values, dtype=np.float64)
    tests = np.count_nonzero(~np.isnan(raw))
    order = np.argsort(raw)[:tests]
    adjusted = raw.copy()
    adjusted[order] = np.minimum(1, np.maximum.accumulate(raw[order] * np.arange(tests, 0, -1)))
    return adjusted


def critical_difference(methods: int, datasets: int) -> float:
    """The gap at which Nemenyi's test tells two mean ranks apart (Demšar, 2006)."""
    from scipy.stats import studentized_range

    widest = studentized_range.ppf(1 - SIGNIFICANCE, methods, np.inf)
    return float(widest * np.sqrt(methods * (methods + 1) / (12 * datasets)))


def friedman_p_value(ranks: ArrayLike) -> float:
    """Friedman's test that all methods are alike, from mid-ranks [data sets, methods]."""
    table = np.asarray(ranks, dtype=np.float64)
    freedom = table.shape[1] - 1
    centred = table - table.mean()
    if not centred.any():
        return 1.0
    statistic = freedom * np.sum(centred.sum(axis=0) ** 2) / np.sum(centred**2)
    return float(special.chdtrc(freedom, statistic))
