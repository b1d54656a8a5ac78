"""Graph-EBM and TAR."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from nodehone.core.roles import Split
from nodehone.data.sources.csbm import load_csbm
from nodehone.models.declaration import BACKBONES
from nodehone.models.live import LiveBackbone
from nodehone.models.reweighting import Flow, ReweightedLoss
from nodehone.models.training import Training
from nodehone.ood.graph_ebm import fit_gaussians, graph_ebm

CPU = torch.device("cpu")
TOY = load_csbm(nodes=60, classes=3, features=4, degree=2)
PATH = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])


def test_graph_ebm_is_the_sum_of_three_energies_of_the_network_without_edges():
    torch.manual_seed(0)
    network = BACKBONES.get("gcn").build(4, 3, hidden=5).eval().requires_grad_(False)
    live = LiveBackbone(network, False, CPU, TOY)
    joined = live.readouts()
    train = TOY.labels_of(np.flatnonzero(TOY.labels != 1)[:24])  # class 1 is never seen
    first, last = (layer.linear.weight.numpy() for layer in (*network.hidden, network.last))
    alone = np.maximum(TOY.features @ first.T, 0)

    evidence = []
    for c in (0, 2):
        rows = joined["embeddings"][train.index[train.values == c]].astype(float)
        inverse = np.linalg.inv(np.diag(np.diag(np.cov(rows.T)) + 1e-5))
        fitted, scored = (
            np.array([(h - rows.mean(0)) @ inverse @ (h - rows.mean(0)) for h in points])
            for points in (joined["embeddings"], alone)
        )
        ends = [np.percentile(values, [2.5, 97.5]) for values in (fitted, joined["logits"][:, c])]
        evidence.append(alone @ last[c] - np.polyval(np.polyfit(*ends, 1), scored))
    evidence = np.array(evidence).T
    looped = TOY.graph.adjacency(self_loops=True).toarray()
    walk = np.linalg.matrix_power((np.eye(60) + looped / looped.sum(1, keepdims=True)) / 2, 10)
    own = -logsumexp(evidence, axis=1)

    params = fit_gaussians(joined["embeddings"], joined["logits"], train)
    expected = own + walk @ own - logsumexp(walk @ evidence, axis=1)
    assert_allclose(graph_ebm(live, **params), expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(
    ("losses", "flow", "expected"),
    [
        # 0.5 · 0.3 · ⅓ = 0.05 goes from node 0 to node 1.
        ([0.0, 0.3, 0.3], Flow(1, 0.5, 0.1), [17 / 60, 23 / 60, 20 / 60]),
        # No edge carries more than half of either end.
        ([9.0, 0.0, 0.0], Flow(1, 0.5, 0.1), [1 / 2, 1 / 6, 1 / 3]),
        ([1.0, 1.0, 1.0], Flow(3, 0.5, 0.1), [1 / 3] * 3),
        # The flow comes to rest at the softmax of loss / β.
        ([0.0, np.log(2), np.log(5)], Flow(200, 0.2, 1.0), [1 / 8, 2 / 8, 5 / 8]),
    ],
)
def test_tar_moves_weight_to_the_neighbour_of_higher_loss(losses, flow, expected):
    assert_allclose(flow.weights(torch.tensor(losses), PATH), expected, atol=1e-5)


def test_tar_flows_among_training_nodes_alone_and_never_lowers_the_loss():
    train = np.arange(1, 60, 2)
    split = Split(train, np.array([0]), np.array([2]))
    training = Training(TOY, split, split, 3, BACKBONES.get("gcn"), {}, 0, CPU)
    logits = torch.randn(60, 3, generator=torch.Generator().manual_seed(0))
    plain = torch.nn.functional.cross_entropy(logits[train], torch.as_tensor(TOY.labels[train]))
    still, flowing = (ReweightedLoss(training, Flow(steps, 0.5, 0.1)) for steps in (0, 3))
    inside = {tuple(edge) for edge in TOY.graph.edge_index.T if all(edge % 2)}
    assert {tuple(edge) for edge in train[flowing.edges.numpy()].T} == inside
    assert still(None, logits, 1).item() == pytest.approx(plain.item())
    assert flowing(None, logits, 1) > plain + 0.01
