"""Advice where accuracy would mislead: rare classes, ties, few labels, values, several models."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.preprocessing import normalize, scale

import nodehone
from nodehone import metrics
from nodehone.comparison import label_checks
from nodehone.comparison.division import Division
from nodehone.comparison.examination import examine
from nodehone.comparison.goal import Goal
from nodehone.core.dataset import dense
from nodehone.core.errors import InputError
from nodehone.core.probability import softmax
from nodehone.core.roles import Labels
from nodehone.core.target import Target
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.sources import Given
from nodehone.data.sources.csbm import load_csbm
from nodehone.study.own_files.npz import load_npz

from support import MIRROR, query


def divided(count, *sizes, seed=0):
    return np.split(np.random.default_rng(seed).permutation(count), np.cumsum(sizes))


def known(labels, *parts):
    nodes = np.concatenate(parts)
    return pd.Series(labels[nodes], nodes)


def verdicts(result, stage="refine"):
    rows = result.candidates.query("stage == @stage")
    return dict(zip(rows.method, rows.verdict, strict=True))


@pytest.fixture(scope="module")
def weighted_model():
    """5% of the nodes are positive, the model has weighed them up, and the edges say nothing."""
    rng = np.random.default_rng(0)
    y = (rng.random(1500) < 0.05).astype(int)
    x = rng.standard_normal((1500, 2)) + 1.1 * y[:, None]
    probs = LogisticRegression(class_weight="balanced").fit(x, y).predict_proba(x)
    return probs, rng.integers(1500, size=(2, 6000)), y


@pytest.fixture(scope="module")
def tolokers(real_graph):
    data = real_graph("tolokers")
    x = dense(data.features).astype(float)
    return x, data.labels, data.graph.edge_index, *divided(11_758, 7054, 2351)


@pytest.mark.parametrize(
    ("counts", "objective", "rare"),
    [
        ([67, 33], "roc_auc", 1),
        ([10, 90], "roc_auc", 0),
        ([66, 34], "accuracy", 1),
        ([900, 60, 40], "balanced_accuracy", 2),
        ([351, 217, 418, 818, 426, 298, 180], "accuracy", 6),
        ([9, 2, 1, 4, 3], "accuracy", 2),
    ],
)
def test_the_objective_follows_from_the_labels(counts, objective, rare):
    labels = np.repeat(np.arange(len(counts)), counts)
    names, val = list("abcdefg"[: len(counts)]), Labels(np.arange(len(labels)), labels)
    goal = Goal.of(None, Target(tuple(names)), val)
    assert (goal.name, goal.rare, goal.uneven) == (objective, rare, objective != "accuracy")
    assert Goal.of("nll", Target(tuple(names)), val).name == "nll"


def test_a_rare_class_is_not_erased_for_accuracy(weighted_model):
    probs, _, y = weighted_model
    result = nodehone.compare(*weighted_model, trials=30)
    found = result.recommendation
    assert (found.objective, found.refiner, found.classwise) == ("roc_auc", "none", True)
    assert 'because the class "1" has only' in " ".join(str(result).split())
    assert metrics.roc_auc(result.probs, y) == pytest.approx(metrics.roc_auc(probs, y), abs=1e-3)
    assert result.probs.argmax(axis=1)[y == 1].mean() > 0.7


def test_whoever_asks_for_accuracy_keeps_the_ranking_and_hears_what_vanishes(weighted_model):
    probs, _, y = weighted_model
    methods = ["appnp", "vector"]
    result = nodehone.compare(*weighted_model, objective="accuracy", methods=methods, trials=30)
    assert verdicts(result)["appnp"] == "harmful"
    assert metrics.roc_auc(result.probs, y) > metrics.roc_auc(probs, y) - 0.01
    assert result.recommendation.calibrator == "vector"
    warnings = " ".join(result.recommendation.warnings)
    assert 'The class "1" all but vanishes' in warnings
    assert "To flag as many as before" in warnings


def test_on_tolokers_a_balanced_model_loses_no_recall_in_silence(tolokers):
    x, y, edges, train, labelled, hidden = tolokers
    model = LogisticRegression(class_weight="balanced").fit(scale(x)[train], y[train])
    probs = model.predict_proba(scale(x))
    options = {"train": train, "methods": ["ppr_prob", "stack", "vector"], "trials": 9}
    result = nodehone.compare(probs, edges, known(y, train, labelled), **options)
    rare = hidden[y[hidden] == 1]
    before, after = (p[rare].argmax(axis=1).mean() for p in (probs, result.probs))
    warned = any('recall of the class "1" falls' in w for w in result.recommendation.warnings)
    assert warned == (after < before - 0.1)
    assert "recall" in str(result)
    assert "average precision" in " ".join(str(result).split())


def test_on_tolokers_boosting_gains_in_rank_and_each_class_is_covered(tolokers):
    x, y, edges, train, labelled, hidden = tolokers
    probs = HistGradientBoostingClassifier(random_state=0).fit(x[train], y[train]).predict_proba(x)
    result = nodehone.compare(probs, edges, known(y, train, labelled), train=train, trials=25)
    before, after = (metrics.roc_auc(p[hidden], y[hidden]) for p in (probs, result.probs))
    assert after > before + 0.05
    found, sets = result.recommendation, result.sets[hidden]
    assert found.warnings == []
    assert min(sets[y[hidden] == c, c].mean() for c in (0, 1)) > 0.83
    assert found.set_size == pytest.approx(sets.sum(axis=1).mean(), abs=0.03)
    assert found.set_size < 1.5
    decided = hidden[result.predictions.decided[hidden]]
    assert len(decided) / len(hidden) == found.decided_share > 0.3
    assert np.mean(result.probs[decided].argmax(axis=1) != y[decided]) < 0.08
    assert "What stack gains in NLL comes from" in found.learned[0]


def test_a_model_that_ranks_well_is_not_called_chance(tolokers):
    x, y, edges, train, labelled, _ = tolokers
    probs = LogisticRegression(C=0.01).fit(x[train], y[train]).predict_proba(x)
    assert not probs.argmax(axis=1).any()
    problem = read_problem(Given(probs, edges[:, :9], known(y, labelled)))
    assert label_checks.label_warnings(problem, problem.unseen) == []


@pytest.mark.parametrize("classwise", [False, True])
def test_ties_do_not_make_sets_full(weighted_model, classwise):
    _, edges, y = weighted_model
    flat = np.tile([0.95, 0.05], (len(y), 1))
    options = {"methods": ["tps"], "classwise": classwise, "miscoverage": 0.2}
    result = nodehone.compare(flat, edges, y, **options)
    assert result.sets[:, 0].all()  # the prediction
    assert result.sets[np.arange(len(y)), y].mean() >= 0.8 - 0.06
    assert result.sets[y == 1, 1].mean() == pytest.approx(0.8 * classwise, abs=0.1)
    assert result.recommendation.set_size < (1.9 if classwise else 1.01)


@pytest.mark.usefixtures("mirror")
def test_fifty_labels_are_enough_for_a_large_gain():
    data = load_npz(MIRROR / "cora-tape" / "cora_tape.npz")
    x, y = normalize(scale(dense(data.features).astype(float))), data.labels
    train, labelled, hidden = divided(len(y), 140, 50)
    probs = LogisticRegression(C=10).fit(x[train], y[train]).predict_proba(x)
    result = nodehone.compare(probs, data.graph.edge_index, known(y, labelled))
    before, after = (metrics.accuracy(p[hidden], y[hidden]) for p in (probs, result.probs))
    assert after > before + 0.1
    assert verdicts(result)["appnp"] == "not tried"


def test_few_labels_on_a_useless_graph_cannot_tell(own):
    edges = np.random.default_rng(1).integers(len(own.ids), size=own.edges.shape)
    result = nodehone.compare(own.logits, edges, known(own.truth, own.order[:60]))
    assert result.recommendation.verdict == "too few labels to tell"
    assert str(result).startswith("Too few labels to tell")


@pytest.mark.filterwarnings("error")
def test_with_too_few_labels_every_class_is_kept_and_no_node_decided(own, tmp_path):
    given = {"methods": "tps", "classwise": True, "miscoverage": 0.05, "out": tmp_path}
    given["train"] = "none"
    result = nodehone.compare(own.logits, own.edges, known(own.truth, own.order[:40]), **given)
    assert result.sets.all()
    assert not result.predictions.decided.any()
    assert "takes 19 test nodes to show, and there are 12" in result.recommendation.notes[-1]


def test_misleading_weights_are_dropped_here_and_in_apply(own):
    differ = own.truth[own.edges[0]] != own.truth[own.edges[1]]
    given = {"edge_weight": np.where(differ, 30.0, 1.0)}
    options = {"train": "none", "methods": "pts", "trials": 16}
    result = nodehone.compare(own.logits, own.edges, own.labels, **options, **given)
    chosen = result.candidates.query("chosen").iloc[0]
    assert (chosen.method, chosen.variant) == ("pts", "unweighted")
    applied = nodehone.apply(result.chain, own.logits, own.edges, **given)
    assert applied.guaranteed
    np.testing.assert_array_equal(applied.probs, result.probs)


def test_direction_helps_where_only_it_tells():
    """Among random edges, some lead from class 0 to class 1, and none of those leads back."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=600)
    edges = np.stack([rng.choice(np.flatnonzero(y == c), 3000) for c in (0, 1)])
    edges = np.hstack([edges, rng.integers(600, size=(2, 6000))])
    probs, labels = np.full((600, 2), 0.5), known(y, np.arange(400, 600))
    options = {"methods": "stack", "objective": "nll"}
    plain, directed = (
        nodehone.compare(probs, edges, labels, directed=flag, **options) for flag in (False, True)
    )
    with_it, without = (metrics.nll(result.probs[:400], y[:400]) for result in (directed, plain))
    assert with_it < 0.8 * without
    np.testing.assert_array_equal(
        nodehone.apply(directed.chain, probs, edges).probs, directed.probs
    )


