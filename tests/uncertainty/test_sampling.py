"""MC-dropout, ensembles and G-ΔUQ, and the losses that recipes add."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.roles import Split
from nodehone.data.sources.csbm import load_csbm
from nodehone.models.backbones.sampling import ensemble, gduq, mc_dropout
from nodehone.models.declaration import BACKBONES
from nodehone.models.environments import InvariantRisk, RiskVariance, WorstGroup
from nodehone.models.exposure import ExposureLoss, Margins
from nodehone.models.graph_data import GraphData
from nodehone.models.training import Training
from nodehone.ood.propagation import gnnsafe

CPU = torch.device("cpu")
TOY = load_csbm(nodes=30, classes=3, features=6, degree=2)
DATA = GraphData.of(TOY, CPU)
TRAIN, LABELS = torch.arange(6), torch.as_tensor(TOY.labels)
MARGINS = Margins(-2.0, -1.0, 0.5, steps=2, self_weight=0.5, keep_isolated=True)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def training(drawn=None, **extra):
    split = Split(np.arange(6), np.arange(6, 9), np.arange(9, 12), extra)
    return Training(TOY, split, split, 3, BACKBONES.get("gcn"), {}, 0, CPU, drawn)


def test_dropout_passes_differ_while_batch_norm_stays_frozen():
    network = mc_dropout(6, 3, passes=4, batch_norm=True).eval()
    before = {name: value.clone() for name, value in network.state_dict().items()}
    readouts = network.readouts(DATA)
    assert readouts["samples"].std(dim=0).min() > 0
    assert_close(readouts["probs"], readouts["samples"].softmax(dim=2).mean(dim=0))
    assert_close(network.state_dict(), before)
    assert_close(network(DATA), network(DATA))


def test_an_ensemble_averages_its_members():
    network = ensemble(6, 3, members=3, base="mlp", hidden=4).eval()
    readouts = network.readouts(DATA)
    each = torch.stack([member(DATA) for member in network.members])
    assert_close(readouts["probs"], each.softmax(dim=2).mean(dim=0))
    weight = torch.cat([member.classifier.weight for member in network.members], dim=1) / 3
    assert_close(readouts["embeddings"] @ weight.T + readouts["bias"], each.mean(dim=0))
    assert_close(readouts["gram"], weight @ weight.T)


def test_gduq_reads_the_residual_beside_the_anchor():
    network = gduq(6, 3, anchors=3, hidden=4)
    network.training_pass(DATA, TRAIN, 1)
    rows = DATA.x[TRAIN]
    anchors = (rows.mean(dim=0) + rows.std(dim=0) * network.anchors).expand(30, 3, 6)
    joined = torch.cat([DATA.x[:, None] - anchors, anchors], dim=2)
    assert_close(network.eval().anchored(DATA), joined @ network.first.weight.T)

    readouts = network.readouts(DATA)
    spread = readouts["samples"].sigmoid().std(dim=0).mean(dim=1, keepdim=True)
    assert_close(readouts["probs"], (network(DATA) / (1 + spread.exp())).softmax(dim=1))


@pytest.mark.parametrize("hidden", [3, 8])
def test_gduq_training_draws_have_the_law_of_explicit_anchors(hidden):
    network = gduq(6, 3, anchors=2000, hidden=hidden)
    network.training_pass(DATA, TRAIN, 1)
    drawn = network.anchored(DATA)
    on_residual, on_anchor = network.first.weight.T.chunk(2)
    spread = DATA.x[TRAIN].std(dim=0)[:, None] * (on_anchor - on_residual)
    centred = (drawn - drawn.mean(dim=1, keepdim=True)).flatten(0, 1)
    assert_close(centred.T.cov(), spread.T @ spread, atol=0.06, rtol=0)


@pytest.mark.parametrize("isolated", ["keep", "shrink"])
def test_the_trained_energy_is_the_score(isolated):
    logits = torch.randn(30, 3)
    found = replace(MARGINS, keep_isolated=isolated == "keep").energy(logits, DATA)
    np.testing.assert_allclose(found, gnnsafe(logits.numpy(), TOY.graph, isolated=isolated), 1e-5)


def test_the_margin_loss_by_hand():
    found = MARGINS.loss(torch.tensor([-3.0, 0.0]), torch.tensor([-4.0, 5.0]))
    assert found == pytest.approx(0.5 * (4 / 2 + 9 / 2))


def test_exposure_is_another_graph_or_named_nodes_and_is_never_the_clean_graph():
    network, empty = mc_dropout(6, 3).eval(), replace(TOY, graph=Graph.from_edge_index([], 30))
    logits = network(DATA)
    energy, fit = MARGINS.energy(logits, DATA), cross_entropy(logits[TRAIN], LABELS[TRAIN])

    other = -network(GraphData.of(empty, CPU)).logsumexp(dim=1)
    loss = ExposureLoss(training(empty), MARGINS, normalize=False)
    assert_close(loss(network, logits, 1), fit + MARGINS.loss(energy[:6], other[:6]))

    named = {"exposure": np.array([22, 25])}
    loss = ExposureLoss(training(TOY, **named), MARGINS, normalize=False)
    assert_close(loss(network, logits, 1), fit + MARGINS.loss(energy[:2], energy[[22, 25]]))

    visible = np.arange(20, 30)
    part = GraphData.of(TOY.subset(visible), CPU)
    other = MARGINS.energy(network(part), part)
    loss = ExposureLoss(training(TOY, **named, exposure_visible=visible), MARGINS, normalize=False)
    assert_close(loss(network, logits, 1), fit + MARGINS.loss(energy[:2], other[[2, 5]]))

    with pytest.raises(InputError, match="give it a `corruption`"):
        ExposureLoss(training(TOY), MARGINS, normalize=False)


def test_environment_losses_against_their_definitions():
    groups = np.array([7, 2, 7, 7, 2, 7])
    problem, logits = training(environment=groups), torch.randn(30, 3)
    scale = torch.ones((), requires_grad=True)
    members = [TRAIN[groups == g] for g in (2, 7)]
    risks = torch.stack([cross_entropy(scale * logits[m], LABELS[m]) for m in members])
    slopes = torch.stack([torch.autograd.grad(r, scale, retain_graph=True)[0] for r in risks])
    pooled = cross_entropy(logits[TRAIN], LABELS[TRAIN])

    assert_close(InvariantRisk(problem, 3)(None, logits, 1), pooled + 3 * slopes.square().mean())
    assert_close(RiskVariance(problem, 3)(None, logits, 1), pooled + 3 * (risks.diff()[0] / 2) ** 2)
    worst = WorstGroup(problem, 0.5)
    for epoch in (1, 2):
        assert_close(worst(None, logits, epoch), (0.5 * epoch * risks).softmax(dim=0) @ risks)
    with pytest.raises(InputError, match="this split has none"):
        RiskVariance(training(), 1)
