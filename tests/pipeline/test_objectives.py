"""Tuning for any objective, and the metrics that they are."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

import nodehone
from nodehone.core.chain import Step
from nodehone.core.errors import InputError
from nodehone.core.method import METHODS, refiner
from nodehone.core.space import Float
from nodehone.kernels.placement import DeviceGraph
from nodehone.pipeline.objectives import OBJECTIVES
from nodehone.pipeline.search import Budget
from nodehone.pipeline.steps import apply_method, fit_step

from support import (
    TINY_GRAPH,
    fast_refiners,
    planned,
    query,
    run_study,
    tiny_experiment,
    toy_arrays,
    toy_inputs,
)

COMPILED = fast_refiners()


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@given(st.integers(0, 10**6))
def test_the_metrics_equal_scikit_learns_even_with_ties_and_absent_classes(seed):
    rng = np.random.default_rng(seed)
    probs, labels = rng.dirichlet(np.ones(6), 30), rng.integers(4, size=30)
    predicted = probs.argmax(axis=1)
    risk, truth = rng.integers(5, size=30) / 4, np.append([0, 1], rng.integers(2, size=28))
    binary, values = np.column_stack([1 - risk, risk]), rng.normal(size=30)
    ours = nodehone.metrics
    for found, expected in [
        (
            ours.balanced_accuracy(probs, labels),
            reference.balanced_accuracy_score(labels, predicted),
        ),
        (ours.macro_f1(probs, labels), reference.f1_score(labels, predicted, average="macro")),
        (ours.roc_auc(binary, truth), reference.roc_auc_score(truth, risk)),
        (ours.average_precision(binary, truth), reference.average_precision_score(truth, risk)),
        (ours.rmse(values, labels), reference.root_mean_squared_error(labels, values)),
        (ours.r2(values, labels), reference.r2_score(labels, values)),
    ]:
        assert found == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("in_torch", [False, True], ids=["compiled", "the GPU's code"])
@pytest.mark.parametrize("objective", [name for name in OBJECTIVES if name != "rmse"])
@pytest.mark.parametrize("name", COMPILED)
def test_a_fast_search_scores_a_trial_as_its_output_does(name, objective, in_torch):
    inputs, _ = toy_inputs(nodes=300, classes=2)
    method, goal, graph = METHODS.get(name), OBJECTIVES[objective], inputs["graph"]
    there = inputs.with_values(graph=DeviceGraph(graph.indptr, graph.indices, "cpu"))
    # Stronger sharpening saturates, and then rounding decides the ranks.
    mild = {key: v for key, v in {"sharpen": 0.5, "coupling": 3.0}.items() if key in method.space}
    trials = fit_step(Step(method, mild), there if in_torch else inputs, Budget(6), goal).trials
    exact = [goal.score(apply_method(method, inputs, t.params), inputs["val"]) for t in trials]
    assert np.ptp([*exact, goal.score(inputs["probs"], inputs["val"])]) > 0
    np.testing.assert_allclose([trial.value for trial in trials], exact, atol=0.011, rtol=0.002)


def rare_positives(seed, homophilous):
    """1,500 nodes, 5% positive, and a model whose scores are tied in places, as a tree's are."""
    rng = np.random.default_rng(seed)
    labels = (rng.random(1500) < 0.05).astype(int)
    risk = (1 / (1 + np.exp(0.7 - 1.5 * labels - rng.normal(size=1500)))).round(1)
    edges = rng.integers(1500, size=(2, 6000))
    if homophilous:
        edges = np.hstack([edges, rng.choice(np.flatnonzero(labels), size=(2, 150))])
    return np.column_stack([1 - risk, risk]), edges, labels, rng.permutation(1500)[:600]


@pytest.mark.parametrize("homophilous", [False, True])
@pytest.mark.parametrize("method", ["pts", "appnp", "ppr_prob", "lame"])
def test_tuning_for_roc_auc_never_lowers_it_and_scores_as_scikit_learn(method, homophilous):
    gains = []
    for seed in range(5):
        probs, edges, labels, val = problem = rare_positives(seed, homophilous)
        tuned = nodehone.tune(*problem, method, trials=30, objective="roc_auc")
        refined = nodehone.refine(probs, edges, method, **tuned.params)
        before, after = (reference.roc_auc_score(labels[val], p[val, 1]) for p in (probs, refined))
        assert tuned.score == pytest.approx(after, abs=1e-12)
        gains.append(after - before)
    assert min(gains) >= -1e-12
    assert not homophilous or method == "lame" or np.mean(gains) > 0.02


