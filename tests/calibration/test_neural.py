"""CaGCN, GATS, GETS and DCGC."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector

from nodehone.calibration import cagcn, dcgc, gats, gets
from nodehone.calibration.networks.cagcn import CaGCN
from nodehone.calibration.networks.dcgc import DCGC
from nodehone.calibration.networks.gats import GATS
from nodehone.calibration.networks.gets import GETS
from nodehone.calibration.stopping import fitting_and_stopping
from nodehone.core.errors import InapplicableError
from nodehone.core.graph import Graph
from nodehone.core.method import Fitted
from nodehone.core.probability import softmax
from nodehone.data.sources.csbm import load_csbm
from nodehone.metrics import nll
from nodehone.models.declaration import BACKBONES
from nodehone.models.live import LiveBackbone
from nodehone.models.training import build_network

from support import PATH_EDGES, toy_inputs

PATH_LOGITS = np.array([[2, 0, -1], [0, 1, 0.5], [1, 0, 0]])


@pytest.fixture(scope="module")
def inputs():
    return toy_inputs()[0]


def weights_of(network, **values):
    for name, value in values.items():
        network.get_parameter(name.replace("__", ".")).data[...] = torch.as_tensor(value)
    return parameters_to_vector(network.parameters()).detach().numpy()


def softplus(value):
    return math.log1p(math.exp(value))


@pytest.mark.parametrize(
    ("original", "multiplier"), [(False, softplus(0.5)), (True, math.log(1.1 + math.exp(0.5)))]
)
def test_cagcn_without_output_weights_is_temperature_scaling(original, multiplier, inputs):
    network = CaGCN(inputs["logits"], inputs["graph"], 4, original)
    weights = weights_of(network, gcn__last__linear__weight=0, gcn__last__linear__bias=0.5)
    probs = inputs.call(cagcn.cagcn, {"weights": weights, "hidden": 4, "original": original})
    np.testing.assert_allclose(probs, softmax(multiplier * inputs["logits"]), atol=1e-6)


def test_cagcns_margin_term_by_hand(inputs):
    logits, labels = torch.tensor([[0.7, 0.2, 0.1], [0.5, 0.4, 0.1]]).log(), torch.tensor([0, 1])
    original, default = (CaGCN(inputs["logits"], inputs["graph"], 4, o) for o in (True, False))
    assert original.penalty(logits, labels) == pytest.approx(0.5 * (0.5 + 0.1) / 2)
    assert default.penalty(logits, labels) == 0


def on_the_path(logits, **changes):
    network = GATS(logits, Graph.from_edge_index(PATH_EDGES, 3), np.array([0]), heads=1)
    values = {"theta": [0, 1, 0.5], "omega": 0.5, "base": 1, "gains": [2, 0.5]}
    weights_of(network, **values | changes)
    return network.temperatures().detach().numpy().ravel()


def test_gats_by_hand():
    expected = [2.710263, 1.936666, 1.984949]
    np.testing.assert_allclose(on_the_path(PATH_LOGITS), expected, atol=1e-5)
    np.testing.assert_allclose(on_the_path(PATH_LOGITS[:, [2, 0, 1]]), expected, atol=1e-5)
    np.testing.assert_allclose(on_the_path(PATH_LOGITS, theta=0, omega=0), 1 + math.log(2), 1e-6)


def test_gats_keeps_temperatures_positive_and_finite():
    np.testing.assert_allclose(on_the_path(PATH_LOGITS, base=-9), 1e-3)
    np.testing.assert_allclose(on_the_path(np.zeros((3, 3))), 1 + math.log(2), 1e-6)


def gets_network(inputs, active=2):
    torch.manual_seed(0)
    network = GETS(inputs["logits"], inputs["graph"], inputs["features"], 4, 5, active, 0.5, 1)
    for parameter in (network.gate, network.first_bias, network.second_bias):
        parameter.data.normal_()
    return network


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("active", [1, 2, 6])
def test_gets_gives_each_node_that_many_experts(active, training, inputs):
    shares = gets_network(inputs, active).train(training).shares(torch.randn(50, 8))
    assert ((shares > 0).sum(dim=1) == active).all()
    torch.testing.assert_close(shares.sum(dim=1), torch.ones(50))


def test_gets_equals_seven_separate_gcns(inputs):
    network = gets_network(inputs).eval().requires_grad_(False)
    x, spread = network.data.x, torch.tensor(inputs["graph"].symmetric().toarray()).float()
    parts = [network.logits, x @ network.projection, network.embedding[inputs["graph"].degree]]
    shares = network.shares(torch.cat([x @ network.gate_projection, network.logits], dim=1))
    total = 0
    for number in range(7):
        reads = [bool((number + 1) & bit) for bit in (4, 2, 1)]
        own = slice(4 * number, 4 * number + 4)
        blocks = zip(parts, network.first[:, own].split([3, 5, 5]), reads, strict=True)
        first = sum(part @ weight for part, weight, read in blocks if read)
        hidden = (spread @ first + network.first_bias[own]).relu()
        output = spread @ hidden @ network.second[number] + network.second_bias[number]
        total = total + shares[:, [number]] * output
    torch.testing.assert_close(network.multipliers(), torch.nn.functional.softplus(total))


def test_gets_with_one_constant_output_is_temperature_scaling(inputs):
    weights = weights_of(gets_network(inputs), second=0, second_bias=0.5)
    probs = inputs.call(gets.gets, {"weights": weights, "hidden": 4, "width": 5, "active": 2})
    np.testing.assert_allclose(probs, softmax(softplus(0.5) * inputs["logits"]), atol=1e-6)


def test_gets_penalises_a_gate_that_always_picks_the_same_experts(inputs):
    network = gets_network(inputs).train()
    network.gate.data[:] = 0
    network.shares(torch.ones(2000, 8))
    assert network.penalty(None, None) < 0.02
    network.gate.data[:, :2] = 10
    network.shares(torch.ones(2000, 8))
    # Importance and load are both like (1, 1, 0, 0, 0, 0, 0), whose CV² is 35/12.
    assert network.penalty(None, None).item() == pytest.approx(35 / 6, abs=0.02)


def test_the_logits_that_are_fitted_are_those_that_are_returned(inputs):
    logits, graph, nodes = inputs["logits"], inputs["graph"], inputs["val_index"][:7]
    scaled = [
        (CaGCN(logits, graph, 4, original=False), CaGCN.multipliers),
        (GATS(logits, graph, inputs["train_index"], 2), lambda gats: 1 / gats.temperatures()),
        (gets_network(inputs), GETS.multipliers),
    ]
    for network, multipliers in scaled:
        whole = network.logits * multipliers(network.eval())
        torch.testing.assert_close(network.at(nodes)(), whole[nodes])


@pytest.mark.parametrize("method", [cagcn.cagcn, gats.gats, gets.gets])
def test_cures_over_confidence_on_unseen_nodes(method):
    module = {"cagcn": cagcn, "gats": gats, "gets": gets}[method.__name__]
    inputs, test = toy_inputs(nodes=450)
    inputs = inputs.with_logits(6 * inputs["logits"])
    fitted = inputs.call(module.fit, {"epochs": 60, "learning_rate": 0.1, "learning_rates": [0.03]})
    probs = inputs.call(method, fitted.params if isinstance(fitted, Fitted) else fitted)
    before = nll(inputs["probs"][test.index], test.values)
    assert nll(probs[test.index], test.values) < 0.8 * before


def test_stopping_rules(inputs):
    val, train = inputs["val"], inputs["train"]
    fitting, stopping = fitting_and_stopping(val, train, "holdout", seed=0)
    assert (len(fitting), len(stopping)) == (32, 8)
    assert {*fitting.index, *stopping.index} == set(val.index)
    assert fitting_and_stopping(val, train, "train", seed=0) == (val, train)
    with pytest.raises(InapplicableError, match="no training labels"):
        fitting_and_stopping(val, None, "train", seed=0)


def live(name):
    torch.manual_seed(0)
    network = build_network(BACKBONES.get(name), {"hidden": 8, "heads": 2}, 8, 3)
    dataset = load_csbm(nodes=120, classes=3, features=8, degree=4, seed=0)
    return LiveBackbone(network.eval().requires_grad_(False), False, torch.device("cpu"), dataset)


def test_dcgcs_second_step_equals_its_formula_in_dense_matrices():
    backbone = live("gcn")
    data, logits = backbone.data, backbone.readouts()["logits"]
    sharp = softmax(10 * softmax(logits))
    weights = data.graph.adjacency().toarray() / (
        np.linalg.norm(sharp[:, None] - sharp, axis=2) + 0.5
    )
    weights += np.eye(120)
    spread = weights / np.sqrt(np.outer(*[weights.sum(axis=1)] * 2))
    first, last = backbone.network.hidden[0].linear, backbone.network.last.linear
    hidden = np.maximum(spread @ first(data.x).numpy(), 0)  # untrained, the biases are zero
    expected = softmax(spread @ hidden @ last.weight.numpy().T)
    untrained = weights_of(DCGC(backbone))
    probs = dcgc.dcgc(backbone, weights=untrained, temperature=1)
    np.testing.assert_allclose(probs, expected, atol=1e-5)


@pytest.mark.parametrize("name", ["gcn", "sage", "gat", "fagcn"])
def test_dcgc_learns_edge_weights_and_leaves_the_backbone_alone(name, inputs):
    backbone, train = live(name), inputs["train"]
    before = backbone.readouts()["logits"]
    fitted = dcgc.fit(backbone, train, train, 0, epochs=15, rescale=False)
    assert fitted["stopping_nll"] < nll(softmax(before)[train.index], train.values) - 1e-3
    np.testing.assert_array_equal(backbone.readouts()["logits"], before)


def test_dcgc_works_without_edges_but_declines_an_mlp(inputs):
    backbone, roles = live("gcn"), (inputs["train"], inputs["val"])
    alone = backbone.on(replace(backbone._dataset, graph=Graph.from_edge_index([], 120)))
    weights = dcgc.fit(alone, *roles, 0, epochs=2)["weights"]
    probs = dcgc.dcgc(alone, weights=weights, temperature=1)
    np.testing.assert_allclose(probs, softmax(alone.readouts()["logits"]), atol=1e-6)
    with pytest.raises(InapplicableError, match="reads no edge weights"):
        dcgc.fit(live("mlp"), *roles, 0)