def test_nodes_that_stopped_training_calibrate_last_and_not_in_silence(own):
    given = Given(own.logits, own.edges, own.labels, stopped=own.order[:400])
    assert not np.isin(examine(read_problem(given), "auto", Division()).test, own.order[:400]).any()
    result = nodehone.compare(
        own.logits, own.edges, own.labels, stopped=own.order[:600], methods="tps"
    )
    assert "180 of the 180 nodes that set the thresholds" in result.recommendation.warnings[0]


def test_unusual_is_uniform_for_ordinary_nodes_and_small_for_odd_ones(own):
    logits, odd = own.logits.copy(), own.hidden[:20]
    logits[odd] /= 20
    unusual = nodehone.compare(logits, own.edges, own.labels, methods="tps").predictions.unusual
    assert 1 / 181 <= unusual[odd].min() <= unusual[odd].max() < 0.02
    ordinary = unusual[own.hidden[20:]]
    assert np.quantile(ordinary, [0.1, 0.5, 0.9]) == pytest.approx([0.1, 0.5, 0.9], abs=0.08)


def test_guarantees_hold_over_draws_of_the_labels_with_stack():
    """benchmarks/advice.py has the full measurement."""
    data = load_csbm(nodes=900, classes=3, features=1, degree=5, homophily=0.7)
    y, found = data.labels, []
    probs = softmax(1.2 * (np.random.default_rng(0).standard_normal((900, 3)) + 1.2 * np.eye(3)[y]))
    for seed in range(12):
        labelled, hidden = divided(900, 330, seed=seed)
        options = {"train": "none", "methods": "stack", "max_error": 0.1, "seed": seed}
        result = nodehone.compare(probs, data.graph.edge_index, known(y, labelled), **options)
        wrong, advice = result.probs.argmax(axis=1) != y, result.recommendation
        gain = (probs.argmax(axis=1) != y)[hidden].mean() - wrong[hidden].mean()
        decided = hidden[result.predictions.decided[hidden]]
        errors = wrong[decided].sum() / max(len(decided), 1)
        covered = result.sets[hidden, y[hidden]].mean()
        found.append((covered, errors, advice.gain_low <= gain <= advice.gain_high, gain))
    coverage, errors, held, gain = np.mean(found, axis=0)
    assert coverage == pytest.approx(0.9, abs=0.028)  # three standard errors
    assert errors < 0.1 + 0.04
    assert held >= 10 / 12
    assert gain > 0.05


