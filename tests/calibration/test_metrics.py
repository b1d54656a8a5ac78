import itertools
import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import nodehone
from nodehone import metrics
from nodehone.core.errors import InputError

PROBS = np.array([[0.9, 0.1], [0.8, 0.2], [0.4, 0.6], [0.3, 0.7]])
LABELS = [0, 1, 1, 1]


def binary(confidence):
    return np.stack([confidence, 1 - np.asarray(confidence)], axis=1)


def drawn(seed, nodes=200, classes=4):
    rng = np.random.default_rng(seed)
    probs = rng.dirichlet(np.full(classes, 0.4), nodes)
    return probs, np.where(rng.random(nodes) < 0.7, probs.argmax(axis=1), 0)


def test_values_worked_by_hand():
    assert metrics.ece(PROBS, LABELS, bins=4) == pytest.approx(0.35)
    assert metrics.ece(PROBS, LABELS, bins=1) == pytest.approx(0)
    assert metrics.classwise_ece(PROBS, LABELS, bins=4) == pytest.approx(0.35)
    assert metrics.nll(PROBS, LABELS) == pytest.approx(0.645575, abs=1e-6)
    assert metrics.brier(PROBS, LABELS) == pytest.approx(0.45)
    assert metrics.confidence_gap(PROBS, [0, 0, 1, 1]) == pytest.approx(-0.25)
    assert metrics.flipped(PROBS, PROBS[[0, 2, 2, 3]]) == 0.25
    # Three bins hold (.6), (.7) and (.8, .9), of which .8 is wrong.
    assert metrics.equal_mass_ece(PROBS, LABELS, bins=3) == pytest.approx((0.4 + 0.3 + 0.7) / 4)


def test_bins_are_closed_on_the_right():
    assert metrics.ece(binary([0.75, 0.875]), [0, 1], bins=4) == pytest.approx(0.5625)
    assert metrics.ece(binary([0.95, 1]), [0, 1], bins=10) == pytest.approx(0.475)
    # 0.56 × 25 is above 14 in floating point.
    assert metrics.reliability(binary([0.56]), [0], bins=25).centre == pytest.approx(0.54)


def test_uniform_predictions():
    probs, labels = np.full((6, 3), 1 / 3), [0, 1, 2] * 2
    assert metrics.nll(probs, labels) == pytest.approx(math.log(3))
    assert metrics.brier(probs, labels) == pytest.approx(2 / 3)
    assert metrics.ece(probs, labels) == pytest.approx(0)
    assert metrics.equal_mass_ece(probs, labels) == pytest.approx(0)


@given(st.integers(0, 1000), st.integers(1, 300))
def test_ece_is_at_least_the_gap_and_ignores_the_order_of_rows(seed, bins):
    probs, labels = drawn(seed)
    probs = (probs.round(1) + 0.01) / (probs.round(1) + 0.01).sum(axis=1, keepdims=True)  # ties
    gap = abs(metrics.confidence_gap(probs, labels))
    for score in (metrics.ece, metrics.equal_mass_ece):
        assert score(probs, labels, bins) >= gap - 1e-12
        assert score(probs, labels, 1) == pytest.approx(gap)
        assert score(probs[::-1], labels[::-1], bins) == pytest.approx(score(probs, labels, bins))


def test_the_reliability_diagram_adds_up_to_the_ece():
    probs, labels = drawn(0)
    bins = metrics.reliability(probs, labels, 20)
    total = bins.count @ np.abs(bins.confidence - bins.accuracy) / len(labels)
    assert total == pytest.approx(metrics.ece(probs, labels, 20))


def test_kde_ece_equals_its_definition_summed_node_by_node():
    probs, labels = drawn(1)
    confidence, hits = probs.max(axis=1), probs.argmax(axis=1) == labels
    reach = 3 * confidence[hits].std() * (2 * len(hits)) ** -0.2
    grid = np.linspace(0, 1, 2001)

    def density(values):
        offsets = grid[:, None] - np.concatenate([values, -values, 2 - values])
        return (np.maximum(1 - (offsets / reach) ** 2, 0) ** 3).sum(axis=1) / len(values)

    everyone = density(confidence)
    accuracy = np.minimum(1, hits.mean() * density(confidence[hits]) / np.maximum(everyone, 1e-300))
    expected = np.trapezoid(np.abs(grid - accuracy) * everyone) / np.trapezoid(everyone)
    assert metrics.kde_ece(probs, labels) == pytest.approx(expected, rel=1e-4)


def test_kde_ece_is_undefined_without_a_bandwidth():
    assert math.isnan(metrics.kde_ece(np.eye(2), [0, 1]))
    assert math.isnan(metrics.kde_ece(PROBS, [1, 1, 0, 0]))


def test_the_floor_is_the_mean_ece_over_every_outcome():
    confidence = np.array([0.55, 0.6, 0.7, 0.72, 0.74, 0.9, 1.0])
    expected = sum(
        np.where(wrong, 1 - confidence, confidence).prod()
        * metrics.ece(binary(confidence), wrong, 4)
        for wrong in itertools.product([0, 1], repeat=len(confidence))
    )
    assert metrics.ece_floor(binary(confidence), 4) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("nodes", "bins", "floor"), [(1000, 20, 0.031), (1000, 15, 0.027), (2300, 15, 0.018)]
)
def test_the_floor_at_the_size_of_the_public_test_sets(nodes, bins, floor):
    confidence = 0.3 + 0.7 * np.random.default_rng(0).beta(1.5, 0.52, nodes)
    probs = np.column_stack([confidence, *[(1 - confidence) / 3] * 3])
    assert metrics.ece_floor(probs, bins) == pytest.approx(floor, abs=0.002)


def test_takes_tensors():
    probs = torch.tensor(PROBS, dtype=torch.float32, requires_grad=True)
    assert nodehone.metrics.ece(probs, torch.tensor(LABELS), bins=4) == pytest.approx(0.35)


@pytest.mark.parametrize("bins", [0, -1, 2.5, True, "15"])
def test_refuses_bins_that_are_no_count(bins):
    for score in (metrics.ece, metrics.equal_mass_ece, metrics.classwise_ece):
        with pytest.raises(InputError, match="bins is"):
            score(PROBS, LABELS, bins)


def test_refuses_logits_and_unequal_shapes():
    with pytest.raises(InputError, match="softmax"):
        metrics.ece(np.log(PROBS), LABELS)
    with pytest.raises(InputError, match="before has shape"):
        metrics.flipped(PROBS, PROBS[:2])
