"""``stack`` on graphs that are large, or that it is made to take for large."""

import runpy
import tracemalloc

import numpy as np
import pytest

import nodehone
from nodehone.core.graph import Graph
from nodehone.core.probability import softmax
from nodehone.data.sources.csbm import load_csbm
from nodehone.refinement.stacking import fitting, neighbourhoods, predicting
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods

from support import ROOT


def problem(nodes, classes, labels, with_features=False):
    data, rng = load_csbm(nodes=nodes, classes=classes, features=4), np.random.default_rng(0)
    probs = softmax(rng.normal(size=(nodes, classes)) + np.eye(classes)[data.labels])
    train, val, _ = np.split(rng.permutation(nodes), [labels, 2 * labels])
    known = {"labels": data.labels, "train_index": train, "val_index": val}
    return (probs, data.graph, "stack"), known | {
        "features": data.features if with_features else None
    }


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("width", [1, 2, 47])
def test_a_large_graphs_sums_over_neighbours_are_scipys(monkeypatch, weighted, width):
    monkeypatch.setattr(neighbourhoods, "_MOST_ENTRIES", 1)
    rng = np.random.default_rng(0)
    weights = rng.uniform(1, 2, 400) if weighted else None
    graph = Graph.from_edge_index(rng.integers(200, size=(2, 400)), 200, edge_weight=weights)
    rows, nodes = rng.random((200, width), np.float32), rng.permutation(200)[:150]
    classes = np.where(rng.random(200) < 0.3, rng.integers(width, size=200), -1).astype(np.int32)
    around, edges = Neighbourhoods(rows, graph, None), graph.adjacency()
    put_in = np.where(classes[:, None] < 0, rows, np.eye(width)[classes])
    np.testing.assert_allclose(around.summed(rows), edges @ rows, 1e-5)
    np.testing.assert_allclose(around.summed(rows, nodes, classes), edges[nodes] @ put_in, 1e-5)


@pytest.mark.parametrize("most_entries", [1, 10**6], ids=["large", "small"])
def test_the_number_of_threads_changes_no_bit(monkeypatch, most_entries):
    monkeypatch.setattr(neighbourhoods, "_MOST_ENTRIES", most_entries)
    monkeypatch.setattr(neighbourhoods, "_MASKS_SIDE_BY_SIDE", range(10**6))
    monkeypatch.setattr(predicting, "_BATCH_NODES", 200)
    given, known = problem(2000, 2, 600, with_features=True)
    outputs = []
    for threads in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        outputs.append(nodehone.refine(*given, **known))
    np.testing.assert_array_equal(*outputs)


def test_a_large_graph_takes_under_eight_arrays_of_the_predictions_shape(monkeypatch):
    """In single precision. The output is two of them."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr(neighbourhoods, "_MOST_ENTRIES", 1)
    monkeypatch.setattr(predicting, "_BATCH_NODES", 300)
    monkeypatch.setattr(fitting, "_TRAINING_NODES", (50, 50))
    given, known = problem(30_000, 32, 500)
    nodehone.refine(*given, **known)  # it loads the kernels
    tracemalloc.start()
    try:
        refined = nodehone.refine(*given, **known)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * 4 * refined.size


def test_a_large_graph_loses_little_without_the_view_of_pts(monkeypatch):
    """Communities are all but pure, so a weak majority around a node says as much as a firm one."""
    data = runpy.run_path(str(ROOT / "benchmarks/synthetic.py"))["synthetic"](8000, 56_000, 20, 2)
    train, val, rest = np.split(data.order, [500, 1000])
    known = {"labels": data.truth, "train_index": train, "val_index": val}
    losses = []
    for most_entries in (10**6, 1):
        monkeypatch.setattr(neighbourhoods, "_MOST_ENTRIES", most_entries)
        refined = nodehone.refine(softmax(data.logits), data.edges, "stack", **known)
        losses.append(nodehone.metrics.nll(refined[rest], data.truth[rest]))
    assert losses[1] < 1.05 * losses[0]
