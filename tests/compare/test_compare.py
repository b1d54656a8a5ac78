"""What ``compare`` recommends, what it writes, and which labels may decide what."""

import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.neural_network import MLPClassifier

import nodehone
from nodehone.comparison import label_checks, setup
from nodehone.comparison.division import Division
from nodehone.comparison.examination import examine
from nodehone.core.dataset import dense
from nodehone.core.errors import InputError
from nodehone.core.probability import softmax
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.sources import Given
from nodehone.stats import nodes as evidence

from support import query

QUICK = {"methods": ["ppr_prob", "temperature"], "trials": 30}


def test_the_gain_and_the_coverage_carry_over_to_unlabelled_nodes(own, compared):
    result, hidden = compared.result, own.hidden
    found = result.recommendation
    right = result.predictions.prediction.to_numpy() == own.classes[own.truth]
    gain = right[hidden].mean() - (own.logits.argmax(axis=1) == own.truth)[hidden].mean()
    assert found.refiner in ("pts", "ppr_prob")
    assert 0.2 < found.gain_low < gain < found.gain_high
    covered = result.sets[hidden, own.truth[hidden]].mean()
    assert covered == pytest.approx(max(0.9, right[hidden].mean()), abs=0.01)
    assert (found.val_nodes, found.test_nodes) == (420, 180)
    assert found.warnings == []
    assert str(result).startswith("Use the refined predictions: accuracy rises from")
    assert f"The chain is {found.chain}: " in str(result)


def test_an_mlp_on_cora_gains_over_8_points_and_nothing_from_shuffled_edges(real_graph):
    cora, rng = real_graph("cora"), np.random.default_rng(0)
    x, y, train = dense(cora.features), cora.labels, cora.supplied["public"][0].train
    mlp = MLPClassifier(64, alpha=0.1, learning_rate_init=0.01, random_state=0)
    probs = mlp.fit(x[train], y[train]).predict_proba(x)
    known, hidden = np.split(rng.permutation(np.setdiff1d(np.arange(len(y)), train)), [1000])
    labels, edges = pd.Series(y[known], known), cora.graph.edge_index
    refined = nodehone.compare(probs, edges, labels, trials=60).probs
    before, after = (nodehone.metrics.accuracy(p[hidden], y[hidden]) for p in (probs, refined))
    assert after - before > 0.08
    control = nodehone.compare(probs, rng.permutation(len(y))[edges], labels, trials=60)
    assert control.recommendation.refiner == "none"


def test_does_nothing_to_a_calibrated_prediction_on_a_useless_graph(own):
    edges = np.random.default_rng(1).integers(len(own.ids), size=own.edges.shape)
    result = nodehone.compare(own.logits, edges, own.labels, **QUICK)
    assert str(result).startswith("Do nothing")
    assert result.recommendation.gain == 0
    np.testing.assert_allclose(result.probs, softmax(own.logits))
    overconfident = nodehone.compare(4 * own.logits, edges, own.labels, **QUICK)
    assert overconfident.recommendation.chain == "temperature+tps"
    assert overconfident.chain.steps[0][1]["temperature"] == pytest.approx(4, rel=0.2)


def test_the_test_nodes_choose_nothing(own):
    problem = read_problem(Given(own.logits, own.edges, own.labels))
    test = examine(problem, "auto", Division()).test
    changed = own.labels
    changed[test] = (changed[test] + 1) % len(own.classes)
    given = {**QUICK, "methods": ["ppr_prob", "appnp", "temperature", "daps"]}
    first, second = (
        nodehone.compare(own.logits, own.edges, labels, **given) for labels in (own.labels, changed)
    )
    assert first.chain.steps == second.chain.steps
    decisive = ["method", "params", "choice_value", "p_adjusted", "chosen"]
    pd.testing.assert_frame_equal(first.candidates[decisive], second.candidates[decisive])
    assert first.recommendation.gain > 0 > second.recommendation.gain


def test_the_order_of_rows_and_columns_changes_nothing(own):
    frames = own.frames()
    shuffled = {name: frame.sample(frac=1, random_state=0) for name, frame in frames.items()}
    shuffled["predictions"] = shuffled["predictions"].iloc[:, ::-1]
    first, second = (nodehone.compare(**given, **QUICK) for given in (frames, shuffled))
    assert first.recommendation == second.recommendation
    rows = shuffled["predictions"].index
    assert second.predictions.equals(first.predictions.iloc[rows].reset_index(drop=True))
    np.testing.assert_array_equal(second.probs, first.probs[rows, ::-1])