@pytest.mark.usefixtures("fresh_registry")
def test_a_fast_route_that_knows_only_accuracy_is_passed_over_and_a_wrong_one_does_no_harm():
    def favour_blurring(proposals):
        return ((number, params["blur"]) for number, params in proposals)

    @refiner("blur", space={"blur": Float(0, 1)}, neutral={"blur": 0}, score_trials=favour_blurring)
    def blur(probs, *, blur):
        return (1 - blur) * probs + blur * probs[::-1]

    toy = toy_arrays()
    problem = (toy.probs, toy.edges, toy.labels, toy.val_index, "blur", 10)
    by_nll = nodehone.tune(*problem, objective="nll")
    assert by_nll.score == min(trial.value for trial in by_nll.trials) > 0
    assert nodehone.tune(*problem).params == {"blur": 0}


@pytest.mark.parametrize(
    ("objective", "classes", "message"),
    [("roc_auc", 3, "needs two classes, but there are 3"), ("rmse", 2, "the labels are classes")],
)
def test_an_objective_must_suit_the_labels(objective, classes, message, tmp_path):
    toy, graph = toy_arrays(classes=classes), TINY_GRAPH | {"classes": classes}
    with pytest.raises(InputError, match=message):
        nodehone.tune(toy.probs, toy.edges, toy.labels, toy.val_index, objective=objective)
    with pytest.raises(InputError, match=rf"experiments\[0\].objective, on csbm, .*{message}"):
        planned(tmp_path, tiny_experiment(datasets=[graph], objective=objective))


def test_ranking_needs_both_classes_and_a_known_name(tmp_path):
    probs, edges, labels, _ = rare_positives(0, False)
    with pytest.raises(InputError, match="validation nodes of both classes"):
        nodehone.tune(probs, edges, labels, labels == 0, objective="roc_auc")
    with pytest.raises(InputError, match='objective is "auc"; did you mean "roc_auc"'):
        planned(tmp_path, tiny_experiment(objective="auc"))


def test_the_objective_is_part_of_the_identity_of_what_it_tunes(tmp_path):
    def keys(**changes):
        methods = ["temperature", "pts+temperature", "graph_tv"]
        plan = planned(tmp_path, tiny_experiment(task="calibrate", methods=methods, **changes))
        return {(e.stage, e.method, e.listed): e.job for e in plan.manifests["tiny"].entries}

    usual, changed = keys(), keys(objective="nll")
    assert keys(objective="accuracy") == usual
    assert {method for (_, method, _), _ in changed.items() - usual.items()} == {
        *("pts", "pts+temperature", "graph_tv")
    }


def test_a_study_stores_every_objective_and_ranks_by_its_own(tmp_path):
    keys = {"datasets": [TINY_GRAPH | {"classes": 2}], "objective": "average_precision"}
    experiments = (
        tiny_experiment(methods=["none", "pts"], **keys),
        tiny_experiment(name="chains", task="calibrate", methods=["pts+temperature"], **keys),
        tiny_experiment(name="three"),
    )
    plan = run_study(tmp_path, *experiments)
    sql = "SELECT DISTINCT metric FROM results WHERE experiment = ? AND list_contains(?, metric)"
    stored = {name: len(query(tmp_path, sql, name, [*OBJECTIVES])) for name in plan.manifests}
    assert stored == {"tiny": 7, "chains": 7, "three": 5}
    assert [m.metrics[0] for m in plan.manifests.values()] == [*2 * [keys["objective"]], "accuracy"]
    ((searched, measured),) = query(
        tmp_path,
        "SELECT trials.value, results.value FROM trials JOIN results USING (experiment, method) "
        "WHERE selected AND part = 'val' AND metric = 'average_precision'",
    )
    assert searched == pytest.approx(measured, abs=0.005)
