"""The tasks ``ood`` and ``shift``, and the backbones with samples, through whole studies."""

import json
from dataclasses import replace

import numpy as np
import pytest
import yaml

from nodehone.core.errors import ConfigError
from nodehone.core.probability import softmax
from nodehone.data.source import SOURCES, Size, Source
from nodehone.data.sources.csbm import load_csbm
from nodehone.metrics.detection import auroc
from nodehone.ood.mahalanobis import fit_classes, mahalanobis
from nodehone.report.figures.backbones import backbones_side_by_side, hybrid_phases
from nodehone.report.figures.detection import roc_curves, score_histograms
from nodehone.report.figures.dss_ablations import dss_ablations
from nodehone.report.figures.shifts import shift_cost
from nodehone.report.reader import ExperimentReader
from nodehone.store.arrays import ArrayFile
from nodehone.store.artifacts import read_dataset, read_split
from nodehone.store.database import open_database
from nodehone.store.shards import read_fits
from nodehone.study.config import load_study

from support import ROOT, TINY_GRAPH, planned, query, run_study, tiny_experiment

SMALL = {"hidden": 8, "epochs": 12}
GCN = {"name": "gcn", **SMALL}
EXPOSED = {**GCN, "label": "exposed", "recipe": "gnnsafe_pp"}
SAMPLERS = [
    {"name": "dss", **SMALL},
    {"name": "dss_hybrid", "warmup": 3, **SMALL},
    {"name": "mc_dropout", "passes": 3, **SMALL},
    {"name": "ensemble", "members": 2, **SMALL},
    {"name": "gduq", "anchors": 2, **SMALL},
]
VARIANTS = [
    *({"name": name, **SMALL} for name in ("dss_tfe", "dss_propagate_first", "tfe_gnn")),
    {"name": "dss", "gate_order": 1, "loss": "quadrature", **SMALL},
    *({**GCN, "recipe": name} for name in ("tar", "au_ls", "gcl")),
]
BRIEF = [
    {**GCN, "label": "trained", "learning_rate": 0.01},
    {**GCN, "label": "stopped", "epochs": 2},
    {"name": "ensemble", "members": 2, "hidden": 8, "epochs": 2},
]
LOWER_ORDERS = [{**SAMPLERS[0], "label": f"order{p}", "order": p} for p in (0, 1)]
SCORES = ["temperature+msp", "gnnsafe", "energy+propagate", "mahalanobis", "odin"]
SCORES += ["mutual_information", "chaos_energy", "pts+energy"]


def experiment(name, task, **changes):
    defaults = {"backbones": [GCN], "methods": ["gnnsafe" if task == "ood" else "none"]}
    return tiny_experiment(name=name, task=task, trials=4, **{**defaults, **changes})


