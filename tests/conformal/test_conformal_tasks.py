"""The tasks ``conformal`` and ``inductive``, from a config to the leaderboard."""

import json

import numpy as np
import pytest

from nodehone.conformal.arrival import grow
from nodehone.core.errors import InputError
from nodehone.core.method import METHODS
from nodehone.data.source import SOURCES
from nodehone.data.sources.csbm import load_csbm
from nodehone.data.splits.growing import growing

from support import planned, query, run_study, tiny_experiment

GRAPH = {"name": "csbm", "nodes": 400, "classes": 3, "features": 8}
GCN = {"name": "gcn", "hidden": 8, "epochs": 40}
CFGNN = {"name": "cfgnn", "epochs": 10, "warm_up": 5}
PROCEDURES = [name for name, method in METHODS.entries().items() if method.slot == "conformal"]
FOR_CLASSES = ("classwise", "decide", "label_shift")


def sets(**changes):
    keys = {"task": "conformal", "datasets": [GRAPH], "backbones": [GCN], "methods": ["tps"]}
    return tiny_experiment(**keys | {"trials": 5, "slab_directions": 5, "repeats": 60} | changes)


def grows(**changes):
    keys = {"task": "inductive", "datasets": [GRAPH | {"nodes": 900, "degree": 10, "signal": 1}]}
    keys |= {"backbones": [GCN], "orders": 60, "checkpoints": 2, "trials": 5}
    return tiny_experiment(**keys | changes)


def own_graph(path, labels, data):
    np.savez(path, x=data.features, y=labels, edge_index=data.graph.edge_index)
    return {"name": "mine", "file": str(path)}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformal")
    data = load_csbm(nodes=400, features=4)
    noise = np.random.default_rng(0).normal(size=400)
    values = 5_000 + 100 * (data.graph.symmetric() @ data.features[:, 0] + 0.2 * noise)
    valued = own_graph(folder / "values.npz", values, data) | {"regression": True}
    noisy = {"kind": "gaussian", "severities": [0, 3], "draws": 1}
    scores = ["tps", "aps", "raps", "daps", "snaps", CFGNN, "pts+temperature+daps", "pts+graphlcp"]
    run_study(
        folder,
        sets(name="sets", methods=[*scores, *PROCEDURES], corruption=noisy),
        sets(
            name="intervals",
            datasets=[valued],
            backbones=[{"name": "gcn", "layers": 1, "learning_rate": 0.05, "epochs": 150}],
            methods=["cqr", CFGNN, *(p for p in PROCEDURES if p not in FOR_CLASSES)],
        ),
        sets(name="shifted", calibration="clean", corruption=noisy),
        grows(name="nodes", methods=["stale", "nodeex"]),
        grows(name="edges", arrival="edges", methods=["aps+stale", "aps+edgeex", "aps+nodeex"]),
        grows(name="chain", methods=["pts+temperature+daps"], orders=10),
        grows(name="values", datasets=[valued], methods=["cqr"], orders=10),
    )
    return folder


def checks(results, experiment):
    sql = "SELECT method, severity, league, verdict FROM coverage_checks WHERE experiment = ?"
    return query(results, sql + " ORDER BY ALL", experiment)


@pytest.mark.parametrize(("experiment", "count"), [("sets", 36), ("intervals", 11)])
def test_every_guarantee_holds_on_both_sides(results, experiment, count):
    rows = query(
        results,
        "SELECT method, abs(coverage - expected) / band, band FROM coverage_checks "
        "WHERE experiment = ? AND league <> 'no guarantee'",
        experiment,
    )
    assert len(rows) == count
    assert [method for method, off, band in rows if off > 1 or band > 0.03] == []


def test_leagues_and_ranks(results):
    board = "SELECT method, league, rank FROM leaderboard WHERE experiment = 'sets' AND metric = ?"
    leagues = {method: league for method, league, _ in query(results, board, "set_size")}
    assert {m for m in leagues if leagues[m] != "standard"} == {
        "baselcp",
        "cfgnn",
        "covariate_shift",
        "label_shift",
    }
    assert (leagues["baselcp"], leagues["cfgnn"]) == ("no guarantee", "reads training labels")
    assert {rank for *_, rank in query(results, board, "coverage")} == {None}
    assert 1 in {rank for *_, rank in query(results, board, "worst_slab_coverage")}


def test_each_class_is_covered_and_decisions_keep_their_bound(results):
    sql = "SELECT metric, mean FROM leaderboard WHERE experiment = 'sets' AND severity = 0"
    classwise, decide = (
        dict(query(results, f"{sql} AND method = ?", m)) for m in ("classwise", "decide")
    )
    assert classwise["worst_class_coverage"] > 0.88
    assert decide.keys() == {"decided_share", "decided_error"}
    assert decide["decided_error"] < 0.06 < decide["decided_share"]


def test_calibrating_on_clean_data_fails_under_noise_and_is_not_ranked(results):
    assert checks(results, "shifted") == [
        ("tps", 0, "no guarantee", "holds"),
        ("tps", 3, "no guarantee", "under-covers"),
    ]
    sql = "SELECT rank FROM leaderboard WHERE experiment = 'shifted' AND metric = 'set_size'"
    assert query(results, sql + " ORDER BY severity") == [(1,), (None,)]


def test_regression_learns_labels_in_any_unit(results):
    sql = (
        "SELECT mean FROM leaderboard WHERE experiment = 'intervals' AND metric = ? AND method = ?"
    )
    for method in ("split", "cqr"):
        # Predicting the mean gives 3.3 standard deviations.
        assert query(results, sql, "relative_length", method)[0][0] < 2.6


