"""Intervals from the test nodes and the replicates together."""

import numpy as np
import pandas as pd
import pytest
from fabricated import Score, fabricate
from scipy import stats

from nodehone.conformal.jackknife import set_jackknives
from nodehone.conformal.outcomes import Outcomes, draw_splits, true_scores
from nodehone.conformal.procedure import Calibration
from nodehone.core.chain import parse_chain
from nodehone.core.inputs import Inputs
from nodehone.metrics.jackknife import BUCKETS, bucket_of, jackknife_of_mean
from nodehone.pipeline.measure import OF_CALIBRATION
from nodehone.pipeline.pipeline import Pipeline
from nodehone.pipeline.search import Budget
from nodehone.store.database import open_database
from nodehone.store.paired import paired_intervals

from support import query, run_study, tiny_experiment, toy_inputs

NODES = np.arange(2_000)


def test_buckets_are_even_and_never_change():
    # SplitMix64's first output from the seed 0 is 0xE220A8397B1DCDAF.
    assert bucket_of(np.array([0])) == [0xE2 >> 2]
    assert stats.chisquare(np.bincount(bucket_of(np.arange(64_000) * 64))).pvalue > 0.01


@pytest.mark.parametrize("classes", [2, 3])
def test_a_jackknife_is_the_change_without_each_bucket(classes):
    inputs, test = toy_inputs(nodes=450, classes=classes)
    output = Pipeline().apply(inputs)
    found, whole = (
        output.at(test).jackknives(OF_CALIBRATION),
        output.at(test).measure(OF_CALIBRATION),
    )
    assert set(whole) - set(found) == {"ece15_floor", "ece20_floor", "flipped"}
    for bucket in range(0, BUCKETS, 7):
        without = output.at(test[bucket_of(test.index) != bucket]).measure(found)
        changes = {name: found[name][bucket] for name in found}
        assert changes == pytest.approx({n: without[n] - whole[n] for n in found}, abs=1e-12)


