"""Refiners that read validation labels are measured out of fold, and meet only their like."""

import numpy as np
import pytest

import nodehone
from nodehone.core.method import METHODS, calibrator, refiner
from nodehone.core.space import Float
from nodehone.data.sources.csbm import load_csbm

from support import query, run_study, tiny_experiment, toy_arrays

pytestmark = pytest.mark.usefixtures("fresh_registry")
TOY = toy_arrays(nodes=300)


def overwritten(probs, nodes, classes):
    probs = probs.copy()
    probs[nodes] = np.eye(probs.shape[1])[classes]
    return probs


@pytest.fixture(autouse=True)
def copiers(fresh_registry):
    """Three ways to put the validation labels into the output."""

    @refiner("copies")
    def copies(probs, val, train=None):
        return overwritten(probs, val.index, val.values)

    @refiner("memorises", fit=lambda val: {"nodes": val.index, "classes": val.values})
    def memorises(probs, *, nodes, classes):
        return overwritten(probs, nodes, classes)

    @refiner("blends", space={"share": Float(0, 1)})
    def blends(probs, graph, val, *, share):
        known = overwritten(probs, val.index, val.values)
        return (1 - share) * probs + share * graph.neighbor_mean(self_loops=True) @ known


def test_copying_the_validation_labels_gains_nothing_and_has_its_own_league(tmp_path):
    run_study(tmp_path, tiny_experiment(methods=["none", "copies", "memorises", "graph_tv"]))
    sql = "SELECT method, league, value FROM results WHERE part = 'val' AND metric = 'accuracy'"
    found = {method: rest for method, *rest in query(tmp_path, sql)}
    untouched = found["none"][1]
    assert untouched < 0.9
    assert found["copies"] == ["reads training and validation labels", untouched]
    assert found["memorises"] == ["reads validation labels", untouched]
    assert found["graph_tv"][0] == "standard"


@pytest.mark.parametrize("name", ["copies", "memorises"])
def test_a_later_step_sees_out_of_fold_rows_in_another_job_too(name, tmp_path):
    methods = ["temperature", f"{name}+temperature"]
    run_study(tmp_path, tiny_experiment(task="calibrate", methods=methods))
    sql = "SELECT (params ->> 'temperature')::DOUBLE FROM parameters WHERE step = 'temperature'"
    (alone,), (after,) = query(tmp_path, sql)
    assert after == pytest.approx(alone)


def test_other_nodes_gain_from_all_labels_and_a_node_never_from_its_own():
    def refined(labels):
        given = {"labels": labels, "val_index": TOY.val_index, "share": 1.0}
        return nodehone.refine(TOY.probs, TOY.edges, "blends", **given)

    first, node = refined(TOY.labels), TOY.val_index[0]
    changed = TOY.labels.copy()
    changed[node] = (changed[node] + 1) % 3
    moved = np.flatnonzero((refined(changed) != first).any(axis=1))
    neighbors = TOY.edges[1, TOY.edges[0] == node]
    assert set(neighbors) - set(TOY.val_index) <= set(moved) <= set(neighbors)
    assert len(moved)


def test_a_search_over_noise_labels_stays_at_chance():
    noise = np.random.default_rng(0).integers(3, size=300)
    assert nodehone.tune(TOY.probs, TOY.edges, noise, TOY.val_index, "blends", 20).score < 0.5


def test_a_node_keeps_its_fold_when_others_have_gone():
    @refiner("lists", fit=lambda val: {"nodes": val.index})
    def lists(probs, *, nodes):
        return np.eye(3)[np.isin(np.arange(len(probs)), nodes).astype(int)]

    chain = nodehone.fit("lists", TOY.probs, None, TOY.labels, val_index=TOY.val_index)
    assert not nodehone.apply(chain, TOY.probs[:170]).probs[:, 1].any()


def test_a_refiner_that_holds_out_by_itself_is_called_once():
    calls = []

    @refiner("careful", traits=("out_of_fold",))
    def careful(probs, val, folds):
        calls.append((len(val), np.bincount(folds).tolist()))
        return probs

    calibrator("plain")(lambda probs, val: probs)
    nodehone.calibrate(TOY.logits, TOY.labels, TOY.val_index, "careful+plain")
    assert calls == [(100, [20] * 5)]
    assert (METHODS.get("careful").learns, METHODS.get("plain").learns) == (True, False)


def test_a_refiner_of_values_is_tuned_for_rmse_and_moves_the_quantiles(tmp_path):
    @refiner("offset", space={"by": Float(-2, 2)}, neutral={"by": 0.0})
    def offset(values, *, by=0.0):
        return values[:, 0] + by

    truth = np.random.default_rng(0).normal(size=300)
    tuned = nodehone.tune(truth - 1, TOY.edges, truth, TOY.val_index, "offset", trials=60)
    assert (tuned.objective, tuned.params["by"]) == ("rmse", pytest.approx(1, abs=0.05))
    assert tuned.score == pytest.approx(abs(tuned.params["by"] - 1))
    assert nodehone.refine([1.0, 2], [], "offset", by=1).tolist() == [2, 3]
    assert nodehone.refine([[1.0, 3]], [], "offset", by=1).tolist() == [[2, 4]]

    data = load_csbm(nodes=300, features=4)
    np.savez(tmp_path / "g.npz", x=data.features, y=truth, edge_index=data.graph.edge_index)
    valued = {"name": "g", "file": str(tmp_path / "g.npz"), "regression": True}
    run_study(tmp_path, tiny_experiment(datasets=[valued], methods=["none", "offset"]), report=True)
    sql = "SELECT value FROM results WHERE part = 'val' AND metric = 'rmse' ORDER BY method"
    (before,), (after,) = query(tmp_path, sql)
    assert after < before
    assert "RMSE" in (tmp_path / "leaderboards" / "tiny.md").read_text(encoding="utf-8")
