"""How far confidence is from accuracy. A node's confidence is its largest probability."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from nodehone.core.checks import checked_probs
from nodehone.core.errors import InputError
from nodehone.core.types import Array, Bools, Floats, Ints
from nodehone.metrics.catalog import describe_metric
from nodehone.metrics.classification import checked_pair, checked_weights

describe_metric("ece15", "ECE, 15 bins", better="lower", is_rate=True)
describe_metric("ece20", "ECE, 20 bins", better="lower", is_rate=True)
describe_metric("ece15_floor", "ECE floor, 15 bins", better=None, is_rate=True)
describe_metric("ece20_floor", "ECE floor, 20 bins", better=None, is_rate=True)
describe_metric("equal_mass_ece", "Equal-mass ECE", better="lower", is_rate=True)
describe_metric("classwise_ece", "Class-wise ECE", better="lower", is_rate=True)
describe_metric("kde_ece", "KDE ECE", better="lower", is_rate=True)
describe_metric("confidence_gap", "Confidence − accuracy", better=None, is_rate=True)
describe_metric("flipped", "Flipped", better=None, is_rate=True)

_KDE_CELLS = 2**13


@dataclass(frozen=True)
class Reliability:
    """For each bin that holds a node: its centre, size, mean confidence and accuracy."""

    centre: Floats
    count: Array
    confidence: Floats
    accuracy: Floats


def _confidence_and_hits(probs: Any, labels: Any) -> tuple[Floats, Bools]:
    probs, labels = checked_pair(probs, labels)
    return probs.max(axis=1), probs.argmax(axis=1) == labels


def _checked_bins(bins: Any) -> int:
    if isinstance(bins, bool) or not isinstance(bins, Integral) or int(bins) < 1:
        raise InputError(f"bins is {bins!r}; pass a whole number of at least 1.")
    return int(bins)


def bin_of(values: Floats, bins: int) -> Ints:
    """Bin m is (m / bins, (m + 1) / bins], and the first also holds 0."""
    return np.searchsorted(np.arange(1, _checked_bins(bins)) / bins, values, side="left")


def _binned_error(bin_ids: Ints, values: Floats, hits: Array) -> float:
    return float(np.abs(np.bincount(bin_ids, weights=values - hits)).sum() / len(values))


def ece(probs: Any, labels: Any, bins: int = 15, weights: Any = None) -> float:
    """Expected calibration error: |confidence − accuracy| in each bin, weighted by its size.

    The bins have equal width and are closed on the right, so a confidence of 1 is in the last.

    >>> round(ece([[0.95, 0.05], [1, 0]], [0, 1], bins=10), 3)
    0.475
    """
    confidence, hits = _confidence_and_hits(probs, labels)
    weights = checked_weights(weights, len(hits))
    scale = 1 if weights is None else weights / weights.mean()
    return _binned_error(bin_of(confidence, bins), scale * confidence, scale * hits)


def equal_mass_ece(probs: Any, labels: Any, bins: int = 15) -> float:
    """ECE over bins of equally many nodes, in order of confidence.

    Nodes of equal confidence share their hits, so the order of the rows makes no difference.
    """
    confidence, hits = _confidence_and_hits(probs, labels)
    _, level, counts = np.unique(confidence, return_inverse=True, return_counts=True)
    gaps = np.repeat(np.bincount(level, weights=confidence - hits) / counts, counts)
    cuts = np.arange(_checked_bins(bins) + 1) * len(gaps) // bins
    return float(np.abs(np.diff(np.append(0, gaps.cumsum())[cuts])).sum() / len(gaps))


def classwise_ece(probs: Any, labels: Any, bins: int = 15) -> float:
    """The mean over classes of the ECE of that class's probability, on all nodes."""
    probs, labels = checked_pair(probs, labels)
    errors = [_binned_error(bin_of(p, bins), p, labels == c) for c, p in enumerate(probs.T)]
    return float(np.mean(errors))


