"""``batch_size``: sampled neighbours in training, and prediction a layer at a time."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from nodehone.core.errors import ConfigError
from nodehone.core.graph import Graph, Sparse
from nodehone.data.sources.csbm import load_csbm
from nodehone.models.batches import Batch
from nodehone.models.declaration import BACKBONES
from nodehone.models.graph_data import GraphData
from nodehone.models.training import build_network

from support import TINY_GRAPH, planned, query, run_study, tiny_experiment

CPU, NODES = torch.device("cpu"), np.array([17, 3, 40, 5])
SHAPES = [
    {},
    {"layers": 1},
    {"batch_norm": True, "residual": True},
    {"layer_norm": True, "linear_head": True, "self_loops": True},
]


def graph_data(degree=3, *, weighted=False, sparse=False):
    dataset = load_csbm(nodes=90, classes=3, features=6, degree=degree, seed=0)
    if weighted:
        edges = dataset.graph.edge_index
        weights = np.random.default_rng(0).uniform(0.1, 3, edges.shape[1])
        dataset = replace(dataset, graph=Graph.from_edge_index(edges, 90, edge_weight=weights))
    if sparse:
        dataset = replace(dataset, features=Sparse(np.maximum(dataset.features, 0)))
    return GraphData.of(dataset, CPU)


def network_of(name, **options):
    torch.manual_seed(0)
    small = {"hidden": 8, "heads": 2, "layers": 3, "dropout": 0}
    return build_network(BACKBONES.get(name), small | options, 6, 3).eval()


@pytest.mark.parametrize("kind", [{}, {"weighted": True, "sparse": True}], ids=str)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("name", ["mlp", "gcn", "sage", "gat"])
def test_prediction_by_layer_and_a_full_draw_equal_the_whole_graphs_pass(name, shape, kind):
    data, network = graph_data(**kind), network_of(name, **shape, batch_size=7, neighbors=1)
    assert (data.graph.degree == 0).any()
    with torch.no_grad():
        torch.testing.assert_close(network.readouts(data), network_of(name, **shape).readouts(data))
    batch = Batch.drawn(data, NODES, network.hops, 90, np.random.default_rng(0))
    torch.testing.assert_close(network(batch), network_of(name, **shape)(data)[NODES])


@pytest.mark.parametrize("operator", ["symmetric", "mean", "mean_with_loops"])
def test_a_draw_keeps_few_neighbours_and_is_unbiased(operator):
    data, rng = graph_data(degree=12, weighted=True), np.random.default_rng(0)
    batches = [Batch.drawn(data, NODES, 1, 3, rng) for _ in range(1_000)]
    assert max(len(batch.x) for batch in batches) <= len(NODES) * 4
    draws = torch.stack([batch.propagate(batch.x, operator) for batch in batches])
    error = draws.mean(dim=0) - data.propagate(data.x, operator)[NODES]
    assert (error.abs() < 4 * draws.std(dim=0) / 1_000**0.5).all()


def test_batches_learn_as_well_as_the_whole_graph_and_repeat_exactly(tmp_path):
    small = {"hidden": 16, "epochs": 15}
    backbones = [
        {"name": name, "label": f"{name} {size}", "batch_size": size, **small}
        for name in ("mlp", "gcn")
        for size in (None, 64)
    ]
    experiment = tiny_experiment(datasets=[TINY_GRAPH | {"nodes": 900}], backbones=backbones)
    sql = "SELECT backbone, value FROM results WHERE metric = 'accuracy' AND part = 'test'"
    for folder in ("first", "second"):
        run_study(tmp_path / folder, experiment)
    accuracy = dict(query(tmp_path / "first", sql))
    assert accuracy == dict(query(tmp_path / "second", sql))
    for name in ("mlp", "gcn"):
        assert accuracy[f"{name} 64"] > max(0.5, accuracy[f"{name} None"] - 0.05)


def test_values_are_learnt_in_batches(tmp_path):
    data = load_csbm(nodes=300, classes=3, features=4)
    values = 500 + 20 * data.features[:, 0]
    np.savez(tmp_path / "own.npz", x=data.features, y=values, edge_index=data.graph.edge_index)
    own = {"name": "own", "file": str(tmp_path / "own.npz"), "regression": True}
    backbone = {"name": "sage", "batch_size": 32, "epochs": 20}
    experiment = {"task": "conformal", "datasets": [own], "methods": ["residual"], "repeats": 2}
    run_study(tmp_path, tiny_experiment(**experiment, backbones=[backbone]))
    ((length,),) = query(tmp_path, "SELECT value FROM results WHERE metric = 'relative_length'")
    assert length < 1.2  # a constant needs 3.3


def test_batches_lower_the_memory_that_a_large_graph_reserves(tmp_path):
    def reserved(**options):
        large = TINY_GRAPH | {"nodes": 2_000_000, "features": 100, "degree": 50}
        plan = planned(tmp_path, tiny_experiment(datasets=[large], backbones=[options]))
        return plan.resources[plan.of_stage("train")[0].name].mem_mb

    assert reserved(name="mlp", batch_size=4_096) < 5_000 < 25_000 < reserved(name="mlp")
    assert reserved(name="sage", batch_size=1_024) < 8_000


def test_a_recipe_whose_loss_reads_all_nodes_is_refused(tmp_path):
    backbone = {"name": "gcn", "recipe": "gcl", "batch_size": 8}
    with pytest.raises(ConfigError, match="gcl needs all nodes at once"):
        planned(tmp_path, tiny_experiment(backbones=[backbone]))
