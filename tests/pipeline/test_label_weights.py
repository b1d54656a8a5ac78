"""A label of weight k counts as k copies of it: in metrics, fits, thresholds and decisions."""

import numpy as np
import pytest

from nodehone import metrics
from nodehone.conformal.classwise import classwise
from nodehone.conformal.decide import least_confidence
from nodehone.conformal.procedure import Calibration
from nodehone.conformal.split import split
from nodehone.core.chain import Step
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.inputs import Inputs
from nodehone.core.method import METHODS
from nodehone.core.probability import softmax
from nodehone.core.roles import Labels
from nodehone.pipeline.folds import folds_for
from nodehone.pipeline.inputs import with_roles
from nodehone.pipeline.objectives import OBJECTIVES
from nodehone.pipeline.pipeline import Pipeline
from nodehone.pipeline.search import Budget
from nodehone.stats import nodes
from nodehone.stats.influence import terms

from support import toy_arrays

RNG = np.random.default_rng(0)
LABELS, COPIES = (RNG.random(900) < 0.3).astype(int), RNG.integers(1, 6, 900)
FIRST = softmax((RNG.standard_normal((900, 2)) + np.eye(2)[LABELS]).round(1))
SECOND = softmax(np.log(FIRST) + 0.7 * RNG.standard_normal((900, 2)))


@pytest.mark.parametrize("name", [*OBJECTIVES, "r2", "ece"])
def test_a_weighted_metric_is_that_of_repeated_rows(name):
    metric, copied = getattr(metrics, name), np.repeat(np.arange(900), COPIES)
    expected = metric(FIRST[copied], LABELS[copied])
    assert metric(FIRST, LABELS, weights=COPIES / 7) == pytest.approx(expected)
    if name in OBJECTIVES:
        assert terms(name, FIRST, LABELS, COPIES / 7).summands.mean() == pytest.approx(expected)
    with pytest.raises(InputError, match="weights must be finite"):
        metric(FIRST, LABELS, weights=-COPIES)


@pytest.mark.parametrize("name", OBJECTIVES)
def test_a_weighted_interval_is_as_wide_as_the_bootstraps(name):
    weights, score = COPIES**2.0, OBJECTIVES[name].of_rows
    _, low, high = nodes.difference(name, FIRST, SECOND, LABELS, weights)
    draws = np.random.default_rng(1).integers(900, size=(200, 900))
    changes = [
        score(FIRST[d], LABELS[d], weights[d]) - score(SECOND[d], LABELS[d], weights[d])
        for d in draws
    ]
    assert (high - low) / 3.92 == pytest.approx(np.std(changes), rel=0.2)


def test_copies_in_one_group_narrow_no_interval():
    copied = np.repeat(np.arange(900), 4)
    given = FIRST[copied], SECOND[copied], LABELS[copied]
    expected = nodes.difference("nll", FIRST, SECOND, LABELS)
    assert nodes.difference("nll", *given, groups=copied) == pytest.approx(expected)
    assert Labels(copied, LABELS[copied], group=copied).effective_size == 900


@pytest.mark.parametrize(
    "name", ["temperature", "vector", "ensemble_temperature", "ppr_prob", "pts"]
)
def test_a_fit_on_weighted_labels_is_the_fit_on_their_copies(name):
    toy = toy_arrays(nodes=300)
    val = Labels(toy.val_index, toy.labels[toy.val_index])
    copies = np.where(toy.probs[val.index].argmax(axis=1) == val.values, 40, 1)
    given = (
        Inputs()
        .with_probs(toy.probs)
        .with_values(graph=Graph.from_edge_index(toy.edges, 300), seed=0)
    )

    def fitted(labels):
        inputs = with_roles(given, None, labels)
        pipeline = Pipeline().extend((Step(METHODS.get(name)),), inputs, Budget(30, "sweep"))
        return pipeline.apply(inputs).prediction

    weighted = fitted(Labels(val.index, val.values, copies.astype(float)))
    np.testing.assert_allclose(weighted, fitted(val[np.repeat(range(len(val)), copies)]), atol=1e-4)
    assert np.abs(weighted - fitted(val)).max() > 1e-3


def test_weighted_thresholds_worked_by_hand():
    """The weights sum to 30 and their squares to 110, so a test node weighs 11/3."""
    scores, weights = np.arange(1.0, 15), np.repeat([5.0, 1], [4, 10])
    ids = np.arange(14)

    def threshold(procedure, *of_labels):
        calibration = Calibration.sorted(ids, scores, np.zeros(14, int), *of_labels)
        return procedure.thresholds(calibration, ids[None, :1], 0.2, RNG).value.flat[0]

    for procedure in (split(), classwise(FIRST)):
        assert threshold(procedure) == 12
        assert threshold(procedure, weights) == 11  # 0.8 × 33.7 = 26.9, reached at 20 + 7
        assert threshold(procedure, None, ids // 2) == 13  # 0.8 × (14 + 2) = 12.8


def test_weighted_decisions_worked_by_hand():
    """The candidates have p = 0.1, 0.1, 0.1 and, as the mistake weighs 3, 0.4."""
    mistakes, candidates = np.array([0.3]), np.array([0.95, 0.85, 0.5, 0.25])
    assert least_confidence(mistakes, 9, candidates, 0.2) == 0.25
    assert least_confidence(mistakes, 9, candidates, 0.2, np.array([3.0])) == 0.5
    candidates[:2] = -np.inf
    assert least_confidence(mistakes, 9, candidates, 0.2) == np.inf


def test_no_group_is_on_both_sides_of_a_fold():
    groups = RNG.zipf(1.5, 900) % 200
    folds = folds_for(Labels(np.arange(900), LABELS, group=groups))
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert set(folds) == set(range(5))