def test_ids_and_class_names_stay_text_and_distinct(own, compared):
    expected = compared.result.predictions
    assert list(expected.node) == list(own.ids)
    assert set(expected.prediction) == set(own.classes)

    saved = pd.read_csv(compared.out / "predictions.csv", dtype=str, keep_default_na=False)
    added = ["prediction_before", "decided", "unusual"]
    assert list(saved)[:7] == ["node", "prediction", "confidence", "set", *added]
    assert sorted(list(saved)[7:-5]) == sorted(f"p_{name}" for name in own.classes)
    assert list(saved)[-5:] == ["label", "role", "promised", "suspect", "review_rank"]
    assert not any(saved[column].str.startswith("=").any() for column in saved)
    for column in ("node", "prediction"):
        assert list(saved[column].str.removeprefix("'")) == list(expected[column])
    assert list(saved["set"].map(json.loads)) == list(expected["set"])

    stored = query(compared.out, 'SELECT node, prediction, "set" FROM predictions')
    assert sorted(stored) == sorted(map(tuple, expected[["node", "prediction", "set"]].to_numpy()))
    for row, members in enumerate(expected["set"]):
        assert set(members) == set(own.classes[compared.result.sets[row]])


def test_the_database_has_a_studys_views_and_agrees_with_the_summary(compared):
    found, out = compared.result.recommendation, compared.out
    board = "SELECT mean FROM leaderboard WHERE experiment = ? AND method = ? AND metric = ?"
    assert query(out, board, "compare_refine", "none", "accuracy") == [(found.accuracy_before,)]
    before_sets = found.chain.rpartition("+")[0]
    assert query(out, board, "compare_calibrate", before_sets, "nll") == [(found.nll,)]
    covered = (
        """SELECT avg(list_contains("set", label)::INTEGER) FROM predictions WHERE role = 'val'"""
    )
    coverage = query(out, board, "compare_conformal", found.chain, "coverage")[0][0]
    assert coverage > 0.88
    assert coverage == pytest.approx(query(out, covered)[0][0])
    assert query(out, board, "compare_conformal", found.chain, "set_size") == [(found.set_size,)]
    assert 10 < query(out, "SELECT count(*) FROM trials WHERE step = 'pts'")[0][0] <= 30
    assert query(out, "SELECT chain, gain FROM recommendation") == [(found.chain, found.gain)]
    ((method, reason),) = query(out, "SELECT method, reason FROM runs WHERE status <> 'done'")
    assert method.endswith("+snaps")
    assert "`features`" in reason
    accuracy = "SELECT avg((prediction = label)::INTEGER) FROM predictions WHERE role = 'test'"
    assert query(out, accuracy) == [(pytest.approx(found.accuracy),)]
    assert query(out, "SELECT count(*) > 0 FROM comparisons") == [(True,)]


def test_warns_of_training_nodes_until_they_are_marked(own):
    train = own.order[:200]
    logits = own.logits.copy()
    logits[train] = 9 * np.eye(8)[own.truth[train]]
    unmarked = nodehone.compare(logits, own.edges, own.labels, **QUICK).recommendation
    assert "as it would be if they had trained it" in unmarked.promise.reason
    assert (unmarked.promise.coverage, unmarked.carries_over) == (False, False)
    marked = nodehone.compare(logits, own.edges, own.labels, train=train, **QUICK).recommendation
    assert marked.warnings == []
    assert (marked.train_nodes, marked.val_nodes, marked.test_nodes) == (200, 280, 120)


def test_warns_when_the_classes_seem_to_be_numbered_differently(own):
    given = Given(np.roll(own.logits, 1, axis=1), own.edges, own.labels, classes=[*"01234567"])
    problem = read_problem(given)  # which refuses this order unless it is stated
    assert "no better than chance" in label_checks.label_warnings(problem, problem.unseen)[0]


def test_too_few_test_nodes_give_full_sets_and_say_how_many_are_needed(own):
    few = {node: own.truth[node] for node in own.order[:40]}
    result = nodehone.compare(own.logits, own.edges, few, miscoverage=0.05, **QUICK)
    assert result.sets.all()
    assert any("needs 19 nodes" in warning for warning in result.recommendation.warnings)


def test_with_more_labels_than_judges_the_chain_gives_the_same_predictions(own, monkeypatch):
    monkeypatch.setattr(setup, "_MOST_SCORED", 250)
    result = nodehone.compare(own.logits, own.edges, own.labels, train=own.order[:50])
    refiners = result.candidates.query("stage == 'refine'").set_index("method")
    assert refiners.reason.isna().all()
    applied = nodehone.apply(result.chain, own.logits, own.edges)
    assert applied.predictions.drop(columns=["label", "suspect"]).equals(
        result.predictions.drop(columns=["label", "suspect"])
    )


