"""What prediction sets and intervals are measured by, and the law that coverage follows."""

import math

import numpy as np

from nodehone.core.types import Floats
from nodehone.metrics.catalog import describe_metric

# More coverage is not better, so coverage is checked and never ranked.
for _name, _title in {
    "coverage": "Coverage",
    "final_coverage": "Final coverage",
    "expected_coverage": "Expected coverage",
    "coverage_error": "Standard error of the coverage",
    "empty_share": "Empty",
    "trivial_share": "Trivial",
    "declined_share": "Declined",
    "decided_error": "Errors among the decided",
    "tied_share": "Tied at the threshold",
}.items():
    describe_metric(_name, _title, better=None, is_rate=True)
describe_metric("coverage_deviation", "Worst deviation", better="lower", is_rate=True)
describe_metric("decided_share", "Decided", better="higher", is_rate=True)
describe_metric("worst_class_coverage", "Worst by class", better="higher", is_rate=True)
describe_metric("set_size", "Set size", better="lower")
describe_metric("singleton_hit", "Singleton hits", better="higher", is_rate=True)
describe_metric("interval_length", "Median length", better="lower")
describe_metric("relative_length", "Median length / sd", better="lower")
# Leaving out the infinite intervals favours the methods that have many.
describe_metric("finite_length", "Mean finite length", better=None)
describe_metric("relative_finite_length", "Mean finite length / sd", better=None)
describe_metric("ess", "Effective sample size", better=None)
describe_metric("calibration_size", "Calibration nodes", better=None)
describe_metric("test_size", "Test nodes", better=None)


def coverage_sd(mean: float, calibration_size: int, test_size: int) -> float:
    """The standard deviation of one split's coverage under split conformal prediction.

    With distinct scores the number covered is BetaBinomial(m, k, n + 1 − k), of mean m·k/(n + 1).
    """
    n, m = calibration_size, test_size
    return math.sqrt(mean * (1 - mean) * (n + m + 1) / (m * (n + 2)))


def coverage_error(coverages: Floats, lawful_sd: float) -> float:
    """The standard error of the mean of independent splits' ``coverages``.

    A few splits can agree by chance, so their spread counts only where it exceeds the law's.
    """
    measured = float(np.std(coverages, ddof=1)) if len(coverages) > 1 else 0.0
    return max(measured, lawful_sd) / math.sqrt(len(coverages))
