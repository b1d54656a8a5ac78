"""DSS-GNN's random gates, quadrature loss and TFE-style variants, against dense formulas."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from nodehone.core.graph import Graph, Sparse
from nodehone.core.roles import Split
from nodehone.data.sources.csbm import load_csbm
from nodehone.models.backbones.dss import dss, dss_hybrid
from nodehone.models.backbones.tfe import dss_propagate_first, dss_tfe, tfe_gnn
from nodehone.models.declaration import BACKBONES, RECIPES
from nodehone.models.graph_data import GraphData
from nodehone.models.hermite import hermite_rule
from nodehone.models.networks.chaos import ChaosBasis
from nodehone.models.networks.dss import DSSGNN
from nodehone.models.networks.tfe import PowerFilter
from nodehone.models.training import Training

from support import PATH_EDGES

CPU = torch.device("cpu")
TOY = load_csbm(nodes=30, classes=3, features=5, degree=2)
DATA = GraphData.of(TOY, CPU)
X, LABELS, TRAIN = DATA.x, torch.as_tensor(TOY.labels), torch.arange(10)
SMALL = {"hidden": 6, "low_pass": 3, "high_pass": 2}
VARIANTS = [dss_tfe, dss_propagate_first, tfe_gnn]


def shaken(network):
    """Equal starting values would hide a slip between two parameters."""
    torch.manual_seed(0)
    for parameter in network.parameters():
        parameter.data = 0.4 * torch.randn_like(parameter)
    return network.eval()


def close(found, expected):
    assert_close(found, expected, atol=1e-4, rtol=1e-3)


def dense_filters(branches, graph=TOY.graph, normalization="symmetric"):
    looped = torch.tensor(graph.adjacency(self_loops=True).toarray()).float()
    degree, eye = looped.sum(dim=1), torch.eye(len(looped))
    low = high = looped / degree
    if normalization == "symmetric":
        low, high = (looped * torch.outer(degree, degree) ** power for power in (-0.5, -0.3))
    return [
        eye + sum(c * matrix.matrix_power(k) for k, c in enumerate(branch.coefficients, start=1))
        for branch, matrix in ((branches.low_pass, low), (branches.high_pass, eye - high))
    ]


def test_power_filters_on_a_path():
    data = GraphData(torch.eye(3)[:, :1], Graph.from_edge_index(PATH_EDGES, 3), CPU)
    low, high = (PowerFilter(1, "random_walk", high_pass=h)(data.x, data) for h in (False, True))
    close(low[:, 0], torch.tensor([1.25, 0.25, 0]))
    close(high[:, 0], torch.tensor([1.25, -0.25, 0]))


@pytest.mark.parametrize("normalization", ["symmetric", "random_walk"])
@pytest.mark.parametrize("combine", ["concatenate", "sum"])
def test_propagate_first_filters_the_features_and_then_is_an_mlp(normalization, combine):
    options = {"normalization": normalization, "combine": combine, "layers": 3}
    network = shaken(dss_propagate_first(5, 3, **SMALL, **options))
    weights = np.random.default_rng(0).uniform(0.5, 2, TOY.graph.edge_index.shape[1])
    graph = Graph.from_edge_index(TOY.graph.edge_index, 30, weights)
    low, high = (g @ X for g in dense_filters(network.branches, graph, normalization))
    found = network.states(GraphData(X, graph, CPU))[1]
    first, second, third = network.weights
    for order, (alpha, beta) in enumerate(network.branches.gates.T):
        h = (
            alpha * low + beta * high
            if combine == "sum"
            else torch.hstack([alpha * low, beta * high])
        )
        close(found[order], ((h @ first).relu() @ second).relu() @ third)


def test_the_other_variant_filters_in_every_layer():
    network = shaken(dss_tfe(5, 3, **SMALL))
    for order, found in enumerate(network.states(DATA)[1]):
        h = X
        for branches, weight in zip(network.branches, network.weights, strict=True):
            (low, high), (alpha, beta) = dense_filters(branches), branches.gates[:, order]
            expected = (alpha * low + beta * high) @ h @ weight
            h = expected.relu()
        close(found, expected)


def test_tfe_gnn_adds_the_two_filters_without_gates():
    network = tfe_gnn(5, 3, **SMALL).eval()
    first, second = network.weights
    close(network(DATA), (sum(dense_filters(network.branches)) @ X @ first).relu() @ second)
    assert not network.branches.gates.requires_grad


@pytest.mark.parametrize("build", VARIANTS)
def test_variants_read_sparse_features_and_follow_a_renumbering(build):
    network, order = shaken(build(5, 3, **SMALL)), np.random.default_rng(0).permutation(30)
    moved = TOY.subset(order)
    found = network.readouts(GraphData.of(replace(moved, features=Sparse(moved.features)), CPU))
    close(found["logits"], network(DATA)[order])
    close(found["probs"].sum(dim=1), torch.ones(30))


def test_rmsprop_takes_its_first_step_at_each_parameters_own_rate():
    """From rest, RMSprop moves a weight by rate / √(1 − 0.99), and Adam by the rate."""
    split = Split(np.arange(10), np.arange(10, 20), np.arange(20, 30))
    options = SMALL | {"dropout": 0}
    training = Training(TOY, split, split, 3, BACKBONES.get("dss_propagate_first"), options, 0, CPU)
    before = training.build()
    for optimizer, factor in (("adam", 1), ("rmsprop", 10)):
        settings = {"learning_rate": 0.005, "epochs": 1, "optimizer": optimizer}
        after = RECIPES.get("dss").train(replace(training, options=options | settings)).network
        moves = after.branches.gates - before.branches.gates, after.weights[0] - before.weights[0]
        steps = [move.abs().max().item() for move in moves]
        assert steps == pytest.approx([0.1 * factor, 0.005 * factor], rel=1e-2)


def test_random_gates_are_evaluated_at_every_quadrature_node():
    model = shaken(DSSGNN(5, 6, 3, low_pass=1, high_pass=1, gate_order=1))
    table, weights = (torch.tensor(array).float() for array in hermite_rule(2, 4))
    laplacian = -torch.tensor(TOY.graph.symmetric(self_loops=False).toarray()).float()
    h = model.lift(X)
    for layer in (*model.hidden, model.last):
        low, high = (c[0] * h + c[1] * laplacian @ h for c in (layer.low_pass, layer.high_pass))
        values = []
        for psi in table:
            alpha, beta = layer.gates + psi[1] * layer.random_gates[0]
            values.append(sum(psi[n] * (alpha[n] * low[n] + beta[n] * high[n]) for n in range(3)))
        values = torch.stack(values) @ layer.weight
        values = values if layer is model.last else values.relu()
        h = torch.einsum("s,sm,snd->mnd", weights, table, values)
    close(model(X, DATA), h)


@pytest.mark.parametrize("build", [dss, dss_hybrid])
def test_random_gates_start_as_fixed_ones_and_pay_their_penalty(build):
    networks = []
    for gate_order in (0, 2):
        torch.manual_seed(0)
        networks.append(build(5, 3, hidden=6, penalty=0, gate_order=gate_order).eval())
    fixed, random = networks
    close(random(DATA), fixed(DATA))
    for name, parameter in random.named_parameters():
        if name.endswith("random_gates"):
            parameter.data.fill_(0.5)
    # Two layers, two terms, two branches and three orders.
    assert random.training_pass(DATA, TRAIN, 99)[1].item() == pytest.approx(0.01 * 24 * 0.25)


def test_the_quadrature_loss_averages_the_cross_entropy_over_the_nodes():
    network = shaken(dss(5, 3, hidden=6, penalty=0, loss="quadrature"))
    network.module.last.weight.data *= 20
    logits, extra = network.training_pass(DATA, TRAIN, 1)
    readouts = network.readouts(DATA)
    each = torch.stack([cross_entropy(z[TRAIN], LABELS[TRAIN]) for z in readouts["samples"]])
    assert extra > 0.01
    close(cross_entropy(logits[TRAIN], LABELS[TRAIN]) + extra, readouts["sample_weights"] @ each)
    # At ω = ±1, Z_0 = 0 and Z_1 = (1, 0) give ½ ln(e + 1) + ½ ln(1/e + 1) − ln 2.
    gap = ChaosBasis(1, 2).quadrature_gap(torch.tensor([[[0.0, 0.0]], [[1.0, 0.0]]]))
    assert gap.item() == pytest.approx(0.120115, abs=1e-5)


@pytest.mark.parametrize("build", [dss, dss_tfe, dss_propagate_first])
def test_batch_norm_standardises_each_order_apart(build):
    network = shaken(build(5, 3, **SMALL, dropout=0, batch_norm=True)).train()
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm1d):
            module.reset_parameters()
    h = network.module.embed(DATA) if build is dss else network.states(DATA)[0]
    close(h.mean(dim=1), torch.zeros(3, 6))
    assert h.var(dim=1, correction=0).median().item() == pytest.approx(1, abs=0.02)