def test_a_spent_budget_stops_the_searches_and_says_so(own):
    result = nodehone.compare(own.logits, own.edges, own.labels, seconds=1e-6)
    reasons = result.candidates.set_index("method").reason
    assert "time budget" in reasons["appnp"]
    assert "time budget" in reasons["pts"]
    assert re.search("cut short or left out appnp, pts", result.recommendation.warnings[-1])
    assert "graph_tv" not in reasons


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": {0: 0, 1: 1}}, "There are 2 labelled nodes"),
        ({"labels": np.zeros(1500)}, 'Every label is "0"'),
        ({"labels": None}, "labels is None"),
        ({"methods": ["ptss"]}, 'did you mean "pts"'),
        ({"miscoverage": 10}, "miscoverage is 10"),
        ({"kind": "logit"}, "kind"),
        ({"classes": ["a", "b"]}, "lists 2 names"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(own, tmp_path, change, message):
    given = {"predictions": own.logits, "edges": own.edges, "labels": own.labels, **change}
    with pytest.raises(InputError, match=message):
        nodehone.compare(**given, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_input_is_never_replaced(compared):
    predictions = compared.files["predictions"]
    with pytest.raises(InputError, match="is an input, and would be replaced"):
        nodehone.compare(**compared.files, out=predictions.parent)
    with pytest.raises(InputError, match="not a folder"):
        nodehone.compare(**compared.files, out=predictions / "out")


def test_the_commands_show_progress_and_a_summary_without_torch(compared, tmp_path):
    code = (
        "import sys; from nodehone.cli.main import build_app\n"
        "for line in sys.argv[1:]: build_app()(line.split('|'), standalone_mode=False)\n"
        "assert 'torch' not in sys.modules"
    )
    files = "|".join(f"--{name}={path}" for name, path in compared.files.items())
    lines = [
        f"compare|{files}|--out=first|--trials=5|--train=none",
        f"apply|--chain=first|{files.rpartition('|')[0]}|--out=second",
    ]
    done = subprocess.run(
        [sys.executable, "-c", code, *lines], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert re.search(r"^\[3/\d+\] pts$", done.stderr, re.M)
    for said in ("95% interval", "read as logits", "--kind", "coverage guarantee holds"):
        assert said in " ".join(done.stdout.split())
    first, second = (
        pd.read_csv(tmp_path / f / "predictions.csv", dtype=str, keep_default_na=False)
        for f in ("first", "second")
    )
    assert first.drop(columns=["label", "suspect"]).equals(
        second.drop(columns=["label", "suspect"])
    )


def test_intervals_match_values_worked_by_hand():
    hits = np.arange(100) < 80
    assert evidence.rate(hits) == pytest.approx((0.8, 0.7112, 0.8666), abs=1e-4)
    baseline = np.roll(np.arange(100) < 70, -5)  # 15 nodes won and 5 lost
    assert evidence.rate_difference(hits, baseline) == pytest.approx(
        (0.1, 0.0121, 0.1840), abs=1e-4
    )
    scores = np.arange(1.0, 20)
    assert evidence.set_size(scores[None], scores, 0.1) == (18, 15, 19)


def test_the_choice_is_an_exact_sign_test_that_pays_for_rivals_but_not_for_copies():
    rng = np.random.default_rng(0)
    wins = np.array([1.0] * 8 + [-1] * 2 + [0] * 40)[:, None]
    exact = (1 + 10 + 45) / 1024
    assert evidence.adjusted_p_values(wins, rng) == pytest.approx([exact], abs=0.015)
    assert evidence.adjusted_p_values(np.tile(wins, 5), rng)[0] == pytest.approx(exact, abs=0.015)
    false_alarms = [
        evidence.adjusted_p_values(rng.integers(-1, 2, (60, 6)) * 1.0, rng).min() <= evidence.CLEAR
        for _ in range(400)
    ]
    assert np.mean(false_alarms) < 0.045


def test_a_pyg_data_object_gives_its_masks_and_keeps_its_test_labels_unread(own):
    import torch
    from torch_geometric.data import Data

    part = torch.tensor(np.argsort(own.order))
    masks = {
        "train_mask": part < 100,
        "val_mask": (part >= 100) & (part < 600),
        "test_mask": part >= 600,
    }
    data = Data(edge_index=torch.tensor(own.edges), y=torch.tensor(own.truth), **masks)
    logits = torch.tensor(own.logits, dtype=torch.float32, requires_grad=True)
    result = nodehone.compare(logits, data, **QUICK)
    plain = nodehone.compare(
        logits.detach().numpy(), own.edges, own.labels, train=own.order[:100], **QUICK
    )
    (warning,) = result.recommendation.warnings
    assert "marked as the model's validation nodes" in warning
    quiet = replace(result.recommendation, notes=[], warnings=[])
    assert quiet == replace(plain.recommendation, notes=[])
    assert (result.probs.dtype, result.sets.dtype) == (torch.float32, torch.bool)
