"""The analyses of a refinement study against plain NumPy, and their figures and tables."""

import json

import matplotlib as mpl
import numpy as np
import pytest
import yaml

from nodehone.core.graph import Graph
from nodehone.core.probability import floored_log
from nodehone.evaluation.analyses import _sweep
from nodehone.evaluation.analyses.energies import potts_energies
from nodehone.evaluation.analyses.homophily import edge_homophily
from nodehone.evaluation.analyses.node_groups import local_homophily
from nodehone.kernels.recurrence import Reaction, Setting
from nodehone.report.exhibits import exhibits_of
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import STYLE
from nodehone.report.tables import Table
from nodehone.store.database import open_database

import oracle
from support import (
    PATH_EDGES,
    ROOT,
    TINY_GRAPH,
    TINY_MLP,
    planned,
    query,
    run_study,
    tiny_experiment,
    toy_inputs,
)

ANALYSES = ["depth", "sensitivity", "transfer", "node_groups", "energies", "run_time", "homophily"]
LADDER = {"kind": "gaussian", "severities": [0, 2], "draws": 2}
FIXED = {"restart": 0.1, "steps": 10}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analyses")
    ladder = tiny_experiment(
        splits=2, corruption=LADDER, methods=["none", "appnp", "ppr_prob", "pts"], analyses=ANALYSES
    )
    fixed = tiny_experiment(
        name="fixed",
        corruption={"kind": "dropped_edges", "severities": [0, 1], "draws": 1},
        methods=[
            "none",
            {"name": "appnp", **FIXED},
            {"name": "ppr_prob", **FIXED},
            {"name": "pts", "sharpen": 16, **FIXED},
        ],
        analyses=ANALYSES,
    )
    backbones = tiny_experiment(
        name="backbones",
        datasets=[TINY_GRAPH, {**TINY_GRAPH, "label": "a $b$", "seed": 1}],
        backbones=[TINY_MLP, {**TINY_MLP, "name": "gcn"}],
        corruption=LADDER,
        methods=["none", "appnp"],
        analyses=["sensitivity"],
    )
    run_study(folder, ladder, fixed, backbones)
    return folder


@pytest.fixture(scope="module")
def exhibits(results):
    with open_database(results) as connection, mpl.rc_context(STYLE):
        readers = (ExperimentReader(connection, name) for name in ("tiny", "fixed", "backbones"))
        return {r.experiment: {e.name: e.content for e in exhibits_of(r)} for r in readers}


def accuracies(results, experiment):
    sql = (
        "SELECT split, severity, draw, method, value FROM results "
        "WHERE experiment = ? AND part = 'test' AND metric = 'accuracy'"
    )
    return {row[:-1]: row[-1] for row in query(results, sql, experiment)}


def points(results, experiment, condition, series="series", y="y"):
    sql = (
        f"SELECT split, severity, draw, {series}, {y} FROM curves "
        f"WHERE experiment = ? AND {condition} GROUP BY ALL"
    )
    return {row[:-1]: row[-1] for row in query(results, sql, experiment)}


@pytest.mark.parametrize("lanes", [1, 16])
def test_a_sweep_agrees_with_the_oracle(lanes, monkeypatch):
    monkeypatch.setattr(_sweep, "lanes_for", lambda anchor: lanes)
    inputs, test = toy_inputs(nodes=300)
    probs, graph = inputs["probs"], inputs["graph"]
    grid = [(a, k, eta) for a in np.linspace(0, 1, 7) for k in (5, 0, 2) for eta in (0, 1, 9)]
    settings = [Setting.restarting(*point) for point in grid]
    scores = _sweep.sweep(graph, probs, Reaction.SHARPEN, settings, test)
    for setting, point in zip(settings, grid, strict=True):
        predicted = oracle.pts(probs, graph.symmetric(), *point).argmax(axis=1)
        assert scores[setting] == np.mean(predicted[test.index] == test.values)
    assert len(set(scores.values())) > 5


def test_sharpening_keeps_deep_propagation_accurate_on_cora(real_graph):
    from sklearn.linear_model import LogisticRegression

    cora = real_graph("cora")
    train, _, test = np.split(np.random.default_rng(0).permutation(cora.num_nodes), [1625, 2166])
    model = LogisticRegression(max_iter=500).fit(cora.features[train], cora.labels[train])
    probs = model.predict_proba(cora.features)

    def loss(anchor, reaction, sharpen):
        shallow, deep = settings = [Setting.restarting(0, steps, sharpen) for steps in (2, 100)]
        scores = _sweep.sweep(cora.graph, anchor, reaction, settings, cora.labels_of(test))
        assert scores[shallow] > 0.8
        return scores[shallow] - scores[deep]

    assert loss(floored_log(probs), Reaction.NONE, 0) > 0.25
    assert loss(probs, Reaction.SHARPEN, 200) < 0.05


def test_the_energies_are_their_sums_over_pairs():
    inputs, _ = toy_inputs()
    p, s = inputs["probs"], inputs["graph"].symmetric()
    weights = s.toarray() / s.sum()
    dirichlet, gini = potts_energies(p, s)
    distances = np.square(p[:, None] - p[None]).sum(axis=2)
    assert dirichlet == pytest.approx((weights * distances).sum() / 2)
    assert dirichlet + gini == pytest.approx((weights * (1 - p @ p.T)).sum())


