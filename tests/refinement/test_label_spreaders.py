"""``residual_propagation``, ``compatible_propagation`` and ``correct_smooth_all``."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import nodehone
from nodehone.core.errors import InapplicableError
from nodehone.core.graph import Graph
from nodehone.metrics import accuracy, r2, rmse
from nodehone.pipeline.folds import folds_of

from support import PATH_EDGES, toy_arrays

TOY = toy_arrays(nodes=300)
ROLES = {"train_index": TOY.train_index, "val_index": TOY.val_index}
MEAN = Graph.from_edge_index(TOY.edges, 300).neighbor_mean().toarray()


def correlated(weight):
    return np.linalg.solve(np.eye(300) - weight * MEAN, np.random.default_rng(0).normal(size=300))


def test_residuals_on_a_path_by_hand():
    """u₁ = (4 + u₂)/4 and u₂ = u₁/2. The fourth node has no edge."""
    given = {"labels": [5.0, 0, 0, 0], "train_index": [0], "neighbor_weight": 0.5}
    refined = nodehone.refine([1.0, 2, 3, 4], PATH_EDGES, "residual_propagation", **given)
    np.testing.assert_allclose(refined, [5, 2 + 8 / 7, 3 + 4 / 7, 4])


def test_residuals_are_those_of_the_plain_loop_and_out_of_fold():
    truth, guess = correlated(0.9), np.linspace(-1, 1, 300)

    def plain(known):
        spread = np.zeros(300)
        for _ in range(51):
            spread = 0.8 * MEAN @ spread
            spread[known] = (truth - guess)[known]
        return guess + spread

    expected, folds = plain(np.append(*ROLES.values())), folds_of(TOY.val_index)
    for fold in range(5):
        held = TOY.val_index[folds == fold]
        expected[held] = plain(np.append(TOY.train_index, TOY.val_index[folds != fold]))[held]
    given = {"labels": truth, "neighbor_weight": 0.8, **ROLES}
    refined = nodehone.refine(guess, TOY.edges, "residual_propagation", **given)
    np.testing.assert_allclose(refined, expected, atol=1e-9)


@pytest.mark.parametrize("weight", [0.9, -0.9])
def test_the_search_finds_the_sign_and_scores_what_is_returned(weight):
    truth, guess, val = correlated(weight), np.zeros(300), TOY.val_index
    name, train = "residual_propagation", {"train_index": TOY.train_index}
    tuned = nodehone.tune(guess, TOY.edges, truth, val, name, trials=40, **train)
    refined = nodehone.refine(guess, TOY.edges, name, labels=truth, **ROLES, **tuned.params)
    assert tuned.params["neighbor_weight"] * weight > 0.4
    assert tuned.score == pytest.approx(rmse(refined[val], truth[val]))
    assert rmse(refined[TOY.test_index], truth[TOY.test_index]) < 0.8 * truth[TOY.test_index].std()


@pytest.mark.parametrize("score", ["residual", "cqr"])
def test_intervals_are_shorter_after_residual_propagation(score):
    truth, values = correlated(0.95), np.tile([0.0, -1, 1], (300, 1))

    def length(method):
        given = {"edge_index": TOY.edges, "method": method, "trials": 20, **ROLES}
        return np.diff(nodehone.predict_intervals(values, truth, TOY.test_index, **given)).mean()

    assert length(f"residual_propagation+{score}") < 0.8 * length(score)


def test_residual_propagation_asks_for_labels():
    with pytest.raises(InapplicableError, match="none is known"):
        nodehone.refine([1.0, 2, 3], PATH_EDGES, "residual_propagation")


@pytest.mark.parametrize("start", ["prediction", "both", "labels"])
def test_compatible_propagation_sends_the_papers_message_along_each_edge(start):
    known = np.zeros((300, 3))
    known[TOY.train_index, TOY.labels[TOY.train_index]] = 1
    beliefs = np.where(known.any(axis=1, keepdims=True), known, TOY.probs)
    sources, targets = TOY.edges
    compatibility = known[sources].T @ beliefs[targets]
    for _ in range(500):
        compatibility /= compatibility.sum(axis=0)
        compatibility /= compatibility.sum(axis=1, keepdims=True)
    on_edges = (beliefs[sources] @ compatibility) * beliefs[targets]
    first = state = {"prediction": TOY.probs, "both": beliefs, "labels": known}[start]
    for _ in range(3):
        heard = np.zeros((300, 3))
        np.add.at(heard, targets, on_edges * state[sources])
        state = 0.3 * first + 0.7 * heard / np.maximum(heard.sum(axis=1, keepdims=True), 1e-200)
    state = np.where(state.any(axis=1, keepdims=True), state, TOY.probs)

    given = {"labels": TOY.labels, "train_index": TOY.train_index, "start": start}
    refined = nodehone.refine(
        TOY.probs, TOY.edges, "compatible_propagation", neighbor_weight=0.7, steps=3, **given
    )
    np.testing.assert_allclose(refined, state / state.sum(axis=1, keepdims=True), atol=1e-7)


def test_compatible_propagation_gains_where_every_edge_joins_the_classes():
    rng, labels = np.random.default_rng(0), np.arange(300) % 2
    edges = 2 * rng.integers(150, size=(2, 900)) + [[0], [1]]
    risk = 1 / (1 + np.exp(0.5 - labels + rng.normal(size=300)))
    probs, test = np.column_stack([1 - risk, risk]), TOY.test_index
    refined = nodehone.refine(
        probs, edges, "compatible_propagation", labels=labels, trials=40, **ROLES
    )
    assert accuracy(probs[test], labels[test]) < 0.8 < 0.95 < accuracy(refined[test], labels[test])


def test_correct_smooth_all_is_tuned_on_training_labels_and_run_on_all():
    def tuned(name):
        given = {"trials": 20, "train_index": TOY.train_index}
        return nodehone.tune(TOY.probs, TOY.edges, TOY.labels, TOY.val_index, name, **given).params

    params = tuned("correct_smooth")
    assert tuned("correct_smooth_all") == params
    given = {"labels": TOY.labels, **params}
    everything = np.append(*ROLES.values())
    np.testing.assert_allclose(
        nodehone.refine(TOY.probs, TOY.edges, "correct_smooth_all", **ROLES, **given)[
            TOY.test_index
        ],
        nodehone.refine(TOY.probs, TOY.edges, "correct_smooth", train_index=everything, **given)[
            TOY.test_index
        ],
    )


def test_residual_propagation_explains_the_county_election(real_graph):
    data = real_graph("county_election")
    x, y = data.features, data.labels
    train, val, test = np.split(np.random.default_rng(0).permutation(len(y)), [646, 1292])
    before = LinearRegression().fit(x[train], y[train]).predict(x)
    known = {"labels": y, "train_index": train, "val_index": val, "trials": 20}
    after = nodehone.refine(before, data.graph.edge_index, "residual_propagation", **known)
    assert r2(before[test], y[test]) < 0.42 < 0.617 < r2(after[test], y[test])
