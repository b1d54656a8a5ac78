"""``dss_propagate_first`` filters on the narrower side of its weights, with the same result."""

import pytest
import torch

from nodehone.data.sources.csbm import load_csbm
from nodehone.models.declaration import BACKBONES
from nodehone.models.graph_data import GraphData


@pytest.mark.parametrize("combine", ["concatenate", "sum"])
def test_filtering_narrow_features_equals_filtering_after_the_weights(combine):
    data = GraphData.of(load_csbm(nodes=60, classes=3, features=4), torch.device("cpu"))
    torch.manual_seed(0)
    network = BACKBONES.get("dss_propagate_first").build(4, 3, hidden=16, combine=combine).eval()
    halves = [(data.x @ half)[None] for half in network.weights[0].split(4)]
    sides = network.first_layer(data), network.branches(halves[0], halves[-1], data)
    torch.testing.assert_close(*sides, atol=1e-4, rtol=1e-4)
    parameters = [network.weights[0], *network.branches.parameters()]
    gradients = [torch.autograd.grad(side.square().mean(), parameters) for side in sides]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)
