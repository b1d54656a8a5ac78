"""Each objective as a mean over nodes, against the metric itself and against resampling."""

import numpy as np
import pytest

from nodehone.core.probability import softmax
from nodehone.pipeline.objectives import OBJECTIVES
from nodehone.stats import nodes
from nodehone.stats.influence import terms


def rivals(name, count=1500):
    rng, classes = np.random.default_rng(0), 2 if name in ("roc_auc", "average_precision") else 3
    labels = rng.choice(classes, count, p=[0.75, 0.25] if classes == 2 else [0.6, 0.3, 0.1])
    first = rng.standard_normal((count, classes)) + np.eye(classes)[labels]
    second = first + 0.7 * rng.standard_normal(first.shape)
    if name == "rmse":
        return first[:, :1], second[:, :1], rng.standard_normal(count)
    return softmax(first.round(1)), softmax(second), labels


@pytest.mark.parametrize("name", OBJECTIVES)
def test_a_paired_interval_is_as_wide_as_the_bootstraps(name):
    (first, second, labels), score = rivals(name), OBJECTIVES[name].of_rows
    assert terms(name, first, labels).summands.mean() == pytest.approx(score(first, labels))
    value, low, high = nodes.difference(name, first, second, labels)
    assert value == pytest.approx(score(first, labels) - score(second, labels))
    draws = np.random.default_rng(1).integers(len(labels), size=(200, len(labels)))
    changes = [score(first[d], labels[d]) - score(second[d], labels[d]) for d in draws]
    assert (high - low) / 3.92 == pytest.approx(np.std(changes), rel=0.2)


def test_the_interval_of_a_loss_stays_above_0():
    probs = np.tile([1 - 1e-9, 1e-9], (20, 1))
    value, low, high = nodes.estimate("nll", probs, np.array([0] * 19 + [1]))
    assert 0 == low < value < high
