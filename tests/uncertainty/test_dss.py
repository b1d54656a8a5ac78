"""The chaos expansion, the filters and the two DSS networks."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.data.sources.csbm import load_csbm
from nodehone.models.backbones.dss import dss, dss_hybrid
from nodehone.models.graph_data import GraphData
from nodehone.models.hermite import hermite_rule
from nodehone.models.networks.chaos import ChaosBasis
from nodehone.models.networks.chebyshev import chebyshev_filter
from nodehone.models.networks.dss import DSSGNN, DSSConv, DSSHybrid
from nodehone.ood.confidence import entropy
from nodehone.ood.disagreement import mutual_information
from nodehone.ood.energy import energy

from support import PATH_EDGES

CPU = torch.device("cpu")
TOY = load_csbm(nodes=30, classes=3, features=5, degree=2)
DATA = GraphData.of(TOY, CPU)
X, EDGES, LABELS = DATA.x, DATA.edge_index, torch.as_tensor(TOY.labels)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def model(**options):
    return DSSGNN(5, 8, 3, **{"start": "centred", **options}).eval()


def close(found, expected, tolerance=1e-5):
    np.testing.assert_allclose(torch.as_tensor(found).detach(), expected, atol=tolerance, rtol=1e-4)


def test_four_nodes_have_the_known_places_and_weights():
    table, weights = hermite_rule(2, 4)
    close(table[:, 1], [-2.334414, -0.741964, 0.741964, 2.334414])
    close(weights, [0.045876, 0.454124, 0.454124, 0.045876])
    close(table[:, 2], (table[:, 1] ** 2 - 1) / np.sqrt(2))


@pytest.mark.parametrize(("order", "quadrature"), [(0, 1), (1, 2), (2, 4), (3, 4), (6, 8)])
def test_the_basis_is_orthonormal_and_projection_undoes_evaluation(order, quadrature):
    table, weights = hermite_rule(order, quadrature)
    close(table.T * weights @ table, np.eye(order + 1))
    basis, state = ChaosBasis(order, quadrature), torch.randn(order + 1, 4, 3)
    close(basis.project(basis.evaluate(state)), state)


def test_too_few_nodes_break_the_basis_and_are_refused():
    table, weights = hermite_rule(5, 4)
    close(table[:, 4], 0)
    close(table[:, 3] * weights @ table[:, 5], -0.894427)
    with pytest.raises(InputError, match="set it to at least 5"):
        ChaosBasis(4, 4)


@pytest.mark.parametrize(
    ("given", "expected"),
    [((0, 1, 0), (0.444037, 0.5, 0.229850)), ((1, 1, 0), (1.061217, 0.857093, 0.192606))],
)
def test_the_projected_relu_by_hand(given, expected):
    close(ChaosBasis(2, 4).relu(torch.tensor(given, dtype=torch.float32)), expected)


def test_the_four_readouts_by_hand():
    tensors = ChaosBasis(1, 4).readouts(torch.tensor([[[1.0, 0.0]], [[1.0, -1.0]]]))
    found = {name: value.numpy() for name, value in tensors.items()}
    close(found["logits"], [[1, 0]])
    close(found["probs"], [[0.639188, 0.360812]])
    close(found["chaos_energy"], [2])
    close(entropy(found["probs"]), [0.653884])
    close(mutual_information(found["samples"], found["sample_weights"]), [0.222397])
    close(energy(found["logits"]), [-1.313262])


@pytest.mark.parametrize(
    ("coefficients", "expected"),
    [((0, 1), (0, -0.707107, 0)), ((0, 0, 1), (0, 0, 1)), ((1, 0.5, 0.25), (1, -0.353553, 0.25))],
)
def test_filters_on_a_path_by_hand(coefficients, expected):
    x = torch.tensor([[[1.0], [0.0], [0.0]]])
    data = GraphData(x, Graph.from_edge_index(PATH_EDGES, 3), CPU)
    weights = torch.tensor(coefficients, dtype=torch.float32)[:, None]
    close(chebyshev_filter(x, weights, data).flatten(), expected)


@pytest.mark.parametrize(("width", "low_pass", "high_pass"), [(2, 4, 2), (6, 1, 5), (4, 0, 0)])
def test_a_layer_equals_its_dense_eigendecomposition(width, low_pass, high_pass):
    assert (TOY.graph.degree == 0).any()
    layer = DSSConv(4, width, order=2, low_pass=low_pass, high_pass=high_pass)
    for parameter in layer.parameters():
        parameter.data.normal_()
    state = torch.randn(3, 30, 4)
    values, vectors = np.linalg.eigh(-TOY.graph.symmetric(self_loops=False).toarray())
    low, high, gates, weight = (
        p.detach().numpy() for p in (layer.low_pass, layer.high_pass, layer.gates, layer.weight)
    )
    gains = gates.T @ [np.polynomial.chebyshev.chebval(values, c) for c in (low, high)]
    expected = [
        vectors * g @ vectors.T @ h @ weight for g, h in zip(gains, state.numpy(), strict=True)
    ]
    close(layer(state, EDGES), expected, 1e-4)


def test_the_compiled_filter_has_the_gradients_of_plain_torch():
    state, coefficients = (torch.randn(s, requires_grad=True) for s in ((3, 30, 4), (5, 3)))
    direction, ones = torch.randn(3, 30, 4), torch.ones(EDGES.shape[1], requires_grad=True)
    compiled, plain = (
        (chebyshev_filter(state, coefficients, data) * direction).sum()
        for data in (DATA, DATA.with_edge_weight(ones))
    )
    *expected, by_edge = torch.autograd.grad(plain, (state, coefficients, ones))
    assert_close(torch.autograd.grad(compiled, (state, coefficients)), expected, atol=1e-4, rtol=0)
    assert by_edge.abs().max() > 0


def test_the_start_values():
    layer = DSSConv(400, 400, order=1)
    close(np.polynomial.chebyshev.chebval([-1, 1], layer.low_pass.tolist()), [0.6875, 1.9375])
    close(layer.coefficients()[:3, 1], [0.7, 0.2, 0.1])
    close([layer.weight.mean().item(), layer.weight.std().item()], [-0.05, 0.05], 1e-3)
    close(DSSConv(400, 400, start="centred").weight.mean(), 0, 1e-3)


def test_order_zero_is_a_deterministic_chebyshev_network_for_any_quadrature():
    one, four = model(order=0, quadrature=1), model(order=0, quadrature=4)
    four.load_state_dict(one.state_dict())
    plain = one.last(one.hidden[0](one.lift(X), EDGES).relu(), EDGES)[0]
    for network in (one, four):
        readouts = network.readouts(DATA)
        assert_close(readouts["logits"], plain)
        assert_close(readouts["probs"], plain.softmax(dim=1))
        assert not readouts["chaos_energy"].any()


def test_negating_the_odd_lifts_negates_the_odd_orders_alone():
    network = model(order=3)
    before, readouts = network(X, EDGES), network.readouts(DATA)
    network.lift.weight.data.view(5, 4, 8)[:, 1::2] *= -1
    assert_close(network(X, EDGES), before * torch.tensor([1, -1, 1, -1])[:, None, None])
    for name in ("logits", "probs", "chaos_energy"):
        assert_close(network.readouts(DATA)[name], readouts[name])


def test_higher_lifts_that_start_at_zero_would_stay_there():
    network = model()
    assert network(X, EDGES)[1:].abs().max() > 0.1
    network.lift.weight.data[:, 8:] = 0
    logits = network(X, EDGES)
    (torch.nn.functional.cross_entropy(logits[0], LABELS) + logits[1:].square().sum()).backward()
    close(logits[1:], 0)
    close(network.lift.weight.grad[:, 8:], 0, 1e-3)
    assert network.lift.weight.grad[:, :8].abs().max() > 0.01


def test_the_samples_have_the_mean_and_the_variance_of_the_coefficients():
    readouts = model(order=3).readouts(DATA)
    weights, samples, mean = (readouts[n] for n in ("sample_weights", "samples", "logits"))
    assert_close(torch.tensordot(weights, samples, dims=1), mean)
    assert_close(weights @ (samples - mean).square().sum(dim=2), readouts["chaos_energy"])
    losses = torch.stack([torch.nn.functional.cross_entropy(z, LABELS) for z in (mean, *samples)])
    assert weights @ losses[1:] > losses[0]


@pytest.mark.parametrize("module", [DSSGNN, DSSHybrid])
def test_renumbering_nodes_reorders_the_output_and_no_graph_is_remembered(module):
    network, order = module(5, 8, 3, 3, batch_norm=True).eval(), torch.randperm(30)
    assert_close(network(X[order], order.argsort()[EDGES]), network(X, EDGES)[:, order])
    assert_close(network(X, EDGES[:, EDGES[0] < EDGES[1]]), network(X, EDGES))


def test_the_hybrid_is_its_gcn_plus_gamma_times_the_residual():
    hybrid = DSSHybrid(5, 8, 3).eval()
    base, residual = hybrid.base(DATA), hybrid.residual(X, EDGES)
    assert_close(hybrid(X, EDGES)[0], base + 0.1 * residual[0])
    readouts = hybrid.readouts(DATA)
    assert_close(readouts["logits"], base + 0.1 * residual[0])
    assert_close(readouts["chaos_energy"], 0.01 * residual[1:].square().sum(dim=(0, 2)))
    hybrid.gamma.data.zero_()
    assert_close(hybrid.readouts(DATA)["probs"], base.softmax(dim=1))


def test_the_warm_up_trains_the_gcn_alone_and_the_state_records_the_phase():
    network, restored = (dss_hybrid(5, 3, hidden=8, warmup=2) for _ in range(2))
    for epoch, phase in ((2, "warmup"), (3, "joint")):
        logits, penalty = network.training_pass(DATA, torch.arange(9), epoch)
        (logits.square().sum() + penalty).backward()
        assert (network.module.residual.lift.weight.grad is None) == (phase == "warmup")
        restored.load_state_dict(network.state_dict())
        assert restored.details() == {"phase": phase, "gamma": pytest.approx(0.1)}


def test_the_penalty_is_the_mean_chaos_energy_of_all_nodes():
    network = dss(5, 3, hidden=8, dropout=0, penalty=0.5)
    _, penalty = network.training_pass(DATA, torch.arange(3), 1)
    assert_close(penalty, 0.5 * network.readouts(DATA)["chaos_energy"].mean())
