"""An MLP with the fused operators against one without, under the same dropout masks."""

from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from nodehone.core.graph import Sparse
from nodehone.data.sources.csbm import load_csbm
from nodehone.models.declaration import BACKBONES
from nodehone.models.graph_data import GraphData
from nodehone.models.layered import outputs_at
from nodehone.models.training import build_network

NODES, FEATURES = 1000, 200
CHOSEN = np.random.default_rng(0).permutation(NODES)[:300]
PTS = {"hidden": 128, "layers": 3, "batch_norm": True}


def data_of(kind):
    dataset = load_csbm(nodes=NODES, features=FEATURES)
    x = dataset.features
    mostly_zero = np.where(x > np.quantile(x, 0.7), x, 0)
    mostly_zero[::7] = 0
    features = {"dense": x + 20, "mostly zero": mostly_zero, "sparse": Sparse(mostly_zero)}[kind]
    return GraphData.of(replace(dataset, features=features), torch.device("cpu"))


def network_of(name="mlp", classes=3, **options):
    torch.manual_seed(0)
    network = build_network(BACKBONES.get(name), PTS | options, FEATURES, classes)
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return network


def after_two_passes(network, logits):
    torch.manual_seed(1)
    for _ in range(2):
        network.zero_grad()
        found = logits()
        found.sin().mean().backward()
    gradients = {f"{name} gradient": each.grad for name, each in network.named_parameters()}
    return {"logits": found.detach(), **gradients, **network.state_dict()}


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("dense", {"layers": 2}),
        ("mostly zero", {"classes": 70, "dropout": 0}),
        ("sparse", {}),
        ("sparse", {"layers": 4, "hidden": 64, "dropout": 0.2}),
    ],
)
def test_logits_gradients_and_running_moments_are_torch_s(kind, options):
    data, plain = data_of(kind), network_of(**options)
    compiled = deepcopy(plain)
    assert compiled._can_fuse(data)
    expected = after_two_passes(plain, lambda: plain.readouts(data)["logits"][CHOSEN])
    found = after_two_passes(compiled, lambda: compiled(data)[CHOSEN])
    for name, value in expected.items():
        size = max(float(value.abs().max()), 1e-3)
        torch.testing.assert_close(found[name], value, rtol=0, atol=1e-3 * size, msg=name)
    with torch.no_grad():
        frozen = outputs_at(CHOSEN, compiled.eval(), data)()
    torch.testing.assert_close(frozen, compiled(data)[CHOSEN], rtol=1e-4, atol=1e-3)


def test_threads_change_no_bit(monkeypatch):
    data, found = data_of("sparse"), []
    for threads in (1, 2):
        monkeypatch.setattr(torch, "get_num_threads", lambda threads=threads: threads)
        network = network_of()
        found.append(after_two_passes(network, partial(network, data)))
    torch.testing.assert_close(*found, rtol=0, atol=0)


def test_a_weight_that_has_diverged_shows_in_the_logits():
    network = network_of().eval()
    network.hidden[0].linear.weight.data[0] = np.nan
    with torch.no_grad():
        assert network(data_of("dense")).isnan().all()


@pytest.mark.parametrize(
    "options",
    [
        {"name": "gcn"},
        {"batch_norm": False},
        {"input_dropout": 0.1},
        {"hidden": 100},
        {"layers": 1},
    ],
)
def test_other_networks_are_left_to_torch(options):
    assert not network_of(**options)._can_fuse(data_of("dense"))
