"""The list to review, costs, and labels that are probably wrong."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import nodehone
from nodehone.comparison.costs import cheapest_classes
from nodehone.core.errors import InputError
from nodehone.core.method import METHODS
from nodehone.core.policy import Cost
from nodehone.core.roles import Labels
from nodehone.metrics.budget import AT_BUDGET, precision_at_budget
from nodehone.pipeline.output import Output
from nodehone.report.methods import ABOUT
from nodehone.stats import nodes as node_stats
from nodehone.stats.hits import expected_hits
from nodehone.store.fitted_chain import FittedChain

from support import ROOT, nodehone_command, query

COST = {"missed": 10, "false_alarm": 1}
QUICK = {"methods": ["ppr_prob"], "trials": 10, "train": "none"}


@dataclass(frozen=True)
class Risk:
    """15% of the nodes are positive, and the probabilities are calibrated."""

    probs: np.ndarray
    edges: np.ndarray
    truth: np.ndarray
    labelled: np.ndarray

    @classmethod
    def drawn(cls, count=4_000, labels=1_500):
        rng = np.random.default_rng(0)
        y = (rng.random(count) < 0.15).astype(int)
        risk = expit(1.2 * (rng.standard_normal(count) + 1.2 * y) - 0.72 + np.log(0.15 / 0.85))
        ends = rng.integers(count, size=(2, 6 * count))
        edges = ends[:, (y[ends[0]] == y[ends[1]]) | (rng.random(6 * count) < 0.3)]
        return cls(np.column_stack([1 - risk, risk]), edges, y, rng.permutation(count) < labels)

    @property
    def labels(self):
        return np.where(self.labelled, self.truth, -1)

    def compare(self, **options):
        given = {"predictions": self.probs, "edges": self.edges, "labels": self.labels}
        return nodehone.compare(**given | QUICK | options)

    def cost(self, flagged):
        wrong = (flagged != self.truth)[~self.labelled]
        return np.mean(wrong * np.where(self.truth, 10, 1)[~self.labelled])


RISK = Risk.drawn()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("review")


@pytest.fixture(scope="module")
def result(folder):
    return RISK.compare(cost=COST, budget=100, methods=["stack"], out=folder)


def test_under_costs_a_suspect_label_is_not_shown_beside_a_prediction_that_agrees(result, folder):
    table = (folder / "nodes.html").read_text().split("check</h3>")[1].split("</thead>")[0]
    assert "Against the label" in table
    assert "Prediction" not in table


def said(result):
    return " ".join(str(result).split())


def test_the_list_holds_the_unlabelled_nodes_by_risk(result, folder):
    table = result.predictions
    assert list(table.review_rank.isna()) == list(RISK.labelled)
    listed = table.dropna(subset="review_rank").sort_values("review_rank")
    assert list(listed.review_rank) == list(range(1, 2_501))
    assert listed.p_1.is_monotonic_decreasing
    written = pd.read_csv(folder / "to_review.csv", dtype=str)
    assert list(written.node) == list(result.to_review.node) == list(listed.node[:100])
    assert list(written.review_rank[:2]) == ["1", "2"]
    ranks = pd.read_csv(folder / "predictions.csv", dtype=str, keep_default_na=False).review_rank
    assert set(ranks) == {"", *map(str, range(1, 2_501))}


def test_the_expected_hits_hold_the_truth(result, folder):
    found, hidden = result.outlook, np.flatnonzero(~RISK.labelled)
    before = RISK.truth[hidden[np.argsort(-RISK.probs[hidden, 1])[:100]]].sum()
    after = RISK.truth[result.to_review.node.astype(int)].sum()
    assert found.hits_before_low <= before <= found.hits_before_high < found.hits
    assert found.hits_low <= after <= found.hits_high < found.hits_low + 30
    assert f'Expect about {found.hits:.0f} "1" nodes among the first 100' in said(result)
    stored = query(folder, "SELECT outlook.hits, policy.cost.missed FROM recommendation")
    assert stored == [(found.hits, 10)]


@pytest.mark.parametrize("sampled", ["randomly", "by class", "in groups", "with ties"])
def test_the_interval_of_the_hits_has_its_level(sampled):
    rng, held = np.random.default_rng(0), []
    for _ in range(100):
        size = 5 if sampled == "in groups" else 1
        scores = rng.standard_normal(10_000 // size)
        hits = (rng.random(len(scores)) < expit(1.2 * scores - 2.5)).repeat(size)
        scores = scores.round(0 if sampled == "with ties" else 9).repeat(size)
        chances = np.where(hits, 0.5, 0.1) if sampled == "by class" else np.full(10_000, 0.15)
        known = np.flatnonzero(rng.random(10_000 // size).repeat(size) < chances)
        labels = Labels(known, hits[known], 1 / chances[known], group=known // size)
        rest = np.setdiff1d(np.arange(10_000), known)
        if sampled == "by class":  # the nodes to score are what is left
            labels = Labels(known, hits[known], 1 / chances[known] - 1)
        _, low, high = expected_hits(scores[rest], 100, scores[known], labels)
        held.append(low <= hits[rest[np.argsort(-scores[rest], kind="stable")[:100]]].sum() <= high)
    assert np.mean(held) >= 0.88


def test_without_a_class_that_matters_the_list_goes_by_doubt(own, compared):
    listed = compared.result.to_review
    assert len(listed) == len(own.hidden)
    assert listed.confidence.is_monotonic_increasing
    assert not (compared.out / "to_review.csv").exists()
    by_class = nodehone.apply(
        compared.out, compared.files["predictions"], own.frames()["edges"], positive="007", budget=9
    )
    assert list(by_class.to_review.p_007) == list(listed.p_007.nlargest(9))


def test_values_are_listed_by_doubt_and_get_no_hits():
    rng = np.random.default_rng(0)
    y = 3 * RISK.truth + rng.normal(scale=0.2, size=4_000)
    labels = np.where(RISK.labelled, y, np.nan)
    labels[wrong := np.flatnonzero(RISK.labelled)[0]] = 9
    found = RISK.compare(
        predictions=RISK.probs[:, 1], labels=labels, regression=True, methods=[], budget=20
    )
    moved = (found.to_review.prediction - found.to_review.prediction_before).abs()
    assert len(moved) == 20
    assert moved.is_monotonic_decreasing
    assert moved.min() > 0
    assert found.outlook.hits is None
    assert found.predictions.suspect.idxmax() == wrong


def test_the_class_of_least_expected_cost():
    probs = np.array([[0.85, 0.1, 0.05], [0.9, 0.08, 0.02], [0.1, 0.6, 0.3]])
    assert list(cheapest_classes(probs, 1, Cost(10, 1).cut)) == [1, 0, 1]
    assert list(cheapest_classes(probs, 1, Cost(1, 3).cut)) == [0, 0, 2]


def test_a_cost_moves_the_predictions_and_the_sets_follow(result):
    table, found = result.predictions, result.outlook
    flagged = (table.prediction == "1").to_numpy()
    assert list(flagged) == list(result.probs[:, 1] > 1 / 11)
    assert list(table.confidence) == list(result.probs[np.arange(4_000), flagged * 1])
    assert all(own in classes for own, classes in zip(table.prediction, table["set"], strict=True))
    decided = table[table.decided]
    assert len(decided) > 500
    assert list(decided["set"]) == [[each] for each in decided.prediction]
    assert np.mean(decided.prediction.astype(int) != RISK.truth[decided.index]) < 0.07
    saving = RISK.cost(RISK.probs.argmax(axis=1)) - RISK.cost(flagged)
    assert 0 < found.saving_low < saving < found.saving_high
    test = (table.role == "test").to_numpy()
    by_hand = (flagged != RISK.truth) * np.where(RISK.truth, 10, 1)
    assert found.cost == pytest.approx(by_hand[test].mean())
    assert result.recommendation.measure("recall").after == pytest.approx(
        flagged[test & (RISK.truth == 1)].mean()
    )


def test_the_cut_of_a_class_weighted_model_is_moved_by_the_validation_labels():
    weighted = RISK.probs / [0.85, 0.15]
    weighted /= weighted.sum(axis=1, keepdims=True)
    given = {"predictions": weighted, "methods": ["tps"], "cost": COST}
    found = RISK.compare(**given)
    assert found.chain.policy.cut == pytest.approx(0.36, abs=0.06)
    assert "moved that cut from 9.1%" in said(found)
    cost = RISK.cost(found.predictions.prediction.astype(int))
    assert cost < 1.05 * RISK.cost(RISK.probs[:, 1] > 1 / 11) < RISK.cost(weighted[:, 1] > 1 / 11)
    labels, test = RISK.labels, np.flatnonzero(found.predictions.role == "test")
    labels[test] = np.random.default_rng(0).permutation(labels[test])
    assert RISK.compare(**given, labels=labels, sampled="random").chain.policy == found.chain.policy


@pytest.mark.parametrize("history", ["training unknown", "only flagged"])
def test_nothing_is_claimed_without_a_promise(history):
    flagged = np.where(RISK.probs[:, 1] > 0.25, RISK.truth, -1)
    options = {"train": None} if history == "training unknown" else {"labels": flagged}
    found = RISK.compare(cost=COST, budget=100, **options)
    assert (found.outlook.hits, found.outlook.hits_before, found.outlook.cost) == (None,) * 3
    assert "No number of hits is claimed" in said(found)
    assert "No cost is claimed" in said(found)
    assert len(found.to_review) == 100


def test_among_reviewed_alerts_the_commoner_class_is_still_the_one_to_find():
    alerts = np.where(RISK.probs[:, 1] > 0.6, RISK.truth, -1)
    assert alerts[alerts >= 0].mean() > 2 / 3
    assert RISK.compare(labels=alerts, cost=COST).chain.policy.positive == "1"


def test_the_weights_of_balanced_labels_reach_the_hits_and_the_cost():
    order = np.random.default_rng(1).permutation(4_000)
    chosen = np.hstack([order[RISK.truth[order] == c][:300] for c in (0, 1)])
    case = Risk(RISK.probs, RISK.edges, RISK.truth, np.isin(np.arange(4_000), chosen))
    options = {"cost": COST, "budget": 300, "methods": ["tps"], "positive": 1}
    estimated = case.compare(**options)
    assert "This rests on estimated weights" in said(estimated)
    assert "No cost is claimed, since the labels' estimated weights" in said(estimated)
    assert estimated.outlook.cost is None
    weights = np.bincount(RISK.truth)[RISK.truth]
    found = case.compare(**options, label_weight=weights)
    hits = RISK.truth[found.to_review.node.astype(int)].sum()
    assert not found.outlook.is_estimate
    assert found.outlook.hits_low <= hits <= found.outlook.hits_high < 200
    assert found.outlook.cost_before == pytest.approx(case.cost(RISK.probs.argmax(axis=1)), rel=0.3)


def test_the_chain_keeps_cost_and_budget_for_tomorrow(result, folder, tmp_path):
    same = nodehone.apply(folder, RISK.probs, RISK.edges, out=tmp_path)
    pd.testing.assert_frame_equal(same.to_review, result.to_review)
    assert same.outlook == result.outlook
    moved = nodehone.apply(
        tmp_path, RISK.probs**2 / (RISK.probs**2).sum(axis=1)[:, None], RISK.edges
    )
    assert (moved.outlook.listed, moved.outlook.hits, moved.outlook.cost) == (100, None, None)

    other = nodehone.apply(tmp_path, RISK.probs, RISK.edges, cost=3, budget=5, out=tmp_path)
    assert list(other.predictions.prediction == "1") == list(other.probs[:, 1] > 0.25)
    assert other.outlook.hits is None
    assert "that takes `labels` for a random sample" in said(other)
    policy = FittedChain.read(tmp_path).policy
    assert (policy.cost, policy.budget) == (Cost(3, 1), 5)


def test_reviewed_nodes_stay_off_the_list_and_an_audit_restores_the_figures():
    first = RISK.compare(budget=50)
    alerts = first.to_review.node.astype(int)
    second = nodehone.apply(
        first.chain, RISK.probs, RISK.edges, pd.Series(RISK.truth[alerts], alerts)
    )
    assert second.outlook.hits is None
    audit = np.array(second.to_label, int)
    third = nodehone.apply(
        second.updated_chain,
        RISK.probs,
        RISK.edges,
        pd.Series(RISK.truth[audit], audit),
        audit=audit,
    )
    hits = RISK.truth[third.to_review.node.astype(int)].sum()
    assert third.outlook.hits_low <= hits <= third.outlook.hits_high
    fourth = nodehone.apply(third.updated_chain, RISK.probs, RISK.edges)
    off = {*np.flatnonzero(RISK.labelled), *alerts, *audit}
    assert set(np.flatnonzero(fourth.predictions.review_rank.isna())) == off
    assert fourth.outlook == third.outlook


@pytest.mark.parametrize("calibrates", [True, False])
def test_fit_takes_cost_and_budget(calibrates):
    val, calibration = np.array_split(np.flatnonzero(RISK.labelled), 2)
    roles = {"val_index": val, "calibration_index": calibration if calibrates else None}
    options = {"cost": COST, "budget": 100, "objective": AT_BUDGET, "trials": 5}
    chain = nodehone.fit("pts", RISK.probs, RISK.edges, RISK.labels, **roles, **options)
    applied = nodehone.apply(chain, RISK.probs, RISK.edges)
    assert list(applied.predictions.prediction == "1") == list(
        applied.probs[:, 1] > chain.policy.cut
    )
    listed = applied.to_review.node.astype(int)
    assert (len(listed), listed.isin(val).any()) == (100, False)
    if calibrates:
        assert applied.outlook.hits_low <= RISK.truth[listed].sum() <= applied.outlook.hits_high
    else:
        assert applied.outlook.hits is None


def test_a_chain_of_the_last_release_takes_a_cost():
    chain = FittedChain.read(ROOT / "tests/fixtures/compare_v2")
    saved = pd.read_parquet(ROOT / "tests/fixtures/compare_v2/predictions.parquet")
    probs = pd.DataFrame(
        np.random.default_rng(0).dirichlet([1] * len(chain.classes), len(saved)),
        saved.node,
        chain.classes,
    )
    edges = pd.DataFrame({"source": saved.node, "target": np.roll(saved.node, 1)})
    name = chain.classes[0]
    table = nodehone.apply(chain, probs, edges, cost=COST, positive=name).predictions
    assert list(table.prediction == name) == list(table[f"p_{name}"] > 1 / 11)
    assert all(own in classes for own, classes in zip(table.prediction, table["set"], strict=True))


def test_precision_at_budget_by_hand_and_against_the_bootstrap():
    risk, labels = np.array([0.9, 0.5, 0.5, 0.1]), np.array([1, 1, 0, 1])
    probs = np.column_stack([1 - risk, risk])
    assert precision_at_budget(probs, labels, share=0.5) == 0.75
    assert precision_at_budget(probs, labels, np.array([1.0, 1, 3, 3]), share=0.25) == 0.625

    y, rng = RISK.truth, np.random.default_rng(0)
    noisy = RISK.probs * rng.lognormal(size=(4_000, 2))
    pair = RISK.probs, noisy / noisy.sum(axis=1, keepdims=True)

    def change(rows):
        first, second = (precision_at_budget(p[rows], y[rows], share=0.1) for p in pair)
        return first - second

    value, low, high = node_stats.difference(AT_BUDGET, *pair, y, share=0.1)
    assert value == pytest.approx(change(slice(None)))
    spread = np.std([change(rows) for rows in rng.integers(4_000, size=(200, 4_000))])
    assert (high - low) / 3.92 == pytest.approx(spread, rel=0.2)


def test_precision_at_budget_can_be_the_objective(tmp_path):
    found = RISK.compare(objective=AT_BUDGET, budget=250, methods=["stack", "pts"], out=tmp_path)
    test = (found.predictions.role == "test").to_numpy()
    measured = precision_at_budget(found.probs[test], RISK.truth[test], share=0.1)
    assert found.recommendation.refiner != "none"
    assert found.recommendation.measure(AT_BUDGET).after == pytest.approx(measured)
    board = "SELECT DISTINCT mean FROM leaderboard WHERE metric = ? AND method = ?"
    assert query(tmp_path, board, AT_BUDGET, found.recommendation.refiner) == [
        (pytest.approx(measured),)
    ]


def test_suspect_finds_flipped_labels_and_leaves_out_training_nodes():
    labels, known = RISK.labels, np.flatnonzero(RISK.labelled)
    train, flipped = known[::10], known[1::20]
    labels[flipped] = 1 - labels[flipped]
    found = RISK.compare(labels=labels, train=train, methods=["stack"], sampled="random")
    suspect = found.predictions.suspect.dropna()
    assert set(suspect.index) == {*known} - {*train}
    assert list(suspect) == pytest.approx(
        1 - found.probs[suspect.index, labels[suspect.index]], abs=1e-8
    )
    alone = pd.Series(1 - RISK.probs[suspect.index, labels[suspect.index]], suspect.index)
    ours, theirs = (each.nlargest(75).index.isin(flipped).sum() for each in (suspect, alone))
    assert ours > theirs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cost": {"miss": 10}}, 'A key of `cost` is "miss"; did you mean "missed"'),
        ({"cost": {"missed": 0}}, "`cost` missed is 0; it should be greater than 0"),
        ({"cost": "missed=inf"}, "finite"),
        ({"cost": "10:1"}, "`cost` missed is '10:1'"),
        ({"cost": {}}, "`cost` is empty"),
        ({"budget": 0}, "`budget` is 0"),
        ({"budget": 0.1}, "`budget` is 0.1"),
        ({"positive": "fraud"}, '`positive` is "fraud"'),
        ({"objective": AT_BUDGET}, "there is no `budget`"),
        (
            {
                "cost": 10,
                "predictions": RISK.probs[:, 1],
                "labels": RISK.probs[:, 0],
                "regression": True,
            },
            "`cost` needs classes",
        ),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        RISK.compare(**options)


def test_a_cost_needs_to_know_its_class(compared):
    with pytest.raises(InputError, match="name the class that must not be missed in `positive`"):
        nodehone.compare(**compared.files, cost=COST)


def test_the_summary_is_in_plain_words(result):
    text, found = said(result), result.recommendation
    assert text.startswith("Use the refined predictions: ROC AUC rises from")
    assert text.index("Expect about") < text.index("The cost per 100") < text.index(found.chain)
    assert text.index("log loss (NLL)") + len("log loss (") == text.index("NLL")
    assert text.index("(its coverage)") + len("(its ") == text.index("coverage")
    assert "tps puts every class" in text
    assert f'Of the "1" nodes, {found.by_class[1].wrongly_decided:.0%} are wrongly cleared' in text
    decided = result.predictions.query("decided").prediction.value_counts(normalize=True)
    assert f'They get "0" ({decided["0"]:.0%}) or "1" ({decided["1"]:.0%})' in text


def test_each_rival_is_described_and_no_reason_names_an_input():
    slots = ("refine", "calibrate", "score")
    own = [m for m in METHODS.entries().values() if m.function.__module__.startswith("nodehone.")]
    assert {m.name for m in own if m.slot in slots} - {*ABOUT} == {"none"}
    rivals = RISK.compare(methods=["scar", "mean_logit", "correct_smooth", "snaps"]).candidates
    assert rivals.about.str.endswith(".").all()
    reasons = rivals.set_index("method").reason.dropna()
    assert (
        reasons["mean_logit"]
        == "It needs your model's own logits, but only probabilities were given."
    )
    assert len(reasons) == 4
    assert not reasons.str.contains("needs `").any()


def test_a_calibrator_is_not_credited_with_its_refiners_gain(compared):
    found, rivals = compared.result.recommendation, compared.result.candidates
    assert "none" not in (found.refiner, found.calibrator)
    calibrators = rivals.query("stage == 'calibrate'").set_index("method")
    loss, without = found.calibration[0], calibrators.value["none"]
    assert loss.before == pytest.approx(without) != found.nll_before
    assert calibrators.difference[found.calibrator] == pytest.approx(found.nll - without)
    assert f"from {without:.3f} to {found.nll:.3f} with {found.calibrator}" in said(compared.result)


def test_the_refiner_does_not_run_again_once_a_calibrator_wins(compared, monkeypatch):
    found, ran, after = compared.result.recommendation, [], Output.after

    def noting(output, method, params):
        ran.append(method.name)
        return after(output, method, params)

    monkeypatch.setattr(Output, "after", noting)
    chosen = [found.refiner, found.calibrator]
    again = nodehone.compare(**compared.files, train="none", methods=chosen, trials=30)
    assert [again.recommendation.refiner, again.recommendation.calibrator] == chosen
    assert found.refiner not in ran[ran.index(found.calibrator) :]


def test_the_commands_take_cost_budget_and_positive(compared, tmp_path):
    files = [f"--{name}={compared.files[name]}" for name in ("predictions", "edges")]
    flags = ["--cost", "missed=5, false-alarm=2", "--budget=7", "--positive=007"]
    done = nodehone_command("apply", f"--chain={compared.out}", *files, *flags, f"--out={tmp_path}")
    assert 'A miss costs 5 and a false alarm 2, so `prediction` is "007"' in " ".join(
        done.stdout.split()
    ), done.stderr
    assert len(pd.read_csv(tmp_path / "to_review.csv")) == 7
