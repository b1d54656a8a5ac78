"""Sets that cover each class, and deciding nodes at a bounded error."""

import doctest
from importlib import import_module

import numpy as np
import pytest

import nodehone
from nodehone.conformal.classwise import classwise
from nodehone.conformal.decide import least_confidence
from nodehone.conformal.procedure import Calibration
from nodehone.core.errors import InputError


def risks(count, seed):
    """Calibrated probabilities of a class that a tenth of the nodes have, and the labels."""
    rng = np.random.default_rng(seed)
    risk = rng.beta(0.5, 4.5, count)
    return np.stack([1 - risk, risk], axis=1), (rng.random(count) < risk).astype(int)


def test_a_class_gets_its_own_threshold_or_none():
    scores, labels = np.r_[1.0:20, 1:9], np.repeat([0, 1], [19, 8])
    calibration = Calibration.sorted(np.arange(27), scores, labels)
    found = classwise(np.ones((1, 2))).thresholds(calibration, np.zeros((1, 1), int), 0.1, None)
    assert found.value.tolist() == [[[18, np.inf]]]


@pytest.mark.parametrize("smoothed", [False, True])
def test_the_rare_class_is_covered_too(smoothed):
    def rare_coverage(method, seed):
        probs, labels = risks(1500, seed)
        sets = nodehone.predict_sets(probs, labels, np.arange(500), method, smoothed=smoothed)
        return sets[500:][labels[500:] == 1, 1].mean()

    assert np.mean([rare_coverage("tps", seed) for seed in range(5)]) < 0.5
    covered = [rare_coverage("tps+classwise", seed) for seed in range(60)]
    assert np.mean(covered) == pytest.approx(0.905, abs=0.025)


@pytest.mark.parametrize(("level", "least"), [(0.1, np.inf), (0.15, 0.5), (0.2, 0.25)])
def test_decisions_match_values_worked_by_hand(level, least):
    candidates = np.array([0.95, 0.85, 0.5, 0.25])
    assert least_confidence(np.array([0.3, 0.2]), 9, candidates, level) == least


def test_the_errors_among_decided_nodes_average_the_bound():
    errors, test = [], np.arange(500, 1500)
    for seed in range(200):
        probs, labels = risks(1500, seed)
        decided = nodehone.decide(probs, labels, np.arange(500), test)
        errors.append((probs.argmax(axis=1) != labels)[test][decided].sum() / max(decided.sum(), 1))
    assert 0.04 < np.mean(errors) < 0.053
    sets = nodehone.predict_sets(probs, labels, np.arange(500), "decide", test_index=test)
    np.testing.assert_array_equal(sets.sum(axis=1) == 1, decided)


def test_the_example_and_bad_input():
    assert doctest.testmod(import_module("nodehone.api.decide")) == (0, 2)
    probs, labels = risks(9, 0)
    with pytest.raises(InputError, match="Node 2 is in calibration_index and test_index"):
        nodehone.decide(probs, labels, [1, 2], [2, 3])
    with pytest.raises(InputError, match="max_error is 5"):
        nodehone.decide(probs, labels, [1, 2], [3], max_error=5)