def test_the_stale_threshold_drifts_and_the_others_hold(results):
    verdicts = {
        (experiment, method): (league, verdict == "holds")
        for experiment in ("nodes", "edges", "chain", "values")
        for method, _, league, verdict in checks(results, experiment)
    }
    assert verdicts.pop(("edges", "aps+nodeex"))[0] == "no guarantee"
    for key in (("nodes", "stale"), ("edges", "aps+stale")):
        assert verdicts.pop(key) == ("no guarantee", False)
    assert list(verdicts.values()) == [("standard", True)] * 4


def test_figures(results):
    from nodehone.report.exhibits import write_exhibits
    from nodehone.report.reader import ExperimentReader
    from nodehone.store.database import open_database

    expected = {
        "shifted": {
            "coverage_checks",
            "coverage_law",
            "size_against_worst_slab",
            "worst_group_coverage",
        },
        "nodes": {"coverage_checks", "coverage_over_time", "set_size_over_time"},
    }
    with open_database(results) as connection:
        for experiment, names in expected.items():
            index = results / experiment / "captions.json"
            write_exhibits(ExperimentReader(connection, experiment), index)
            assert names <= {e["name"] for e in json.loads(index.read_text())["exhibits"]}


def test_no_label_of_the_pool_reaches_a_score_or_a_kernel(tmp_path, monkeypatch):
    from nodehone.evaluation.tasks import conformal
    from nodehone.store.artifacts import read_split

    prepared, prepare = [], conformal._prepare
    monkeypatch.setattr(
        conformal, "_prepare", lambda *a: prepared.append(prepare(*a)) or prepared[-1]
    )
    data = load_csbm(nodes=400, classes=3, features=8)
    labels = data.labels.copy()
    for name in ("true", "scrambled"):
        mine = own_graph(tmp_path / f"{name}.npz", labels, data)
        plan = run_study(tmp_path, sets(datasets=[mine], methods=["pts+daps+graphlcp"], repeats=2))
        pool = read_split(tmp_path / plan.of_stage("split")[0].output).test
        labels[pool] = np.random.default_rng(0).permutation(labels[pool])
    (first, kernel), (second, same) = prepared
    np.testing.assert_array_equal(first.matrix, second.matrix)
    assert (kernel.kernel.transitions != same.kernel.transitions).nnz == 0


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        (sets(calibration="val"), "voids the guarantee"),
        (sets(calibration="clean", corruption={"severities": [1]}), "add 0"),
        (sets(miscoverage=1), "miscoverage"),
        (sets(methods=["cqr"]), "needs values"),
        (sets(datasets=["anaheim"], methods=["pts+cqr"]), "pts needs classes"),
        (sets(datasets=["anaheim"], methods=["cqr"], calibration="stratified"), "needs classes"),
        (sets(methods=["nodeex"]), "Known:"),
        (grows(methods=["nodeex"], split="random"), 'use "growing"'),
        (grows(methods=["nodeex"], corruption="ood_label"), "leaves the split alone"),
    ],
)
def test_refuses(tmp_path, experiment, message):
    with pytest.raises(InputError, match=message):
        planned(tmp_path, experiment)


def test_small_pools(tmp_path):
    with pytest.warns(UserWarning, match="at least 9"):
        run_study(tmp_path, sets(calibration_size=8), sets(name="all", calibration_size=280))
    assert query(tmp_path, "SELECT value FROM results WHERE metric = 'trivial_share'") == [(1,)]
    [(reason,)] = query(tmp_path, "SELECT reason FROM runs WHERE status = 'skipped'")
    assert "lower `calibration_size`" in reason


@pytest.mark.parametrize("arrival", ["nodes", "edges"])
def test_a_graph_grows_from_the_initial_subgraph_to_the_whole(arrival):
    data, rng = load_csbm(nodes=200, classes=2, degree=3), np.random.default_rng(0)
    split = growing(data, 0, rng)
    assert np.bincount(data.labels[split.val]).tolist() == [20, 20]
    initial = split.extra["visible"]
    grown = grow(data.graph, initial, split.test, arrival, 15, rng)

    def edges_at(time):
        present, graph = grown.at(time)
        return {tuple(edge) for edge in present[graph.edge_index].T}

    def induced(nodes):
        return {tuple(edge) for edge in nodes[data.graph.subgraph(nodes).edge_index].T}

    np.testing.assert_array_equal(grown.at(0)[0], initial)
    assert edges_at(0) == induced(initial)
    assert edges_at(grown.checkpoints(3)[-1]) == induced(np.arange(200))
    present, graph = grown.at(grown.calibrated_at)
    if arrival == "nodes":
        assert len(present) == 80 + 15
        assert edges_at(grown.calibrated_at) == induced(present)
    else:
        assert len(edges_at(grown.calibrated_at) - edges_at(0)) == 2 * 15
        assert graph.degree[80:].min() >= 1


@pytest.mark.parametrize(
    ("name", "correlation"),
    [
        *{"anaheim": 0.511, "chicago": 0.610, "twitch_ptbr_views": -0.403}.items(),
        *{"county_education": 0.415, "county_election": 0.612}.items(),
        *{"county_income": 0.595, "county_unemployment": 0.744}.items(),
    ],
)
def test_regression_graphs(real_graph, name, correlation):
    data, size = real_graph(name), SOURCES.get(name).size
    assert data.target.is_values
    assert (*data.features.shape, data.graph.num_edges) == (size.nodes, size.features, size.edges)
    across_edges = np.corrcoef(data.labels[data.graph.edge_index])[0, 1]
    assert across_edges == pytest.approx(correlation, abs=1e-3)
