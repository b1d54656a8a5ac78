"""What hooks take from a plug-in's module, so that it loses no rival."""

import pytest
import torch
from torch_geometric import nn as pyg

from nodehone.data.sources.csbm import load_csbm
from nodehone.models.declaration import BACKBONES, Backbone
from nodehone.models.graph_data import GraphData
from nodehone.models.network import PyGNetwork

from support import query, run_study, tiny_experiment

DATA = GraphData.of(load_csbm(nodes=60, classes=3, features=6, degree=3), torch.device("cpu"))


class Two(torch.nn.Module):
    def __init__(self, last, features=6):
        super().__init__()
        self.first, self.second = pyg.GCNConv(features, 8), last

    def forward(self, x, edge_index):
        self.h = self.first(x, edge_index).relu()
        plain = isinstance(self.second, torch.nn.Linear)
        return self.second(self.h) if plain else self.second(self.h, edge_index)


@pytest.mark.parametrize(
    ("last", "weights", "bias"),
    [
        (torch.nn.Linear(8, 3), ["weight"], "bias"),
        (pyg.GCNConv(8, 3), ["lin.weight"], "bias"),
        (pyg.SAGEConv(8, 3), ["lin_l.weight", "lin_r.weight"], "lin_l.bias"),
        (pyg.GATConv(8, 3), ["lin.weight"], "bias"),
    ],
    ids=["linear", "gcn", "sage", "gat"],
)
def test_the_last_layer_is_found(last, weights, bias):
    network = PyGNetwork(Two(last), 3)
    last.get_parameter(bias).data = torch.tensor([1.0, 2, 3])
    readouts, matrices = network.readouts(DATA), map(last.get_parameter, weights)
    torch.testing.assert_close(readouts["embeddings"], network.module.h)
    torch.testing.assert_close(readouts["gram"], sum(w @ w.T for w in matrices))
    assert readouts["bias"].tolist() == [1, 2, 3]
    assert set(network.last_layer_parameters()) == set(last.parameters())


def test_a_module_may_name_its_last_layer_or_have_none():
    module = Two(torch.nn.Linear(8, 3))
    module.unused = torch.nn.Linear(5, 3)
    assert PyGNetwork(module, 3).readouts(DATA).keys() == {"logits"}
    module.last_layer = module.second
    assert PyGNetwork(module, 3).readouts(DATA)["embeddings"].shape == (60, 8)


def test_edge_weights_go_to_the_argument_or_else_scale_the_messages():
    x, edges = DATA.dense_x, DATA.edge_index
    weight = torch.rand(edges.shape[1])
    weighted, gcn = DATA.with_edge_weight(weight), pyg.GCNConv(6, 3)
    torch.testing.assert_close(PyGNetwork(gcn)(weighted), gcn(x, edges, weight))
    gin = pyg.GINConv(torch.nn.Identity())
    sums = x.index_add(0, edges[1], weight[:, None] * x[edges[0]])
    torch.testing.assert_close(PyGNetwork(gin)(weighted), sums)
    torch.testing.assert_close(PyGNetwork(gin)(DATA), gin(x, edges))  # the hooks are gone


def test_no_method_skips_a_plug_in(tmp_path, monkeypatch):
    def build(features, outputs):
        return Two(pyg.GCNConv(8, outputs), features)

    monkeypatch.setitem(BACKBONES._entries, "mine", Backbone("mine", build))
    mine = {"name": "mine", "epochs": 10}
    calibrators = ["scar", {"name": "dcgc", "epochs": 3}]
    both = [mine, mine | {"recipe": "scar", "last_weight_decays": [0]}]
    run_study(
        tmp_path,
        tiny_experiment(name="a", task="calibrate", backbones=both, methods=calibrators),
        tiny_experiment(name="b", task="conformal", backbones=[mine], methods=["rlcp"], repeats=2),
    )
    sql = "SELECT status, count(*) FROM runs WHERE stage = 'evaluate' GROUP BY ALL"
    assert query(tmp_path, sql) == [("done", 5)]
