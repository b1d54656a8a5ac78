"""Promises on labels that are no random sample. benchmarks/advice.py has the full measurement."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import nodehone
from nodehone.cli.main import build_app
from nodehone.comparison.clusters import inferred_groups, labelled_neighbours
from nodehone.comparison.division import Division
from nodehone.comparison.examination import examine
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.probability import softmax
from nodehone.core.roles import NO_NODES, Labels
from nodehone.core.typed import typed_graph
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.sources import Given
from nodehone.store.fitted_chain import FittedChain

from support import query

COUNT = 6_000


def rng(seed=0):
    return np.random.default_rng(seed)


@dataclass(frozen=True)
class World:
    """15% of the nodes are positive. The model is calibrated, and most edges join like nodes."""

    y: np.ndarray
    probs: np.ndarray
    edges: np.ndarray

    def labels(self, nodes):
        return np.where(np.isin(np.arange(COUNT), nodes), self.y, -1)

    def drawn(self, way, seed=0, count=1_000):
        order, risk = rng([seed, 1]).permutation(COUNT), self.probs[:, 1]
        return {
            "random": order[:count],
            "balanced": np.hstack([order[self.y[order] == c][: count // 2] for c in (0, 1)]),
            "by score": np.argsort(rng([seed, 1]).random(COUNT) / risk**0.7)[:count],
            "flagged": np.argsort(-risk)[:count],
        }[way]

    def compare(self, nodes, **options):
        options = {"train": "none", "methods": "stack"} | options
        return nodehone.compare(self.probs, self.edges, self.labels(nodes), **options)

    def claims(self, result):
        """The share promised, each class's coverage among them, the share decided, its errors."""
        table = result.predictions
        promised, decided = table.promised.to_numpy(), table.decided.to_numpy()
        covered = [result.sets[promised & (self.y == c), c].mean() for c in (0, 1)]
        wrong = np.sum(decided & (result.probs.argmax(axis=1) != self.y)) / max(decided.sum(), 1)
        to_score = table.role.isna().sum()
        return promised.sum() / to_score, min(covered), decided.sum() / to_score, wrong


@pytest.fixture(scope="module")
def world():
    y = (rng(1).random(COUNT) < 0.15).astype(int)
    signal = 1.4 * (rng(2).standard_normal(COUNT) + 1.4 * y) - 0.98 + np.log(0.15 / 0.85)
    pairs = rng(3).integers(COUNT, size=(2, 30_000))
    kept = (y[pairs[0]] == y[pairs[1]]) | (rng(4).random(30_000) < 0.3)
    return World(y, softmax(np.stack([0 * signal, signal], axis=1)), pairs[:, kept])


@pytest.fixture(scope="module")
def plain(world):
    return world.compare(world.drawn("random"))


