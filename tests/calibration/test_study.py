"""The task ``calibrate``: chains, skips, SCAR's recipe, the splits and the exhibits."""

import json
from dataclasses import replace

import numpy as np
import pytest
import yaml

from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.data.sources.csbm import load_csbm
from nodehone.data.splits.label_budget import label_budget, public_extended
from nodehone.evaluation.tasks.calibrate import _hops_from
from nodehone.report.figures import calibrators, confidence, scar
from nodehone.report.reader import ExperimentReader
from nodehone.store.database import open_database
from nodehone.store.papers import read_table
from nodehone.study.config import load_study

from support import ROOT, TINY_MLP, query, run_study, tiny_experiment

GCN = {"name": "gcn", "hidden": 8, "epochs": 25, "learning_rate": 0.05, "weight_decay": 0.05}
QUICK = {"epochs": 3}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibration")
    chains = tiny_experiment(
        name="chains",
        task="calibrate",
        backbones=[TINY_MLP],
        corruption={"kind": "gaussian", "severities": [0, 2], "draws": 1},
        methods=[
            *("none", "pts", "pts+temperature", "pts+scar", "pts+dcgc", "dcgc"),
            {"name": "pts+gats", **QUICK},
            "correct_smooth+temperature",
        ],
        trials=8,
    )
    levels = tiny_experiment(
        name="levels",
        task="calibrate",
        seeds=2,
        backbones=[GCN, {**GCN, "recipe": "scar", "last_weight_decays": [0.05, 0]}],
        methods=["none", "temperature", "scar", {"name": "dcgc", **QUICK}],
        analyses=["scar_sensitivity"],
    )
    run_study(folder, chains, levels)
    return folder


def scores(results, experiment, metric, part="test"):
    sql = (
        "SELECT backbone, method, avg(value) FROM results "
        "WHERE experiment = ? AND metric = ? AND part = ? GROUP BY ALL"
    )
    return {(b, m): value for b, m, value in query(results, sql, experiment, metric, part)}


def test_a_chains_refiner_is_tuned_once_and_shared(results):
    assert query(results, "SELECT DISTINCT method FROM trials WHERE step = 'pts'") == [("pts",)]
    shared = "SELECT count(*), count(DISTINCT params) FROM parameters WHERE step = 'pts'"
    assert query(results, f"{shared} GROUP BY severity") == [(3, 1), (3, 1)]


def test_temperature_after_pts_keeps_its_predictions_and_lowers_its_nll(results):
    for metric in ("accuracy", "flipped"):
        values = scores(results, "chains", metric)
        assert values["mlp", "pts+temperature"] == values["mlp", "pts"] > 0
    assert scores(results, "chains", "flipped")["mlp", "none"] == 0
    nll = scores(results, "chains", "nll", "val")
    assert nll["mlp", "pts+temperature"] < nll["mlp", "pts"]


def test_pairings_that_cannot_work_are_skipped_with_the_reason(results):
    reasons = dict(query(results, "SELECT method, reason FROM runs WHERE status <> 'done'"))
    assert reasons.keys() == {"pts+scar", "pts+dcgc", "dcgc"}
    assert "pts has replaced the backbone's own output" in reasons["pts+scar"]
    assert "needs `backbone`" in reasons["pts+dcgc"]
    assert "reads no edge weights" in reasons["dcgc"]
    assert not {method for _, method in scores(results, "chains", "nll")} & reasons.keys()


def test_only_a_refiner_that_reads_training_labels_is_ranked_apart(results):
    apart = query(results, "SELECT DISTINCT method FROM leaderboard WHERE league <> 'standard'")
    assert apart == [("correct_smooth+temperature",)]


def test_the_floor_is_on_the_leaderboard_but_has_no_rank(results):
    sql = "SELECT min(mean) > 0, count(rank) FROM leaderboard WHERE metric = 'ece20_floor'"
    assert query(results, sql) == [(True, 0)]


def test_scars_recipe_chooses_on_validation_nodes_and_counts_every_training(results):
    sql = "SELECT details FROM runs WHERE stage = 'train' AND backbone = ? AND seed = 0"
    plain, both = (json.loads(query(results, sql, name)[0][0]) for name in ("gcn", "gcn/scar"))
    usual, less = both["trainings"]
    assert usual["validation_error"] == pytest.approx(plain["validation_error"])
    assert both["validation_error"] == less["validation_error"] < usual["validation_error"]
    assert both["last_weight_decay"] == 0
    assert both["epochs"] == usual["epochs"] + less["epochs"]
    gap, accuracy = (scores(results, "levels", name) for name in ("confidence_gap", "accuracy"))
    mean_confidence = {key: gap[key] + accuracy[key] for key in gap}
    assert mean_confidence["gcn/scar", "none"] > mean_confidence["gcn", "none"]


