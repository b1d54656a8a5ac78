"""The weighted quantile: values worked by hand, and its definition as an oracle."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nodehone.conformal.procedure import Calibration, NodeWeighted
from nodehone.conformal.quantile import (
    CalibrationSizeWarning,
    conformal_rank,
    nodes_needed,
    split_threshold,
    weighted_quantile,
)
from nodehone.core.errors import InputError

SCORES, WEIGHTS = np.array([1.0, 2, 3, 4]), np.array([4.0, 3, 1, 1])


@pytest.mark.parametrize(
    ("count", "miscoverage", "rank"), [(19, 0.1, 18), (9, 0.1, 9), (149, 0.18, 123), (9, 0.7, 3)]
)
def test_split_threshold_is_the_right_order_statistic(count, miscoverage, rank):
    assert conformal_rank(count, miscoverage) == rank
    assert split_threshold(np.arange(count, 0, -1), miscoverage) == rank


def test_too_few_nodes_give_no_threshold_and_say_how_many_are_needed():
    with pytest.warns(CalibrationSizeWarning, match="at least 9 calibration nodes.* are 8"):
        assert split_threshold(np.arange(8), 0.1) == math.inf
    assert [nodes_needed(a) for a in (0.1, 0.05, 0.3, 1 / 3)] == [9, 19, 3, 2]


@pytest.mark.parametrize(("miscoverage", "threshold"), [(0.25, 3), (0.1, 4), (0.05, math.inf)])
def test_weighted_by_hand(miscoverage, threshold):
    assert weighted_quantile(SCORES, WEIGHTS, 1, miscoverage).value == threshold


def test_smoothed_by_hand():
    # The candidate 3.5 has the p-value (1 + U)/10.
    found = weighted_quantile(SCORES, WEIGHTS, 1, 0.15, np.array([0.49, 0.51]))
    assert found.keep(np.array([3.5, 3.5])).tolist() == [False, True]


@pytest.mark.parametrize("miscoverage", ["0.01", "0.05", "0.1", "0.18", "0.7"])
@pytest.mark.parametrize("weight", [1, 0.1, 1 / 3])
def test_equal_weights_are_split_conformal_for_every_size(miscoverage, weight):
    for count in range(1, 201):
        rank = math.ceil((count + 1) * (1 - Fraction(miscoverage)))
        scores, weights = np.arange(1.0, count + 1), np.full(count, weight)
        found = weighted_quantile(scores, weights, weight, float(miscoverage))
        assert found.value == (rank if rank <= count else math.inf)
        assert found.ess == pytest.approx(count + 1)


@given(st.integers(0, 10**6), st.booleans())
def test_thresholds_keep_what_the_p_value_keeps(seed, shared):
    rng = np.random.default_rng(seed)
    scores = np.sort(rng.integers(5, size=(40, 7)), axis=1).astype(float)
    weights = rng.random((40, 7)) ** 3 * (rng.random((40, 7)) < 0.8)
    if shared:
        scores, weights = scores[0], weights[0]
    own, draws, miscoverage = rng.random(40) ** 2, rng.random(40), rng.uniform(0.02, 0.98)
    found = weighted_quantile(scores, weights, own, miscoverage, draws)
    for candidate in np.arange(-0.5, 5, 0.5):
        above, tied = (
            (weights * m).sum(axis=-1) for m in (scores > candidate, scores == candidate)
        )
        p_values = (above + draws * (own + tied)) / (weights.sum(axis=-1) + own)
        np.testing.assert_array_equal(found.keep(np.full(40, candidate)), p_values > miscoverage)


def thresholds(nodes, weights, miscoverage):
    scores = np.random.default_rng(0).integers(12, size=100).astype(float)
    procedure = NodeWeighted(weights, weights, smoothed=True)
    calibration, test = Calibration.sorted(nodes, scores[nodes]), np.arange(60, 100)[None]
    return procedure.thresholds(calibration, test, miscoverage, np.random.default_rng(1)).limit


def test_scaling_the_weights_or_reordering_the_nodes_changes_nothing():
    rng = np.random.default_rng(2)
    weights = rng.random(100)
    moved = thresholds(rng.permutation(60), 1e-7 * weights, 0.2)
    np.testing.assert_array_equal(moved, thresholds(np.arange(60), weights, 0.2))


def test_sets_grow_as_the_miscoverage_falls():
    weights = np.random.default_rng(2).random(100)
    limits = np.array([thresholds(np.arange(60), weights, a) for a in (0.9, 0.5, 0.2, 0.02)])
    assert (limits[1:] >= limits[:-1]).all()
    assert (limits[-1] > limits[0]).all()


@pytest.mark.parametrize(
    ("scores", "weights", "miscoverage", "message"),
    [
        ([1, np.nan], [1, 1], 0.1, "NaN"),
        ([2, 1], [1, 1], 0.1, "not ascending"),
        ([1, 2], [1, -0.5], 0.1, "not negative"),
        ([1, 2], [1, np.nan], 0.1, "finite"),
        ([1, 2], [1, 1], 1.0, "between 0 and 1"),
    ],
)
def test_refuses(scores, weights, miscoverage, message):
    with pytest.raises(InputError, match=message):
        weighted_quantile(np.array(scores, float), np.array(weights, float), 1, miscoverage)