def kde_ece(probs: Any, labels: Any) -> float:
    """ECE with kernel densities in place of bins (Zhang, Kailkhura and Han, 2020).

    The triweight kernel is reflected at 0 and 1. Its standard deviation is that of the right
    nodes' confidence times (2n)^(-1/5); where that is zero or undefined, the result is NaN.
    """
    confidence, hits = _confidence_and_hits(probs, labels)
    if not hits.any() or np.ptp(confidence[hits]) == 0:
        return float("nan")
    bandwidth = float(confidence[hits].std() * (2 * len(hits)) ** -0.2)
    # |c − accuracy(c)| f(c) is |c f(c) − f_right(c)|, where f_right integrates to the accuracy.
    grid = np.linspace(0, 1, _KDE_CELLS + 1)
    everyone, right = (_reflected_density(c, bandwidth) for c in (confidence, confidence[hits]))
    return float(np.trapezoid(np.abs(grid * everyone - right)) / np.trapezoid(everyone))


def _reflected_density(values: Floats, bandwidth: float) -> Floats:
    """Smoothed counts at the grid points of [0, 1]. Reflection is a convolution on a circle."""
    circle = 2 * _KDE_CELLS
    cell, share = np.divmod(np.concatenate([values, 2 - values]) * _KDE_CELLS, 1)
    below = cell.astype(np.int64)
    counts = np.bincount(below % circle, 1 - share, circle)
    counts += np.bincount((below + 1) % circle, share, circle)
    reach = 3 * bandwidth * _KDE_CELLS
    offsets = np.arange(-int(reach), int(reach) + 1)
    kernel = np.bincount(offsets % circle, (1 - (offsets / reach) ** 2) ** 3, circle)
    return np.fft.irfft(np.fft.rfft(counts) * np.fft.rfft(kernel))[: _KDE_CELLS + 1]


def confidence_gap(probs: Any, labels: Any) -> float:
    """Mean confidence minus accuracy: negative for an under-confident predictor."""
    confidence, hits = _confidence_and_hits(probs, labels)
    return float(confidence.mean() - hits.mean())


def ece_floor(probs: Any, bins: int = 15) -> float:
    """The ECE to expect on these nodes if their confidences were perfectly calibrated.

    Each node is then right with probability equal to its confidence. The expectation is exact.
    """
    confidence = checked_probs(probs).max(axis=1).astype(np.float64)
    bin_ids, total = bin_of(confidence, bins), 0.0
    for number in np.unique(bin_ids):
        chances = confidence[bin_ids == number]
        mass = _distribution_of_hits(chances)
        total += mass @ np.abs(np.arange(len(mass)) - chances.sum())
    return float(total / len(confidence))


def _distribution_of_hits(chances: Floats) -> Floats:
    """The Poisson binomial: the coefficients of Π (1 − c + c·x), multiplied pair by pair."""
    padded = np.zeros(1 << (len(chances) - 1).bit_length())
    padded[: len(chances)] = chances
    factors = np.stack([1 - padded, padded], axis=1)
    while len(factors) > 1:
        terms = 2 * factors.shape[1] - 1
        spectra = np.fft.rfft(factors, terms)
        factors = np.fft.irfft(spectra[::2] * spectra[1::2], terms)
    return np.maximum(factors[0, : len(chances) + 1], 0)


def flipped(probs: Any, before: Any) -> float:
    """The share of nodes whose predicted class is not the one that ``before`` predicts."""
    probs, before = checked_probs(probs), checked_probs(before, "before")
    if probs.shape != before.shape:
        raise InputError(
            f"before has shape {list(before.shape)}; pass that of probs, {list(probs.shape)}."
        )
    return float(np.mean(probs.argmax(axis=1) != before.argmax(axis=1)))


def reliability(probs: Any, labels: Any, bins: int = 15, weights: Any = None) -> Reliability:
    """The points of a reliability diagram, in the bins of :func:`ece`."""
    confidence, hits = _confidence_and_hits(probs, labels)
    bin_ids, weights = bin_of(confidence, bins), checked_weights(weights, len(hits))
    count, scale = np.bincount(bin_ids, weights), 1 if weights is None else weights
    used = np.flatnonzero(count)
    means = (np.bincount(bin_ids, scale * each)[used] / count[used] for each in (confidence, hits))
    return Reliability((used + 0.5) / bins, count[used], *means)