def test_homophily_by_hand():
    # The path 0–1–2–3, whose last node has no label, and an isolated node.
    graph = Graph.from_edge_index(np.hstack([PATH_EDGES, [[2], [3]]]), 5)
    labels = np.array([0, 0, 1, -1, 1])
    assert np.array_equal(local_homophily(graph, labels), [1, 0.5, 0, 0, np.nan], equal_nan=True)
    assert edge_homophily(graph, labels) == pytest.approx((1 / 2, 10 / 16))


def test_depth_curves_pass_through_the_methods_results(results):
    expected = {k: v for k, v in accuracies(results, "fixed").items() if k[-1] != "none"}
    where = (
        "curve = 'depth' AND x = 10 AND (series ->> 'restart') = '0.1' "
        "AND (series ->> 'sharpen')::DOUBLE < 200"
    )
    assert points(results, "fixed", where, series="series ->> 'method'") == expected


@pytest.mark.parametrize(
    ("curve", "x", "method"),
    [("sharpen", 16, "pts"), ("restart", 0.1, "pts"), ("steps", 10, "pts"),
     ("sharpen", 0, "ppr_prob"), ("restart", 1, "none")],
)  # fmt: skip
def test_sensitivity_moves_one_parameter(results, curve, x, method):
    found = points(results, "fixed", f"curve = 'sensitivity_{curve}' AND x = {x}")
    assert found[0, 0, 0, "pts"] == accuracies(results, "fixed")[0, 0, 0, method]


def test_transfer_differs_from_the_results_only_between_severities(results):
    expected = accuracies(results, "tiny")
    assert points(results, "tiny", "curve = 'transfer' AND x = severity") == expected
    moved = points(results, "tiny", "curve = 'transfer' AND x = 0")
    assert moved.keys() == expected.keys()
    assert {key[-1] for key in moved if moved[key] != expected[key]} == {"appnp", "ppr_prob", "pts"}


@pytest.mark.parametrize("curve", ["by_degree", "by_confidence"])
def test_groups_add_up_to_all_test_nodes(results, curve):
    pooled = points(results, "tiny", f"curve = '{curve}'", y="sum(y * weight) / sum(weight)")
    assert pooled == pytest.approx(accuracies(results, "tiny"))


def test_sharpening_lowers_the_gini_energy_and_changes_no_class(results):
    sql = (
        "SELECT curve, series, list(y ORDER BY x) FROM curves WHERE experiment = 'tiny' "
        "AND curve IN ('energy_gini', 'energy_accuracy') "
        "GROUP BY curve, series, split, severity, draw"
    )
    paths = query(results, sql)
    assert len(paths) == 2 * 3 * 2 * 3
    for curve, series, path in paths:
        propagated, sharpened = np.array(path[1::2]), np.array(path[2::2])
        falls = curve == "energy_gini" and json.loads(series)["sharpen"] > 0
        assert (sharpened < propagated).all() if falls else (sharpened == propagated).all()


def test_sensitivity_without_pts_is_skipped_with_a_reason(results):
    sql = "SELECT DISTINCT status, reason FROM runs WHERE stage = 'analyse' AND experiment = ?"
    [(status, reason)] = query(results, sql, "backbones")
    assert status == "skipped"
    assert "add pts" in reason


@pytest.mark.parametrize("experiment", ["tiny", "fixed"])
def test_each_experiment_has_its_figure_or_table(exhibits, experiment):
    assert set(exhibits[experiment]) >= {
        *("accuracy_by_depth", "depth_loss", "gain_split", "sensitivity_of_pts", "recovery"),
        *("transfer_between_severities", "tuned_on_clean_data", "selected_parameters", "run_time"),
        *("gain_over_none_by_node", "gain_over_appnp_by_node", "energies_by_step"),
        *("graph_statistics", "gain_by_homophily", "pts_against_rivals", "pts_lead_by_severity"),
    }


def test_exhibits_appear_only_where_they_apply(exhibits):
    made = set(exhibits["backbones"])
    assert {"gain_by_backbone", "selected_parameters_mlp", "selected_parameters_gcn"} <= made
    assert not [name for name in made if name.startswith(("gain_split", "sensitivity", "pts"))]
    assert "gain_by_backbone" not in exhibits["tiny"]


def test_tables_hold_the_results(results, exhibits):
    measured = {k[-1]: 100 * v for k, v in accuracies(results, "fixed").items() if k[1] == 0}
    split = exhibits["fixed"]["gain_split"]
    assert isinstance(split, Table)
    assert [float(cell.replace("−", "-")) for cell in split.rows[0][2:]] == pytest.approx(
        [
            measured["appnp"],
            measured["ppr_prob"] - measured["appnp"],
            measured["pts"] - measured["ppr_prob"],
            measured["pts"],
            measured["ppr_prob"],
        ],
        abs=0.006,
    )
    chosen = exhibits["fixed"]["selected_parameters"].rows
    assert [row[2:] for row in chosen if row[:2] == ["clean", "pts"]] == [
        ["restart", "0.1"],
        ["sharpen", "16"],
        ["steps", "10"],
    ]


def test_the_papers_protocol_stays_within_ten_thousand_jobs(tmp_path):
    preset = yaml.safe_load((ROOT / "workflow/presets/pts_paper.yaml").read_text("utf-8"))
    plan = planned(tmp_path, *preset["experiments"])
    # Three seeds on 10 splits of seven graphs and on 1 of two, for three backbones; two controls.
    assert len(plan.of_stage("train")) == 3 * (3 * (7 * 10 + 2) + 2 * 10)
    assert len(plan.jobs) <= 10_000
