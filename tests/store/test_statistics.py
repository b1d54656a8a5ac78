import doctest
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nodehone.core.errors import InputError
from nodehone.stats import replicates
from nodehone.stats.replicates import (
    corrected_interval,
    critical_difference,
    friedman_p_value,
    holm,
)


def test_interval_by_hand():
    # s = 0.01, so the error is 0.01·√(1/3 + 1/4); with 2 degrees of freedom p = 1 − t/√(2 + t²).
    error = 0.01 * math.sqrt(7 / 12)
    t = 0.02 / error
    expected = (0.02, 0.02 - 4.302653 * error, 0.02 + 4.302653 * error, 1 - t / math.sqrt(2 + t**2))
    assert corrected_interval([0.01, 0.02, 0.03], 20, 80) == pytest.approx(expected, abs=1e-7)
    assert doctest.testmod(replicates).failed == 0


def test_without_overlap_it_is_the_paired_t_test():
    values = np.random.default_rng(0).normal(0.3, 1, 12)
    oracle = stats.ttest_1samp(values, 0)
    ours = corrected_interval(values, 0, 1, confidence=0.9)
    assert ours[1:] == pytest.approx((*oracle.confidence_interval(0.9), oracle.pvalue))


@pytest.mark.parametrize(
    ("differences", "expected"),
    [
        ([0.1], (0.1, math.nan, math.nan, math.nan)),
        ([0, 0, 0], (0, 0, 0, 1)),
        ([0.3 - 0.2, 0.1, 0.1], (0.1, math.nan, math.nan, 0.25)),
    ],
)
def test_differences_without_spread(differences, expected):
    assert corrected_interval(differences, 1, 4) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (([], 1, 4), "differences"),
        (([0.1, math.nan], 1, 4), "differences"),
        (([0.1, 0.2], 1, 0), "train_size"),
        (([0.1, 0.2], 1, 4, 95), "confidence"),
    ],
)
def test_bad_input_is_named(arguments, named):
    with pytest.raises(InputError, match=named):
        corrected_interval(*arguments)


def test_holm_by_hand():
    adjusted = holm([0.04, math.nan, 0.01, 0.03, 0.6])
    assert adjusted == pytest.approx([0.09, math.nan, 0.04, 0.09, 0.6], nan_ok=True)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_lies_between_no_adjustment_and_bonferroni(p_values):
    raw, adjusted = np.array(p_values), holm(p_values)
    assert (raw <= adjusted).all()
    assert (adjusted <= np.minimum(1, raw * len(raw))).all()


@pytest.mark.parametrize(("methods", "q"), [(2, 1.960), (4, 2.569), (10, 3.164)])
def test_critical_difference_matches_the_table_of_nemenyis_test(methods, q):
    expected = q * math.sqrt(methods * (methods + 1) / (6 * 14))
    assert critical_difference(methods, 14) == pytest.approx(expected, rel=1e-3)


def test_friedman_agrees_with_scipy_when_there_are_ties():
    scores = np.random.default_rng(1).integers(0, 4, (9, 4)) + np.arange(4) // 2
    expected = stats.friedmanchisquare(*scores.T).pvalue
    assert friedman_p_value(stats.rankdata(scores, axis=1)) == pytest.approx(expected)
    assert friedman_p_value([[1.5, 1.5], [1.5, 1.5]]) == 1