def scores_of(method, hits, nodes=NODES, **cell):
    return Score(method, hits.mean(), jackknife=jackknife_of_mean(hits, nodes), **cell)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Hits [method, split, seed, node] of 70% and 74%, and a database of parts of them."""
    hits = np.random.default_rng(0).random((2, 3, 2, len(NODES))) < [[[[0.7]]], [[[0.74]]]]
    four_more = hits[0, 0, 0] | np.isin(NODES, np.flatnonzero(~hits[0, 0, 0])[:4])
    scores = [
        scores_of("ab"[method], hits[method, split, seed], split=split, seed=seed, dataset=name)
        for name, shape in {"splits": (3, 2), "seeds": (1, 2), "one run": (1, 1)}.items()
        for method, split, seed in np.ndindex(2, *shape)
    ]
    scores += [
        *(s._replace(dataset="mixed") for s in scores[1:12]),
        scores[0]._replace(dataset="mixed", jackknife=None),
        *(scores_of(method, hits[0, 0, 0], dataset="same") for method in "ab"),
        scores_of("a", hits[0, 0, 0], dataset="few"),
        scores_of("b", four_more, dataset="few"),
    ]
    return fabricate(tmp_path_factory.mktemp("results"), scores), hits


def compared(results, dataset, columns="ci_low, ci_high"):
    sql = f"SELECT {columns} FROM comparisons WHERE dataset = ? AND method = 'b'"
    return query(results, sql, dataset)[0]


def test_the_interval_adds_the_variances_of_nodes_and_splits(made):
    results, hits = made
    gains = (1.0 * hits[1] - hits[0]).mean(axis=1)
    without = np.array([gains[:, bucket_of(NODES) != b].mean() for b in range(BUCKETS)])
    of_nodes, of_splits = 63 * without.var(), gains.mean(axis=1).var(ddof=1) / 3
    freedom = (of_nodes + of_splits) ** 2 / (of_nodes**2 / 63 + of_splits**2 / 2)
    margin = stats.t.ppf(0.975, freedom) * np.sqrt(of_nodes + of_splits)
    low, high = compared(results, "splits")
    assert (low + high) / 2 == pytest.approx(gains.mean())
    assert (high - low) / 2 == pytest.approx(margin, rel=0.01)  # the fourth moment may widen it


def test_one_run_has_about_the_paired_interval_of_its_nodes(made):
    results, hits = made
    plain = stats.ttest_rel(1.0 * hits[1, 0, 0], 1.0 * hits[0, 0, 0]).confidence_interval()
    assert np.ptp(compared(results, "one run")) == pytest.approx(np.ptp(plain), rel=0.2)


def test_the_column_says_what_is_covered(made):
    covers = [compared(made[0], name, "covers") for name in ("splits", "seeds", "one run", "mixed")]
    assert covers == [("nodes and splits",), ("nodes and seeds",), ("nodes",), ("splits",)]


def test_equal_predictions_are_tied_and_four_nodes_decide_nothing(made):
    assert compared(made[0], "same", "ci_low, ci_high, p_value") == (0, 0, 1)
    assert compared(made[0], "few", "significant") == (False,)  # the exact p is 0.125


def test_any_two_results_can_be_paired(made):
    cell = {"experiment": "made", "dataset": "splits", "corruption": "gaussian", "severity": 0.0}
    cell |= {"metric": "accuracy", "backbone": "mlp", "baseline_backbone": "mlp", "baseline": "a"}
    pairs = pd.DataFrame([cell | {"method": "absent"}, cell | {"method": "b"}], index=[7, 3])
    with open_database(made[0]) as connection:
        found, none = (paired_intervals(connection, wanted) for wanted in (pairs, pairs[:1]))
    assert found.loc[7].isna().all()
    assert none.loc[7].isna().all()
    assert (found.ci_low[3], found.ci_high[3]) == pytest.approx(compared(made[0], "splits"))


def test_a_set_sizes_jackknife_foretells_its_spread_over_pools():
    """Most of that spread comes through the threshold, which test nodes alone do not show."""
    rng, pool, sizes, errors = np.random.default_rng(0), np.arange(1_000), [], []
    for _ in range(80):
        labels = rng.integers(6, size=len(pool))
        inputs = Inputs().with_logits(rng.normal(size=(len(pool), 6)) + 1.5 * np.eye(6)[labels])
        chain = parse_chain("tps+split", ("score", "conformal"), {})
        output = Pipeline().extend(chain, inputs, Budget()).apply(inputs)
        true = true_scores(output.scores, labels, pool)
        nodes, test = draw_splits(pool, 500, 500, 20, rng)

        def at(level, output=output, true=true, nodes=nodes, test=test):
            calibration = Calibration.sorted(nodes, true[nodes])
            thresholds = output.procedure.thresholds(calibration, test, level, rng)
            return Outcomes.of(output.scores, true, test, thresholds)

        changes = set_jackknives(at(0.1), lambda level: at(level).metrics(), 0.1, 500, 1)
        sizes.append(at(0.1).metrics()["set_size"])
        errors.append(np.sqrt(63 * changes["set_size"].var()))
    assert np.mean(errors) == pytest.approx(np.std(sizes), rel=0.25)


@pytest.mark.parametrize(
    ("graph", "splits", "severity", "gain"), [("pubmed", 1, 2, 0.2), ("cora", 3, 0, 0.15)]
)
def test_a_large_gain_on_few_splits_of_a_real_graph_is_significant(
    tmp_path, mirror, graph, splits, severity, gain
):
    experiment = tiny_experiment(
        datasets=[graph],
        splits=splits,
        backbones=["logistic"],
        corruption={"kind": "gaussian", "severities": [severity], "draws": 1},
        methods=["none", "appnp", "ppr_prob", "pts"],
    )
    run_study(tmp_path, experiment, data_mirror=str(mirror))
    gains = "FROM comparisons WHERE baseline = 'none' AND metric = 'accuracy' AND method = 'pts'"
    assert query(tmp_path, f"SELECT difference, winner {gains}") == [
        (pytest.approx(gain, abs=0.04), "pts")
    ]


@pytest.mark.parametrize(
    "keys",
    [
        {"task": "calibrate", "methods": ["none", "temperature"]},
        {"task": "shift", "methods": ["none", "appnp"], "split": "covariate"},
        {"task": "ood", "methods": ["msp", "energy"]},
        {"task": "conformal", "methods": ["tps", "aps+classwise"], "slab_directions": 2},
        {"task": "inductive", "methods": ["tps+stale", "aps+nodeex"], "orders": 2},
    ],
    ids=lambda keys: keys["task"],
)
def test_every_ranked_metric_of_a_task_covers_its_nodes(tmp_path, keys):
    graph = {"name": "csbm", "nodes": 900, "classes": 3, "features": 8}
    run_study(tmp_path, tiny_experiment(datasets=[graph], trials=2, **keys))
    ranked = "metric IN (SELECT name FROM stored.metrics WHERE better IS NOT NULL)"
    assert query(tmp_path, f"SELECT DISTINCT covers FROM comparisons WHERE {ranked}") == [
        ("nodes",)
    ]