def said(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize(
    ("way", "found", "least"),
    [
        ("random", "random", 58),
        ("balanced", "by_class", 57),
        ("by score", "by_attributes", 60),
        ("flagged", "unknown", 60),
    ],
)
def test_the_way_is_found(world, way, found, least):
    def way_of(seed):
        given = Given(world.probs, world.edges, world.labels(world.drawn(way, seed)), "none")
        return examine(read_problem(given), "auto", Division()).way

    assert [way_of(seed) for seed in range(60)].count(found) >= least


@pytest.mark.parametrize("way", ["balanced", "by score"])
def test_weighted_promises_hold_and_are_not_empty(world, way):
    results = [world.compare(world.drawn(way, seed)) for seed in range(6)]
    promised, covered, decided, errors = np.mean(list(map(world.claims, results)), axis=0)
    assert promised > 0.8
    assert covered > 0.86
    assert decided > 0.35
    assert errors < 0.06
    for result in results:
        to_score = result.predictions.role.isna().to_numpy()
        assert result.probs[to_score, 1].mean() == pytest.approx(world.y[to_score].mean(), abs=0.04)
        assert result.recommendation.objective == "roc_auc"
    assert "this is an estimate and no proof" in said(results[0])


def test_a_node_unlike_every_labelled_one_keeps_its_prediction_here_and_in_apply(world, tmp_path):
    risk = world.probs[:, 1]
    nodes = rng().permutation(np.flatnonzero(risk > np.quantile(risk, 0.3)))[:1_000]
    result = world.compare(nodes, out=tmp_path)
    table, lowest = result.predictions, risk < np.quantile(risk, 0.25)
    assert "The labelled nodes have higher scores" in said(result)
    assert (result.sampled, result.guaranteed) == ("by_attributes", True)
    np.testing.assert_allclose(result.probs[lowest], world.probs[lowest], rtol=1e-12)
    assert result.sets[lowest].all()
    assert not (table.promised | table.decided)[lowest].any()
    assert table.promised[table.role.isna() & (risk > np.quantile(risk, 0.35))].all()
    again = nodehone.apply(tmp_path, world.probs, world.edges).predictions
    pd.testing.assert_frame_equal(
        again.drop(columns=["label", "suspect"]), table.drop(columns=["label", "suspect"])
    )


def test_flagged_labels_promise_nothing_until_the_listed_nodes_are_labelled(world, tmp_path):
    flagged = world.drawn("flagged")
    result = world.compare(flagged, out=tmp_path)
    np.testing.assert_allclose(result.probs, world.probs, rtol=1e-12)
    assert (result.guaranteed, result.sampled) == (False, "unknown")
    assert not result.predictions[["promised", "decided"]].any(axis=None)
    for text in (said(result), (tmp_path / "report.html").read_text()):
        assert "label the 300 random nodes in to_label.csv" in text
        assert "% coverage" not in text
        assert "can be decided" not in text
    audit = pd.read_csv(tmp_path / "to_label.csv").node.to_numpy()
    assert list(map(str, audit)) == result.to_label
    assert len(np.setdiff1d(audit, flagged)) == 300

    mended = world.compare(np.append(flagged, audit), audit=audit, train=None, out=tmp_path)
    roles = mended.predictions.role
    assert (mended.guaranteed, mended.recommendation.refiner) == (True, "stack")
    assert np.isin(np.flatnonzero(roles == "test"), audit).all()
    assert (roles[flagged] == "val").all()
    assert world.claims(mended)[0] == 1
    assert not (tmp_path / "to_label.csv").exists()


def test_labels_that_another_model_flagged_get_no_promise_unless_the_user_vouches(world):
    older = np.log(world.probs[:, 1] / world.probs[:, 0]) + 0.7 * rng(9).standard_normal(COUNT)
    flagged = np.argsort(-older)[:1_500]
    result = world.compare(flagged, methods="tps")
    assert (result.guaranteed, result.sampled, len(result.to_label)) == (False, "unknown", 300)
    assert "another model flagged the nodes to label" in said(result)
    assert world.compare(flagged, methods="tps", sampled="by_attributes").guaranteed


def test_an_audit_makes_labels_of_one_class_safe(world):
    confirmed = rng().permutation(np.flatnonzero(world.y))[:300]
    audit = rng().permutation(np.setdiff1d(np.arange(COUNT), confirmed))[:600]
    result = world.compare(np.append(confirmed, audit), audit=audit)
    rest = result.predictions.promised.to_numpy()
    assert result.probs[rest, 1].mean() == pytest.approx(world.y[rest].mean(), abs=0.04)
    before, after = (
        nodehone.metrics.nll(p[rest], world.y[rest]) for p in (world.probs, result.probs)
    )
    assert after < before


def test_an_audit_makes_flagged_labels_with_times_safe(world):
    flagged = world.drawn("flagged")
    audit = rng().permutation(np.setdiff1d(np.arange(COUNT), flagged))[:600]
    time = rng().random(COUNT) + np.isin(np.arange(COUNT), audit)
    result = world.compare(np.append(flagged, audit), audit=audit, label_time=time)
    rest = result.predictions.promised.to_numpy()
    assert rest.sum() == COUNT - 1_600
    before, after = (
        nodehone.metrics.nll(p[rest], world.y[rest]) for p in (world.probs, result.probs)
    )
    assert after <= before


def test_without_a_model_a_quota_of_each_class_is_not_taken_for_random(world):
    edges = rng(5).integers(COUNT, size=(2, 9_000))
    balanced, random = (world.labels(world.drawn(way, count=200)) for way in ("balanced", "random"))
    assert not nodehone.compare(None, edges, balanced).guaranteed
    assert nodehone.compare(None, edges, balanced, label_weight=1 + 5.0 * (1 - world.y)).guaranteed
    result = nodehone.compare(None, edges, random)
    assert result.guaranteed
    assert "There was no model" in said(result)


def test_an_audit_is_checked_too(world):
    nodes, flagged = world.drawn("random"), world.drawn("flagged", count=300)
    assert not world.compare(np.union1d(nodes, flagged), audit=flagged).guaranteed
    unlabelled = np.setdiff1d(np.arange(COUNT), nodes)[:50]
    with pytest.raises(InputError, match="None of the 50 nodes in `audit` has a label"):
        world.compare(nodes, audit=unlabelled)
    partly = world.compare(nodes, audit=np.append(nodes[:300], unlabelled))
    assert "50 of the 350 audit nodes have no label" in partly.recommendation.warnings[0]
    assert partly.recommendation.test_nodes == 300


def test_the_users_word_and_weights_hold_unless_the_nodes_refute_them(world):
    balanced, options = world.drawn("balanced"), {"methods": "tps"}
    weights = np.bincount(world.y)[world.y] / 500
    weighted = world.compare(balanced, label_weight=weights, **options)
    assert weighted.guaranteed
    assert "estimate" not in said(weighted)
    assert weighted.recommendation.objective == "roc_auc"
    assert world.compare(balanced, sampled="by_class", **options).guaranteed
    for wrong in ({"sampled": "random"}, {"label_weight": 1 / weights}):
        assert not world.compare(balanced, **wrong, **options).guaranteed
    with pytest.raises(InputError, match="leave one of them out"):
        world.compare(balanced, sampled="random", label_weight=weights)
    with pytest.raises(InputError, match='did you mean "by_class"'):
        world.compare(balanced, sampled="class")


def test_labels_that_other_models_predicted_are_not_weighted_and_get_no_promise(world):
    logits, nodes = np.log(world.probs), world.drawn("random")
    features = logits[:, 1:] + rng(5).standard_normal((COUNT, 2))
    logits[nodes, 1] -= 1.5
    given = {"train": "none", "features": features, "methods": "tps"}
    result = nodehone.compare(softmax(logits), world.edges, world.labels(nodes), **given)
    assert (result.guaranteed, result.sampled) == (False, "unknown")
    assert "Give every node a fold" in said(result)
    assert "weighted" not in said(result)
    by_score = world.compare(world.drawn("by score"), features=features, methods="tps")
    assert (by_score.guaranteed, by_score.sampled) == (True, "by_attributes")


def test_without_an_answer_on_training_nodes_it_goes_on_and_promises_nothing(world, plain):
    nodes = world.drawn("random")
    silent = world.compare(nodes, train=None)
    np.testing.assert_array_equal(silent.probs, plain.probs)
    np.testing.assert_array_equal(silent.sets, plain.sets)
    assert (silent.guaranteed, plain.guaranteed, silent.to_label) == (False, True, [])
    assert not silent.predictions.decided.any()
    assert 'set `train` to "none"' in said(silent)
    given = silent.chain, world.probs, world.edges
    assert not nodehone.apply(*given).guaranteed
    assert not nodehone.apply(*given, world.labels(nodes)).guaranteed
    assert nodehone.apply(*given, world.labels(nodes), train="none").guaranteed


def test_it_refuses_only_where_both_signs_of_training_show(world):
    nodes = world.drawn("random")
    labels, logits = world.labels(nodes), np.log(world.probs)
    memorised = logits + 1.5 * np.eye(2)[world.y] * (labels >= 0)[:, None]
    with pytest.raises(InputError, match="Did these labels train the model"):
        nodehone.compare(softmax(memorised), world.edges, labels)
    answered = nodehone.compare(
        softmax(memorised), world.edges, labels, train="none", methods="tps"
    )
    assert "if some of them trained it" in answered.recommendation.warnings[0]
    timid = nodehone.compare(softmax(logits / 2), world.edges, labels, methods="ppr_prob", trials=4)
    assert "95% interval" not in said(timid)
    assert world.compare(world.drawn("by score"), train=None, methods="tps").sampled != "random"


def test_the_columns_agree(world, plain):
    table, labelled = plain.predictions, world.labels(world.drawn("random")) >= 0
    assert (table.label.notna() == labelled).all()
    assert (table.label[labelled].astype(int) == world.y[labelled]).all()
    assert table.role.value_counts().to_dict() == {"val": 700, "test": 300}
    assert (table.promised == ~labelled).all()
    assert not table.decided[labelled].any()
    assert plain.sets[np.arange(COUNT), plain.probs.argmax(axis=1)].all()
    assert (plain.sets[table.decided].sum(axis=1) == 1).all()
    assert table.decided.mean() > 0.3


def test_a_rare_class_is_not_cleared_wholesale():
    """With 2% positives, calling every node negative would be within the bound on errors."""
    y = (rng(1).random(COUNT) < 0.02).astype(int)
    probs = softmax(np.stack([0 * y, rng(2).standard_normal(COUNT) + y - 4.4], axis=1))
    labels = np.where(rng(3).random(COUNT) < 0.5, y, -1)
    result = nodehone.compare(probs, [[0], [1]], labels, train="none", methods="tps")
    decided = result.predictions.decided.to_numpy()
    assert decided[(labels < 0) & (y == 0)].mean() > 0.1
    assert decided[(labels < 0) & (y == 1)].mean() < 0.25


@pytest.mark.parametrize(
    ("count", "rare", "test"),
    [(1_000, 2, 300), (4_000, 2, 500), (40_000, 2, 2_000), (8_000, 80, 1_792)],
)
def test_no_more_labels_measure_than_the_promises_need(count, rare, test):
    labels = Labels(np.arange(count), (np.arange(count) % rare == 0).astype(int))
    assert len(Division().test_nodes(labels, NO_NODES)) == test


def test_reviewed_alerts_are_spread_but_move_no_threshold(world, plain):
    to_score = np.flatnonzero(plain.predictions.role.isna())
    alerts = to_score[np.argsort(-plain.probs[to_score, 1])[:300]]
    for nodes in (alerts, np.append(alerts, world.drawn("random"))):
        applied = nodehone.apply(plain.chain, world.probs, world.edges, world.labels(nodes))
        chain = applied.updated_chain
        assert (applied.guaranteed, applied.predictions.decided.any()) == (False, False)
        assert "These labels move no threshold" in said(applied)
        assert "were weighted" not in said(applied)
        np.testing.assert_array_equal(chain.calibration.scores, plain.chain.calibration.scores)
        assert set(map(str, alerts)) <= set(chain.labels["train"].ids)
        assert np.abs(applied.probs - plain.probs).max() > 0.1
        for again in (None, world.labels(np.append(alerts, world.drawn("random")))):
            assert not nodehone.apply(chain, world.probs, world.edges, again).guaranteed
    few = world.labels(np.append(alerts[:12], world.drawn("random")))
    assert not nodehone.apply(plain.chain, world.probs, world.edges, few).guaranteed

    audit = np.array(applied.to_label, int)
    labels = world.labels(np.append(alerts, audit))
    assert nodehone.apply(plain.chain, world.probs, world.edges, labels, audit=audit).guaranteed


def test_drift_is_named_and_tomorrow_starts_from_today(world, tmp_path):
    features = pd.DataFrame(
        {"age": rng().standard_normal(COUNT) + world.y, "size": rng(5).random(COUNT)}
    )
    first = world.compare(world.drawn("random"), features=features)
    drifted = softmax(np.log(world.probs) + np.array([0, 1]))
    today = {"predictions": drifted, "edges": world.edges, "features": features.assign(age=0.0)}
    stale = nodehone.apply(first.chain, **today)
    assert not stale.predictions[["promised", "decided"]].any(axis=None)
    assert stale.drift.input[0] == 'the feature "age"'
    assert stale.drift["shift"][0] == pytest.approx(
        np.hypot(1, 0.15 / features.age.std()), abs=0.02
    )
    assert 'the score for the class "1" by 0.' in said(stale)
    assert "size" not in said(stale)

    fresh = rng(7).permutation(np.flatnonzero(first.predictions.role.isna()))[:800]
    renewed = nodehone.apply(first.chain, **today, labels=world.labels(fresh), out=tmp_path)
    tomorrow = nodehone.apply(tmp_path, **today, out=tmp_path)
    assert (renewed.guaranteed, renewed.sampled, tomorrow.guaranteed) == (True, "random", True)
    assert renewed.predictions.decided.any()
    assert tomorrow.drift.empty
    same = [table.predictions.drop(columns=["label", "suspect"]) for table in (renewed, tomorrow)]
    pd.testing.assert_frame_equal(*same)


def test_fit_checks_and_weighs_its_calibration_nodes(world):
    def fitted(way, method="tps"):
        nodes = world.drawn(way)
        chain = nodehone.fit(method, world.probs, world.edges, world.y, calibration_index=nodes)
        applied = nodehone.apply(chain, world.probs, world.edges)
        return applied, applied.sets[np.arange(COUNT), world.y][applied.predictions.promised]

    applied, covered = fitted("balanced")
    assert applied.sampled == "by_class"
    assert covered.mean() == pytest.approx(0.9, abs=0.045)  # three standard errors of one draw
    assert not fitted("flagged")[0].guaranteed
    assert "drawn one by one at random" in fitted("balanced", "graph_blind")[0].coverage


def test_labels_that_follow_another_models_scores_are_weighted_for_all_models(world):
    better = softmax(
        np.stack([0 * world.y, 2 * rng(9).standard_normal(COUNT) + 4 * world.y - 3.7], 1)
    )
    labels, models = world.labels(world.drawn("by score")), {"new": better, "old": world.probs}
    result = nodehone.compare(models, world.edges, labels, train="none", methods="tps")
    assert (result.recommendation.model, result.sampled) == ("new", "by_attributes")
    assert result.guaranteed
    assert (
        'weighted by the model "old"' in nodehone.apply(result.chain, better, world.edges).coverage
    )


def test_values_that_were_labelled_where_they_are_high_get_weighted_intervals():
    predicted = rng().random(COUNT)
    y = predicted + (1.1 - predicted) * rng(1).standard_normal(COUNT)
    covered = []
    for seed in range(8):
        labels = np.where(rng(seed + 2).random(COUNT) < 0.05 + 0.5 * predicted**2, y, np.nan)
        given = {"train": "none", "regression": True, "methods": "residual"}
        result = nodehone.compare(predicted, [[0], [1]], labels, **given)
        low, high = result.intervals.T
        covered.append(((low <= y) & (y <= high))[result.predictions.promised].mean())
    assert np.mean(covered) == pytest.approx(0.9, abs=0.025)


class TestGroups:
    @pytest.fixture(scope="class")
    @staticmethod
    def accounts(world):
        """Four nodes of one class form a clique. A fifth of the cliques are labelled."""
        order = np.argsort(world.y, kind="stable").reshape(-1, 4)
        group = np.empty(COUNT, int)
        group[order] = np.arange(len(order))[:, None]
        first, second = np.triu_indices(4, 1)
        cliques = np.stack([order[:, first].ravel(), order[:, second].ravel()])
        edges = np.hstack([cliques, rng().integers(COUNT, size=(2, 6_000))])
        return (
            World(world.y, world.probs, edges),
            group,
            np.flatnonzero(rng(6).random(1_500)[group] < 0.2),
        )

    def test_no_group_is_in_two_roles_or_folds_and_none_reaches_its_own_rows(self, accounts):
        world, group, nodes = accounts
        result = world.compare(nodes, label_group=group)
        assert (result.sampled, result.guaranteed) == ("by_group", True)
        roles = result.predictions.role
        assert roles[nodes].groupby(group[nodes]).nunique().max() == 1
        val = np.array(result.chain.labels["val"].ids, int)
        assert pd.Series(result.chain.folds).groupby(group[val]).nunique().max() == 1
        for role in ("val", "test"):
            own = group == group[np.flatnonzero(roles == role)[0]]
            flipped = World(np.where(own, 1 - world.y, world.y), world.probs, world.edges)
            again = flipped.compare(nodes, label_group=group)
            np.testing.assert_array_equal(again.probs[own], result.probs[own])
            assert np.array_equal(again.probs, result.probs) == (role == "test")

    def test_unnamed_groups_are_noticed_and_flatter_no_gain(self, accounts):
        world, _, nodes = accounts
        result = world.compare(nodes)
        assert not result.guaranteed
        assert "give `label_group` or `label_time`" in said(result)
        rest = result.predictions.role.isna()
        before, after = (
            nodehone.metrics.roc_auc(p[rest], world.y[rest]) for p in (world.probs, result.probs)
        )
        assert result.recommendation.gain == pytest.approx(after - before, abs=0.05)
        assert after > before

    def test_groups_are_inferred_from_cliques_and_from_context_nodes(self, accounts):
        world, group, nodes = accounts
        shared = np.stack([np.arange(COUNT), COUNT + group])
        typed, _ = typed_graph(shared, COUNT, node_type=np.repeat([0, 1], [COUNT, 1_500]))
        is_labelled = np.isin(np.arange(COUNT), nodes)
        np.testing.assert_array_equal(labelled_neighbours(typed, nodes), is_labelled)
        for graph in (typed, Graph.from_edge_index(world.edges, COUNT)):
            pieces = pd.Series(inferred_groups(graph, nodes)).groupby(group[nodes]).nunique()
            assert (pieces == 1).mean() > 0.7

    def test_siblings_of_training_nodes_never_measure(self, accounts):
        world, group, nodes = accounts
        result = world.compare(nodes, label_group=group, train=nodes[:30], methods="tps")
        roles = result.predictions.role
        assert (roles[np.isin(group, group[nodes[:30]])] == "train").all()
        assert "in groups that trained the model" in result.recommendation.warnings[0]
        with pytest.raises(InputError, match="are in 3 groups"):
            world.compare(nodes, label_group=group % 3)
        given = {"val_index": nodes[::2], "calibration_index": nodes[1::2]}
        with pytest.raises(InputError, match="shares its group"):
            nodehone.fit("tps", world.probs, None, world.y, label_group=group, **given)


class TestTime:
    TIME = rng(8).permutation(COUNT)
    TRAIN, PAST = np.flatnonzero(TIME < 300), np.flatnonzero(TIME < 2_400)

    @pytest.mark.parametrize("method", ["stack", "correct_smooth"])
    def test_no_row_sees_a_later_label(self, world, method):
        """Training labels lie in all periods. The chain is fixed, as its choice reads them all."""
        val, test = (np.flatnonzero(part) for part in (self.TIME < 1_500, self.TIME // 300 == 5))
        train, val, test = (
            np.union1d(val[::4], test[::4]),
            np.setdiff1d(val, val[::4]),
            np.setdiff1d(test, test[::4]),
        )
        roles = {"train_index": train, "val_index": val, "calibration_index": test, "trials": 4}

        def probs(y):
            given = world.probs, world.edges
            chain = nodehone.fit(f"{method}+vector", *given, y, label_time=self.TIME, **roles)
            assert "trained on labels that are as late" in chain.promise.reason
            return nodehone.apply(chain, *given).probs

        first = probs(world.y)
        for cut in (700, 1_300, 1_500):
            changed = (probs(np.where(cut <= self.TIME, 1 - world.y, world.y)) != first).any(axis=1)
            assert not changed[cut >= self.TIME].any()
            assert changed.any() == (cut < 1_500)

    @pytest.fixture(scope="class")
    @classmethod
    def timed(cls, world, tmp_path_factory):
        out = tmp_path_factory.mktemp("timed")
        days = pd.Timestamp("2020-01-01") + pd.to_timedelta(cls.TIME // 10, "D")
        return out, world.compare(cls.PAST, train=cls.TRAIN, label_time=pd.Series(days), out=out)

    def test_the_latest_labels_measure_and_change_no_earlier_row(self, world, timed):
        result, options = timed[1], {"train": self.TRAIN, "label_time": self.TIME // 10}
        is_test = (result.predictions.role == "test").to_numpy()
        assert (result.sampled, result.guaranteed) == ("by_time", True)
        assert result.recommendation.refiner == "stack"
        assert (is_test == ((self.TIME >= 1_900) & (self.TIME < 2_400))).all()
        flipped = World(np.where(is_test, 1 - world.y, world.y), world.probs, world.edges)
        again, earlier = flipped.compare(self.PAST, **options), self.TIME < 1_900
        pd.testing.assert_frame_equal(again.predictions[earlier], result.predictions[earlier])
        np.testing.assert_array_equal(again.probs, result.probs)
        assert not again.guaranteed
        assert "the coverage fell short in the past" in said(again)

    def test_the_report_shows_each_period_and_the_chain_keeps_the_order(self, world, timed):
        out, result = timed
        periods = result.recommendation.periods
        assert [each.labels for each in periods] == [400] * 4 + [500]
        assert (periods[0].start, periods[-1].end) == ("2020-01-31", "2020-08-27")
        assert [each.coverage is None for each in periods] == [True] * 2 + [False] * 3
        assert query(out, "SELECT periods[5].errors FROM recommendation") == [(periods[4].errors,)]
        assert "2020-08-27" in (out / "report.html").read_text()
        np.testing.assert_array_equal(
            nodehone.apply(out, world.probs, world.edges).probs, result.probs
        )

        newer = np.flatnonzero((self.TIME >= 2_400) & (self.TIME < 3_400))
        given = world.probs, world.edges, world.labels(newer)
        applied = nodehone.apply(out, *given, label_time=self.TIME)
        assert applied.guaranteed
        assert self.TIME[applied.predictions.role == "test"].min() == 3_100
        earlier = self.TIME < 1_900
        np.testing.assert_array_equal(applied.probs[earlier], result.probs[earlier])

    def test_fit_keeps_later_training_labels_from_the_calibration_nodes_without_tuning(self, world):
        train, test = np.flatnonzero(self.TIME % 4 == 0), np.flatnonzero(self.TIME // 4 // 100 == 5)
        roles = {"train_index": train, "calibration_index": np.setdiff1d(test, train)}
        first, second = (
            nodehone.fit(
                "correct_smooth", world.probs, world.edges, y, label_time=self.TIME, **roles
            )
            for y in (world.y, np.where(self.TIME >= 2_400, 1 - world.y, world.y))
        )
        np.testing.assert_array_equal(first.calibration.scores, second.calibration.scores)
        assert not nodehone.apply(first, world.probs, world.edges).guaranteed

    def test_a_group_that_spans_periods_reaches_none_of_its_own_rows(self, world):
        group = self.TIME // 400 * 1_000 + rng().integers(150, size=COUNT)
        group[np.isin(self.TIME, [500, 1_000, 1_500])] = -1
        edges = np.hstack([world.edges, np.flatnonzero(group == -1)[[[0, 1, 0], [1, 2, 2]]]])
        own, options = group == -1, {"label_time": self.TIME, "label_group": group}
        first, second = (
            World(y, world.probs, edges).compare(self.PAST, **options)
            for y in (world.y, np.where(own, 1 - world.y, world.y))
        )
        np.testing.assert_array_equal(first.probs[own], second.probs[own])
        assert not np.array_equal(first.probs, second.probs)


def test_the_commands_take_the_labels_columns_and_name_their_flags(world, tmp_path):
    nodes = world.drawn("balanced")
    table = pd.DataFrame({"node": nodes, "label": world.y[nodes]})
    table.assign(weight=np.bincount(world.y)[table.label]).to_csv(tmp_path / "l.csv", index=False)
    pd.DataFrame(world.probs).add_prefix("p").to_csv(tmp_path / "p.csv", index_label="node")
    pd.DataFrame(world.edges.T, columns=["source", "target"]).to_csv(
        tmp_path / "e.csv", index=False
    )
    files = [f"--{name}={tmp_path / name[0]}.csv" for name in ("labels", "predictions", "edges")]
    line = [
        "compare",
        *files,
        "--methods=tps",
        "--columns=labels.weight=weight",
        f"--out={tmp_path / 'out'}",
    ]
    silent = CliRunner().invoke(build_app(), line, catch_exceptions=False)
    assert 'set --train to "none"' in " ".join(silent.output.split())
    CliRunner().invoke(
        build_app(), [*line, "--train=none", "--sampled=by_class"], catch_exceptions=False
    )
    stored = json.loads((tmp_path / "out" / "recommendation.json").read_text())
    assert stored["sampling"] == "The labels count by your weights."
    assert stored["promise"] == vars(FittedChain.read(tmp_path / "out").promise)
    assert (stored["promise"]["coverage"], stored["promise"]["sampled"]) == (True, "by_class")


def test_the_listed_nodes_are_found_again_whatever_their_ids(world, tmp_path):
    ids, flagged = np.array([f"-{node}x" for node in range(COUNT)]), world.drawn("flagged")
    given = pd.DataFrame(world.probs, pd.Index(ids, name="node")), pd.DataFrame(ids[world.edges.T])
    truth = pd.Series(world.y, ids)
    first = nodehone.compare(*given, truth.iloc[flagged], train="none", out=tmp_path)
    labels = truth[[*ids[flagged], *first.to_label]]
    audited = nodehone.compare(*given, labels, audit=tmp_path / "to_label.csv", methods="tps")
    assert audited.guaranteed
