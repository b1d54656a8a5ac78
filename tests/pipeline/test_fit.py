"""``nodehone.fit``, and what ``nodehone.apply`` makes of its chains."""

import doctest
from importlib import import_module

import numpy as np
import pandas as pd
import pytest

import nodehone
from nodehone.core.errors import InputError
from nodehone.store.artifacts import read_dataset

from support import PATH_EDGES, ROOT, toy_arrays

TOY = toy_arrays(nodes=300)
CALIBRATION, REST = np.split(TOY.test_index, 2)
ROLES = {"val_index": TOY.val_index, "calibration_index": CALIBRATION, "trials": 8}
FIXTURES = ROOT / "tests" / "fixtures"


def test_the_docstring_example_runs():
    outcome = doctest.testmod(import_module("nodehone.api.fit"))
    assert (outcome.attempted, outcome.failed) == (3, 0)


def test_labels_outside_the_indices_are_never_read():
    garbled = TOY.labels.astype(float)
    garbled[REST], garbled[TOY.train_index] = 99, 0.5
    chain, same = (
        nodehone.fit("pts+temperature+daps", TOY.probs, TOY.edges, labels, **ROLES)
        for labels in (TOY.labels, garbled)
    )
    assert chain.name == "pts+temperature+daps"
    assert (chain.steps, chain.threshold) == (same.steps, same.threshold)
    assert type(chain) is type(nodehone.compare(TOY.probs, TOY.edges, TOY.labels, trials=1).chain)


def test_tables_with_ids_and_names_in_any_order_give_the_arrays_result():
    ids, names = np.array([f"n{i:03}" for i in range(300)]), np.array(["z", "b", "k"])
    order = np.random.default_rng(0).permutation(300)
    table = pd.DataFrame(TOY.logits, pd.Index(ids, name="node"), names).iloc[order]
    edges = pd.DataFrame(ids[TOY.edges.T], columns=["source", "target"])
    labels, readouts = pd.Series(names[TOY.labels], ids), {"gram": TOY.gram, "bias": TOY.bias}
    roles = {"train_index": TOY.train_index, "val_index": TOY.val_index}
    by_id = {role: ids[nodes] for role, nodes in roles.items()}
    chain = nodehone.fit("scar", table, edges, labels, **by_id, **readouts)
    applied = nodehone.apply(chain, table, edges, **readouts)
    expected = nodehone.calibrate(
        TOY.logits, TOY.labels, method="scar", edge_index=TOY.edges, **roles, **readouts
    )
    np.testing.assert_allclose(applied.probs, expected[order], atol=1e-9)
    assert list(applied.predictions) == [
        "node",
        "prediction",
        "confidence",
        "suspect",
        "review_rank",
    ]
    assert (applied.sets, applied.guaranteed) == (None, False)


def test_a_growing_chain_scores_its_calibration_nodes_anew():
    sharper = TOY.probs**3 / (TOY.probs**3).sum(axis=1, keepdims=True)
    for method, guaranteed in {"aps+nodeex": True, "aps+stale": False}.items():
        chain = nodehone.fit(method, TOY.probs, None, TOY.labels, calibration_index=CALIBRATION)
        applied = nodehone.apply(chain, sharper)
        predictor = nodehone.growing_predictor(TOY.probs, TOY.labels, CALIBRATION, method)
        predicted = sharper == sharper.max(axis=1, keepdims=True)
        np.testing.assert_array_equal(applied.sets, predictor.predict(sharper) | predicted)
        assert applied.guaranteed is guaranteed


def test_values_get_intervals_in_their_table(tmp_path):
    labels = np.arange(1.0, 21)
    chain = nodehone.fit("residual", np.zeros(20), None, labels, calibration_index=range(19))
    nodehone.apply(chain, np.full(2, 0.5), out=tmp_path)
    lines = (tmp_path / "predictions.csv").read_text().splitlines()
    assert (
        lines[0]
        == "node,prediction,low,high,prediction_before,label,role,promised,suspect,review_rank"
    )
    assert lines[1:] == [f"{node},0.5,-17.5,18.5,0.5,,test,False,," for node in (0, 1)]


@pytest.mark.parametrize(
    ("method", "changes", "message"),
    [
        ("pts+daps", {"calibration_index": None}, "needs calibration_index"),
        ("pts+daps", {"calibration_index": TOY.val_index[:20]}, "voids the guarantee"),
        ("pts+daps", {"labels": None}, "of val_index has no label"),
        ("pts+daps", {"edges": None}, "no `edges` were given"),
        ("pts+daps", {"restrat": 1}, 'did you mean "restart"'),
        ("pts+daps", {"objective": "auc"}, 'did you mean "roc_auc"'),
        ("pts+cqr", {}, "pts needs classes"),
        ("daps+pts", {}, "cannot follow"),
        ("pts+msp", {}, "makes no sets"),
        ("temperature+propagate", {"calibration_index": None}, "holds no score"),
    ],
)
def test_says_what_is_wrong(method, changes, message):
    given = {"predictions": TOY.probs, "edges": TOY.edges, "labels": TOY.labels, **ROLES}
    with pytest.raises(InputError, match=message):
        nodehone.fit(method, **given | changes)


def test_a_version_2_chain_still_runs():
    """ppr_prob with one step and no restart, then tps and edgeex, on three calibration nodes."""
    applied = nodehone.apply(FIXTURES / "chain_v2.npz", [[1.0, 0], [0, 1], [0, 1]], PATH_EDGES)
    assert (applied.chain, applied.guaranteed) == ("ppr_prob+tps+edgeex", True)
    assert applied.probs[:, 0] == pytest.approx([0.5 / 0.908248, 0.408248 / 1.14983, 0], abs=1e-5)
    assert list(applied.predictions["set"]) == [["cat"], ["dog"], ["dog"]]


def test_a_version_2_graph_keeps_its_weights_and_direction():
    graph = read_dataset(FIXTURES / "graph_v2.npz").graph
    assert graph.adjacency().toarray().tolist() == [[0, 2, 0], [2, 0, 0.5], [0, 0.5, 0]]
    assert graph.arcs.toarray().tolist() == [[0, 2, 0], [0, 0, 0.5], [0, 0, 0]]
