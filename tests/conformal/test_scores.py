"""Scores by hand, and the sizes of the sets that they give."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from nodehone.conformal import chains
from nodehone.conformal.aps import aps, aps_and_ranks
from nodehone.conformal.cqr import cqr
from nodehone.conformal.daps import daps
from nodehone.conformal.quantile import Thresholds
from nodehone.conformal.raps import raps
from nodehone.conformal.residual import residual
from nodehone.conformal.scores import ClassScores
from nodehone.conformal.snaps import nearest_by_cosine, snaps
from nodehone.conformal.tps import tps
from nodehone.core.chain import Step
from nodehone.core.graph import Graph
from nodehone.core.method import METHODS
from nodehone.core.roles import Labels
from nodehone.pipeline.search import Budget
from nodehone.pipeline.steps import fit_step

from support import PATH_EDGES, toy_inputs

PROBS = np.array([[0.3, 0.6, 0.1]])


def test_class_scores_by_hand():
    np.testing.assert_allclose(tps(PROBS), [[0.7, 0.4, 0.9]])
    np.testing.assert_allclose(aps(PROBS, 0, randomized=False), [[0.9, 0.6, 1]])
    np.testing.assert_allclose(aps_and_ranks(PROBS, np.array([0.5]))[0], [[0.75, 0.3, 0.95]])
    np.testing.assert_allclose(raps(PROBS, 3, penalty=0.1) - aps(PROBS, 3), [[0.1, 0, 0.2]])


def test_equal_probabilities_are_ranked_by_class():
    np.testing.assert_allclose(aps(np.full((1, 4), 0.25), 0, randomized=False) * 4, [[1, 2, 3, 4]])


# Without randomisation, the likelier of two classes scores its own probability.
LIKELY = np.array([[0.6, 0.4], [0.9, 0.1], [0.7, 0.3], [0.8, 0.2]])
PATH_AND_ONE = Graph.from_edge_index(PATH_EDGES, 4)


def test_daps_by_hand_and_an_isolated_node_keeps_its_score():
    scores = daps(LIKELY, PATH_AND_ONE, 0, randomized=False)
    np.testing.assert_allclose(scores[:, 0], [0.75, 0.775, 0.8, 0.8])


def test_snaps_by_hand():
    features = np.array([[1.0, 0], [0, 1], [0.1, 1], [2, 0.1]])  # 0 is like 3, and 1 like 2
    scores = snaps(LIKELY, PATH_AND_ONE, features, 0, similar_nodes=1, randomized=False)
    np.testing.assert_allclose(3 * scores[:, 0], [2.3, 2.25, 2.5, 2.2])


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_nearest_by_cosine_matches_all_pairs(storage):
    features = np.random.default_rng(0).normal(size=(40, 5))
    cosines = 1 - cdist(features, features, "cosine") - 9 * np.eye(40)
    expected = cosines * (cosines >= np.sort(cosines, axis=1)[:, [-4]])
    np.testing.assert_allclose(nearest_by_cosine(storage(features), 4).toarray(), expected)


@pytest.mark.parametrize(("method", "option"), [(raps, "penalty"), (daps, "neighbor_weight")])
def test_what_a_score_keeps_between_trials_changes_no_result(method, option):
    inputs = chains.for_scoring(toy_inputs()[0], 0.1)
    for seed, strength, randomized in product((0, 1), (0.1, 0.6), (True, False)):
        seeded, options = (
            inputs.with_values(seed=seed),
            {option: strength, "randomized": randomized},
        )
        fresh = chains.for_scoring(seeded, 0.1).call(method, options)
        np.testing.assert_array_equal(seeded.call(method, options), fresh)
    assert inputs["memo"]


@pytest.mark.parametrize("name", ["raps", "daps", "snaps"])
def test_the_first_trial_is_aps_and_tuning_shrinks_the_validation_sets(name):
    inputs = chains.for_scoring(toy_inputs(nodes=300)[0], 0.1)
    method = METHODS.get(name)
    np.testing.assert_array_equal(inputs.call(method.function, method.neutral), inputs.call(aps))
    objective = chains.small_sets(0.1)
    fitted = fit_step(Step(method), inputs, Budget(trials=15), objective)
    assert fitted.score < fitted.trials[0].value


def test_regression_scores_and_intervals_by_hand():
    values, node = np.array([[2.5, 1, 3]]), np.array([0, 0])
    np.testing.assert_allclose(residual(values).of(node, np.array([3.5, 2])), [1, 0.5])
    band = cqr(values)
    np.testing.assert_allclose(band.of(node, np.array([3.5, 2])), [0.5, -1])
    thresholds = Thresholds(np.array([0.5, -1.5]), np.ones(2, bool), np.ones(2))
    np.testing.assert_allclose(band.regions(node, thresholds), [[0.5, 3.5], [2.5, 1.5]])
    np.testing.assert_allclose(band.sizes(node, thresholds), [3, 0])


@given(st.integers(0, 10**6), st.sampled_from([1, 8]), st.sampled_from([4, 300]))
def test_sizes_count_the_sets(seed, columns, classes):
    rng = np.random.default_rng(seed)
    scores, nodes = (
        ClassScores(rng.integers(5, size=(20, classes)) / 1),
        rng.integers(20, size=(3, 8)),
    )
    values = rng.choice([-np.inf, 1, 2, 3, np.inf], size=(3, columns))
    thresholds = Thresholds(values, rng.random((3, columns)) < 0.5, values)
    expected = scores.regions(nodes, thresholds).sum(axis=-1)
    np.testing.assert_array_equal(scores.sizes(nodes, thresholds), expected)


def test_cfgnn_shrinks_sets_by_using_the_graph():
    inputs, test = toy_inputs(nodes=600)
    inputs, method = chains.for_scoring(inputs, 0.1), METHODS.get("cfgnn")
    params = fit_step(Step(method, {"epochs": 60, "warm_up": 30}), inputs, Budget()).params
    corrected = chains.mean_size(chains.scores_of(method, inputs, params), test, 0.1)
    assert corrected < chains.mean_size(ClassScores(inputs.call(tps)), test, 0.1)


def test_cfgnn_intervals_follow_the_units_of_the_labels():
    inputs, _ = toy_inputs()
    rng, method = np.random.default_rng(0), METHODS.get("cfgnn")
    labels = rng.normal(size=120)
    values = labels[:, None] + rng.normal(size=(120, 1)) + [0, -2, 2]

    def lower_ends(scale):
        roles = {
            r: Labels(inputs[r].index, scale * labels[inputs[r].index]) for r in ("train", "val")
        }
        given = inputs.without("probs", reason="").with_values(values=scale * values, **roles)
        given = chains.for_scoring(given, 0.1)
        params = fit_step(Step(method, {"epochs": 8, "warm_up": 4}), given, Budget()).params
        return chains.scores_of(method, given, params).low

    np.testing.assert_allclose(lower_ends(1024.0), 1024 * lower_ends(1.0), rtol=1e-6)
