"""The recipe ``tuned`` against the same network in PyG's layers, and the graph transformer."""

import json

import pytest
import torch
from torch_geometric import nn as pyg
from torch_geometric.utils import add_self_loops

from nodehone.core.errors import ConfigError
from nodehone.data.sources.csbm import load_csbm
from nodehone.models.declaration import BACKBONES, RECIPES, model_options
from nodehone.models.graph_data import GraphData
from nodehone.models.layered import outputs_at
from nodehone.models.training import build_network, classification_error

from support import TINY_GRAPH, planned, query, run_study, tiny_experiment

DATA = GraphData.of(load_csbm(nodes=90, classes=3, features=6, degree=2), torch.device("cpu"))


def tuned(name, dataset, **given):
    backbone = BACKBONES.get(name)
    options = model_options(backbone, RECIPES.get("tuned"), dataset, {"hidden": 8, **given}, "here")
    torch.manual_seed(0)
    network = build_network(backbone, options, 6, 3)
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return network.eval()


def convolution(name, layer):
    w, b = layer.linear.weight, layer.linear.bias
    if name == "gcn":
        conv, state = pyg.GCNConv(*w.T.shape), {"lin.weight": w, "bias": b}
    elif name == "sage":
        conv = pyg.SAGEConv(*w.T.shape)
        state = {"lin_r.weight": w, "lin_l.weight": layer.neighbors.weight, "lin_l.bias": b}
    else:
        conv, (to, sent) = pyg.GATConv(*w.T.shape, add_self_loops=False), layer.attention[:, None]
        state = {"lin.weight": w, "bias": b, "att_dst": to, "att_src": sent}
    conv.load_state_dict(state)
    return conv


@pytest.mark.parametrize("name", ["gcn", "sage", "gat"])
def test_the_network_is_the_published_one(name):
    network, x = tuned(name, "photo_fixed"), DATA.dense_x
    edges, _ = add_self_loops(DATA.edge_index, num_nodes=len(x))
    assert len(network.hidden) == 6
    for layer, skip, norm in zip(network.hidden, network.skips, network.norms, strict=True):
        z = convolution(name, layer)(x, edges) + skip(x)
        x = torch.layer_norm(z, [8], norm.weight, norm.bias).relu()
    readouts = network.readouts(DATA)
    torch.testing.assert_close(readouts["logits"], network.classifier(x), atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(readouts["embeddings"], x, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["gcn", "sage", "gat"])
def test_a_neighbourhood_and_edge_weights_of_one_give_the_same_outputs(name):
    network, nodes = tuned(name, "photo", layers=2), torch.tensor([17, 3, 40]).numpy()
    near = outputs_at(nodes, network, DATA)
    for found in (near(), near(torch.ones(DATA.edge_index.shape[1]))):
        torch.testing.assert_close(found, network(DATA)[nodes])


def test_tuned_gnn_is_each_graphs_published_model(tmp_path):
    graphs = ["photo_fixed", "computers", "cora", TINY_GRAPH]
    plan = planned(tmp_path, tiny_experiment(datasets=graphs, backbones=["tuned_gnn"]))
    specs = [job.spec for job in plan.of_stage("train")]
    found = [(spec["backbone"], spec["recipe"], spec["options"]["layers"]) for spec in specs]
    assert found == [("sage", "tuned", 6), ("gat", "tuned", 2), *[("gcn", "tuned", 3)] * 2]


def test_two_classes_are_judged_by_roc_auc():
    logits = torch.tensor([[0.0, -3], [0, -2], [0, -1], [0, -2.5]])
    assert classification_error(logits, torch.tensor([0, 0, 1, 1]), "roc_auc") == 0.25


def test_two_norms_are_refused(tmp_path):
    with pytest.raises(ConfigError, match=r"backbones\[0\] has both batch_norm and layer_norm"):
        planned(tmp_path, tiny_experiment(backbones=[{"name": "gcn", "layer_norm": True}]))


def test_the_transformer_is_pygs_without_its_last_softmax():
    network = tuned("sgformer", "cora")
    batch = torch.zeros(90, dtype=torch.long)
    expected = pyg.models.SGFormer.forward(network.module, DATA.dense_x, DATA.edge_index, batch)
    torch.testing.assert_close(network(DATA).log_softmax(dim=1), expected)


def test_both_learn_in_a_study_and_every_calibrator_can_follow(tmp_path):
    short = {"recipe": "tuned", "hidden": 16, "epochs": 40}
    experiment = tiny_experiment(
        task="calibrate",
        datasets=[TINY_GRAPH | {"classes": 2}],
        backbones=[{"name": name, **short} for name in ("sage", "sgformer")],
        methods=["none", "scar", {"name": "dcgc", "epochs": 2}],
    )
    run_study(tmp_path, experiment)
    sql = "SELECT value FROM results WHERE metric = 'accuracy' AND part = 'test'"
    assert [accuracy > 0.7 for (accuracy,) in query(tmp_path, sql)] == [True] * 6
    ((details,), _) = query(tmp_path, "SELECT details FROM runs WHERE stage = 'train'")
    assert json.loads(details)["epochs"] == 40