def test_values_are_refined_and_get_shorter_intervals(real_graph, tmp_path):
    data = real_graph("county_election")
    x, y, edges = dense(data.features), data.labels, data.graph.edge_index
    train, labelled, hidden = divided(len(y), 646, 646)
    values = LinearRegression().fit(x[train], y[train]).predict(x)
    result = nodehone.compare(values, edges, known(y, train, labelled), train=train, out=tmp_path)
    found, (low, high) = result.recommendation, result.intervals[hidden].T
    assert (found.chain, found.objective) == ("residual_propagation+residual", "rmse")
    assert found.set_size == pytest.approx(np.median(high - low))
    assert found.set_size < 0.8 * found.set_size_before
    assert np.mean((low <= y[hidden]) & (y[hidden] <= high)) == pytest.approx(0.9, abs=0.06)
    columns = ["node", "prediction", "low", "high", "prediction_before"]
    assert list(result.predictions) == [
        *columns,
        "label",
        "role",
        "promised",
        "suspect",
        "review_rank",
    ]
    np.testing.assert_allclose(nodehone.apply(tmp_path, values, edges).intervals, result.intervals)
    assert query(tmp_path, "SELECT objective, accuracy FROM recommendation") == [("rmse", None)]


def test_of_several_models_the_best_after_its_own_chain_wins(own):
    """One is better as it is, but errs alike on a whole class, which no neighbour can mend."""
    biased = 3 * np.eye(8)[np.where(own.truth < 2, 2, own.truth)]
    models = {"biased": biased, "noisy": own.logits}
    result = nodehone.compare(models, own.edges, own.labels, methods="ppr_prob", trials=16)
    table = result.models.set_index("model")
    assert table.before.idxmax() == "biased"
    assert list(table.verdict) == ["lost", "chosen"]
    lost = table.loc["biased"]
    assert lost.difference_low < lost.value - table.value["noisy"] < lost.difference_high < 0
    assert 'The best model is "noisy".' in str(result)
    with pytest.raises(InputError, match='"noisy" and "short" have different classes'):
        nodehone.compare(
            {"noisy": own.logits, "short": np.tile(own.logits, 2)}, own.edges, own.labels
        )