def test_exhibits(results):
    makers = [
        *(confidence.reliability, confidence.calibration_by_distance),
        *(confidence.accuracy_against_ece, scar.scar_against_temperature, scar.scar_sensitivity),
        *(calibrators.calibration_error, calibrators.calibration_cost),
    ]
    with open_database(results) as connection:
        readers = (ExperimentReader(connection, name) for name in ("chains", "levels"))
        chains, levels = ({e.name: e.content for make in makers for e in make(r)} for r in readers)
    assert chains.keys() - levels.keys() == {"accuracy_against_ece"}
    assert levels.keys() - chains.keys() == {"scar_against_temperature", "scar_sensitivity"}
    for axes in chains["confidence_histograms"].axes:
        right, wrong = (patch.get_data().values for patch in axes.patches[:2])
        assert right.sum() - wrong.sum() == pytest.approx(100)
    ece = scores(results, "levels", "ece20")
    lead = 100 * (ece["gcn/scar", "scar"] - ece["gcn", "temperature"])
    cell = levels["scar_against_temperature"].rows[0][4]
    assert getattr(cell, "text", cell).startswith(f"{lead:+z.1f} ± ")
    assert levels["calibration_error"].rows[0][2].startswith(f"{100 * ece['gcn', 'none']:.1f} ± ")
    assert levels["calibration_cost"].rows[5][:2] == ["gcn/scar", "(training)"]
    assert levels["calibration_cost"].rows[5][2].endswith("(2×)")


def test_hops_to_the_training_nodes_stop_at_four():
    path = Graph.from_edge_index([range(6), range(1, 7)], 8)
    assert _hops_from(np.array([1]), path).tolist() == [1, 0, 1, 2, 3, 4, 4, 4]


def test_more_labels_are_the_nodes_after_the_validation_block(real_graph):
    cora = real_graph("cora")
    split = public_extended(cora, 0, None, per_class=40)
    assert split.train.tolist() == [*range(140), *range(640, 780)]
    assert (len(split.val), len(split.test)) == (500, 1000)
    for per_class in (10, 200):
        with pytest.raises(InputError, match="choose a number that fits"):
            public_extended(cora, 0, None, per_class=per_class)


def test_a_label_budget_is_balanced():
    dataset, rng = load_csbm(nodes=90, classes=3, features=4), np.random.default_rng(0)
    split = label_budget(dataset, 0, rng, per_class=5, val=20, test=30)
    assert np.bincount(dataset.labels[split.train]).tolist() == [5, 5, 5]
    assert len({*split.train, *split.val, *split.test}) == 65
    with pytest.raises(InputError, match="only 75 labelled nodes are left"):
        label_budget(dataset, 0, rng, per_class=5)


def test_a_label_budget_leaves_a_rare_class_its_share_of_the_validation_nodes():
    rare = (np.arange(3000) < 600).astype(int)
    dataset = replace(load_csbm(nodes=3000, classes=2, features=4), labels=rare)
    split = label_budget(dataset, 0, np.random.default_rng(0), per_class=100, test=None)
    assert len(split.test) == 2300
    assert rare[split.val].mean() == pytest.approx(500 / 2800, abs=0.05)


def test_every_published_figure_names_a_row_of_a_preset():
    presets = [ROOT / "workflow" / "presets" / f"{name}.yaml" for name in ("scar", "scar_paper")]
    rows = {
        (design.experiment.name, data.label, model.label, method)
        for preset in presets
        for design in load_study(yaml.safe_load(preset.read_bytes())).designs
        for data in design.data
        for model in data.models
        for method in design.chains
    }
    published = read_table("published").query("paper == 'scar'")
    named = set(map(tuple, published[["experiment", "dataset", "backbone", "method"]].to_numpy()))
    assert named
    assert named <= rows


def test_a_gcn_on_cora_is_accurate_and_under_confident_and_both_cures_work(tmp_path, mirror):
    experiment = {"name": "cora", "task": "calibrate", "datasets": ["cora"], "split": "public"}
    methods = ["none", "temperature", "scar"]
    experiment |= {"seeds": 1, "backbones": ["gcn"], "methods": methods}
    run_study(tmp_path, experiment, data_mirror=mirror)
    assert scores(tmp_path, "cora", "accuracy")["gcn", "none"] == pytest.approx(0.815, abs=0.02)
    assert scores(tmp_path, "cora", "confidence_gap")["gcn", "none"] < -0.1
    ece = scores(tmp_path, "cora", "ece20")
    assert max(ece["gcn", "temperature"], ece["gcn", "scar"]) < 0.065