def load_dated(downloads):
    nodes = np.arange(420)
    attributes = {"year": 2014 + nodes % 7, "region": np.array([*"abcd"])[nodes // 105]}
    return replace(load_csbm(nodes=420, features=8), attributes=attributes)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("uncertainty")
    held_out = {"datasets": ["dated"], "backbones": [GCN, EXPOSED]}
    regions = {"kind": "ood_region", "known": ["a"], "exposure": ["b"], "unknown": ["c", "d"]}
    recipes = [{**GCN, "recipe": name} for name in ("erm", "irm", "vrex", "groupdro")]
    unshifted = {"name": "covariate", "validation": "unshifted"}
    with pytest.MonkeyPatch.context() as patch:
        SOURCES.entries()
        patch.setitem(SOURCES._entries, "dated", Source("dated", load_dated, Size(420, 0, 8, 5)))
        run_study(
            folder,
            experiment("scores", "ood", backbones=[GCN, EXPOSED, *SAMPLERS], methods=SCORES),
            experiment("label", "ood", corruption="ood_label", **held_out),
            experiment("region", "ood", corruption=regions, **held_out),
            experiment("year", "ood", corruption="ood_year", **held_out),
            experiment(
                "shift",
                "shift",
                datasets=["cbas", {**TINY_GRAPH, "split": unshifted}],
                split="shifted",
                backbones=recipes,
                methods=["none", "pts"],
            ),
            experiment("brief", "shift", split=unshifted, backbones=BRIEF),
            experiment(
                "calibrate",
                "calibrate",
                split="class_quota",
                backbones=[GCN, *SAMPLERS, *LOWER_ORDERS],
                methods=["none", "mean_logit", "pts+temperature"],
            ),
            experiment("sets", "conformal", backbones=SAMPLERS, methods=["temperature+aps"]),
            experiment("variants", "ood", backbones=VARIANTS, methods=["graph_ebm", "pts+msp"]),
        )
    return folder


def values(results, name, metric, *keys):
    rows = query(
        results,
        f"SELECT {', '.join(keys)}, value FROM results "
        "WHERE experiment = ? AND metric = ? AND part = 'test'",
        name,
        metric,
    )
    return {row[0] if len(keys) == 1 else row[:-1]: row[-1] for row in rows}


def output(results, stage, name="scores", backbone="gcn", method=None, holding=""):
    ((path,),) = query(
        results,
        "SELECT output FROM runs WHERE experiment = ? AND stage = ? AND contains(output, ?) "
        "AND coalesce(backbone = ?, true) AND method IS NOT DISTINCT FROM ?",
        *(name, stage, holding, backbone, method),
    )
    return results / path


def test_every_score_runs_where_it_can_and_is_skipped_with_a_reason_elsewhere(results):
    skipped = query(
        results, "SELECT backbone, method, reason FROM runs WHERE status <> 'done' ORDER BY ALL"
    )
    plain, sampled = ["gcn", "exposed"], [choice["name"] for choice in SAMPLERS]
    assert {row[:2] for row in skipped} == {
        *((backbone, "pts+energy") for backbone in plain + sampled),
        *((backbone, "mutual_information") for backbone in plain),
        *((backbone, "chaos_energy") for backbone in plain + sampled[2:]),
    }
    assert all("pts has replaced" in row[2] for row in skipped if row[1] == "pts+energy")
    found = values(results, "scores", "auroc", "backbone", "method")
    assert len(found) == 7 * len(SCORES) - len(skipped)
    assert all(found[b, "gnnsafe"] == found[b, "energy+propagate"] for b in plain + sampled)


def test_every_variant_and_rival_recipe_is_stored_and_runs_again_on_another_graph(results):
    found = values(results, "variants", "auroc", "backbone", "method")
    assert len(found) == 2 * len(VARIANTS)
    assert all(0 < value < 1 for value in found.values())


def test_the_score_is_fitted_on_the_clean_graph_and_ordinary_nodes_are_its_test_nodes(results):
    dataset, split = read_dataset(output(results, "ingest")), read_split(output(results, "split"))
    file = ArrayFile(output(results, "predict", holding="embeddings"), "prediction")
    clean, drawn = (file[f"severity={s},draw=0/embeddings"] for s in (0.0, 1.0))
    fitted = fit_classes(clean, dataset.labels_of(split.train))
    expected = auroc(mahalanobis(clean, **fitted)[split.test], mahalanobis(drawn, **fitted))
    found = values(results, "scores", "auroc", "backbone", "method")["gcn", "mahalanobis"]
    assert found == pytest.approx(expected)


def test_a_calibrator_keeps_its_clean_fit_on_the_unusual_graph(results):
    file = ArrayFile(output(results, "predict", holding="prediction-"), "prediction")
    clean, drawn = read_fits(output(results, "evaluate", method="temperature")).values()
    assert clean != drawn
    logits = (file[f"severity={s},draw=0/logits"] for s in (0.0, 1.0))
    scores = [-softmax(z / clean["temperature"]).max(axis=1) for z in logits]
    expected = auroc(scores[0][read_split(output(results, "split")).test], scores[1])
    found = values(results, "scores", "auroc", "backbone", "method")["gcn", "temperature+msp"]
    assert found == pytest.approx(expected, abs=1e-4)


def test_exposure_is_ranked_apart(results):
    leagues = "SELECT DISTINCT backbone, league FROM leaderboard WHERE experiment = 'label'"
    assert dict(query(results, leagues)) == {"gcn": "standard", "exposed": "saw OOD data"}


def test_regions_and_years_are_scored_one_by_one(results):
    mean, *each = (
        values(results, "region", name, "backbone")["gcn"]
        for name in ("auroc", "auroc:c", "auroc:d")
    )
    assert mean == pytest.approx(np.mean(each))
    assert each[0] != each[1]
    counted = query(
        results,
        "SELECT severity, sum(weight) FROM curves WHERE experiment = 'year' AND backbone = 'gcn' "
        "AND curve = 'score_histogram' AND series = 'ood' GROUP BY ALL",
    )
    assert dict(counted) == {2018: 60, 2019: 60, 2020: 60}


def test_each_seed_has_its_own_draw_and_plain_training_never_sees_one(tmp_path):
    plan = planned(tmp_path, experiment("e", "ood", seeds=2, backbones=[GCN, EXPOSED]))
    assert len(plan.of_stage("noise_field")) == 2
    for job in plan.of_stage("train"):
        assert ("noise_field" in job.inputs) == (job.spec["recipe"] == "gnnsafe_pp")


def test_a_shift_reports_both_test_sets_and_the_validation_set_that_chose(results):
    keys = ("dataset", "backbone", "method")
    shifted, plain, lost, chosen = (
        values(results, "shift", metric, *keys)
        for metric in ("accuracy", "id_accuracy", "accuracy_drop", "shifted_validation")
    )
    assert len(shifted) == 2 * 4 * 2
    assert lost == pytest.approx({key: plain[key] - shifted[key] for key in shifted})
    assert chosen == {key: float(key[0] == "cbas") for key in shifted}
    losses = values(results, "shift", "nll", *keys)
    assert len({value for key, value in losses.items() if key[::2] == ("csbm", "none")}) == 4


def test_refiners_calibrators_and_conformal_methods_read_every_backbone(results):
    brier = values(results, "calibrate", "brier", "backbone", "method")
    assert len(brier) == 8 * 3
    for backbone in ("gcn", "order0", "dss", "mc_dropout", "ensemble", "gduq"):
        same = brier[backbone, "none"] == pytest.approx(brier[backbone, "mean_logit"], abs=1e-6)
        assert same == (backbone in ("gcn", "order0"))
    assert len(values(results, "sets", "coverage", "backbone")) == 5


def test_runs_record_the_hybrids_phase_and_an_ensemble_begins_with_the_lone_network(results):
    sql = "SELECT backbone, details FROM runs WHERE experiment = 'calibrate' AND stage = 'train'"
    details = {backbone: json.loads(text) for backbone, text in query(results, sql)}
    hybrid = details["dss_hybrid"]
    assert hybrid["phase"] == ("joint" if hybrid["best_epoch"] > 3 else "warmup")
    assert (hybrid["gamma"] == pytest.approx(0.1)) == (hybrid["phase"] == "warmup")
    first, second = details["ensemble"]["members"]
    del details["gcn"]["options"]  # an ensemble's are recorded once, for all members
    assert first == details["gcn"] != second


def exhibits_of(results, name, maker):
    with open_database(results) as connection:
        return {e.name: e.content for e in maker(ExperimentReader(connection, name))}


def test_the_drawn_roc_curve_encloses_the_auroc_and_histograms_hold_every_node(results):
    found = values(results, "label", "auroc", "backbone")
    for axes in exhibits_of(results, "label", roc_curves)["roc"].axes:
        x, y = axes.lines[-1].get_data()
        assert np.trapezoid(y, x) / 100**2 == pytest.approx(found[axes.get_title()], abs=0.01)
    (axes,) = exhibits_of(results, "year", score_histograms)["score_histograms_2019_gcn"].axes
    assert [sum(line.get_ydata()) for line in axes.lines] == pytest.approx([100, 100])


def test_the_shift_figure_names_the_validation_set(results):
    first, second = exhibits_of(results, "shift", shift_cost)["shift_cost"].axes
    assert "on shifted" in first.get_title()
    assert "on unshifted" in second.get_title()


def test_a_network_that_keeps_one_of_its_first_epochs_is_marked_and_not_ranked(results):
    sql = "SELECT backbone, unranked_because, rank FROM leaderboard WHERE experiment = 'brief'"
    assert set(query(results, sql + " AND metric = 'accuracy'")) == {
        ("trained", None, 1),
        ("stopped", "untrained", None),
        ("ensemble", "untrained", None),
    }
    (table,) = exhibits_of(results, "brief", backbones_side_by_side).values()
    assert [row[1] for row in table.rows] == [
        *("trained", "stopped (untrained)", "ensemble (untrained)")
    ]
    (axes,) = exhibits_of(results, "brief", shift_cost)["shift_cost"].axes
    assert [band.get_y() for band in sorted(axes.patches, key=lambda p: p.get_y())] == [0.5, 1.5]


def test_the_ablation_figure_and_the_tables_show_the_stored_numbers(results):
    brier = values(results, "calibrate", "brier", "backbone", "method")
    (axes,) = exhibits_of(results, "calibrate", dss_ablations)["dss_ablations_csbm"].axes
    expected = [brier[backbone, "none"] for backbone in ("order0", "order1", "dss")]
    assert list(axes.lines[0].get_ydata()) == pytest.approx(expected)
    table = exhibits_of(results, "calibrate", backbones_side_by_side)["brier_by_backbone"]
    assert table.rows[1][:3] == ["csbm", "dss", f"{brier['dss', 'none']:.3f}"]
    phases = exhibits_of(results, "calibrate", hybrid_phases)["hybrid_phases"]
    assert [row[1] for row in phases.rows] == ["dss_hybrid"]


@pytest.mark.parametrize(
    ("task", "changes", "message"),
    [
        ("ood", {"methods": ["temperature"]}, "holds no score"),
        ("ood", {"methods": ["propagate+msp"]}, "msp cannot follow propagate"),
        ("ood", {"corruption": "none"}, "needs nodes to detect"),
        ("ood", {"corruption": {"kind": "ood_year", "severities": [1]}}, "above 2015"),
        ("ood", {"corruption": "ood_labl"}, 'did you mean "ood_label"'),
        ("ood", {"backbones": [{"name": "mc_dropout", "dropout": 0}]}, "nothing is dropped"),
        ("ood", {"backbones": [{"name": "dss", "order": 4}]}, r"\[0\].quadrature is 4"),
        ("shift", {"split": "random"}, "has no shift"),
        ("shift", {"split": {"name": "covariate", "cuts": [0.8, 0.6]}}, "smaller share first"),
    ],
)
def test_bad_configs_are_refused_before_any_job(tmp_path, task, changes, message):
    with pytest.raises(ConfigError, match=message):
        planned(tmp_path, experiment("e", task, **changes))


def test_every_preset_with_dss_has_both_controls():
    texts = (path.read_text("utf-8") for path in (ROOT / "workflow/presets").glob("*.yaml"))
    designs = [d for t in texts if "dss" in t for d in load_study(yaml.safe_load(t)).designs]
    reported = [d for d in designs if any("dss" in m.backbone.name for m in d.data[0].models)]
    assert reported
    for design in reported:
        models = design.data[0].models
        assert any(model.options.get("order") == 0 for model in models), design.experiment.name
        assert any(model.backbone.name == "gcn" for model in models), design.experiment.name
        assert any(chain[0].method.name == "temperature" for chain in design.chains.values())


def test_gnnsafe_on_cora_is_within_reach_of_the_published_figures(tmp_path, mirror):
    published = {"ood_structure": 0.875, "ood_feature": 0.934, "ood_label": 0.928}
    protocol = {"datasets": ["cora"], "split": "public", "seeds": 2, "backbones": ["gcn"]}
    methods = [{"name": "gnnsafe", "isolated": "shrink"}]
    studies = (experiment(k, "ood", corruption=k, methods=methods, **protocol) for k in published)
    run_study(tmp_path, *studies, data_mirror=mirror)
    found = query(tmp_path, "SELECT experiment, mean FROM leaderboard WHERE metric = 'auroc'")
    assert dict(found) == pytest.approx(published, abs=0.025)
