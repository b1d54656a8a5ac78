"""A user's torch module as a live backbone."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from nodehone.core.dataset import Dataset
from nodehone.core.errors import InputError
from nodehone.models.graph_data import GraphData
from nodehone.models.live import LiveBackbone
from nodehone.models.network import PyGNetwork


class _WithEdgeWeights(PyGNetwork):
    def forward(self, data: GraphData) -> Tensor:
        return self.module(data.dense_x, data.edge_index, data.all_weights)


@torch.inference_mode(False)
def frozen_copy(model: Any, dataset: Dataset, shape: tuple[int, ...]) -> LiveBackbone:
    """``model(x, edge_index, edge_weight)`` must give logits of this ``shape``."""
    call = "a torch module that is called as model(x, edge_index, edge_weight)"
    if not isinstance(model, nn.Module):
        raise InputError(f"model is a {type(model).__name__}; pass {call}.")
    network = _WithEdgeWeights(copy.deepcopy(model)).float().eval().requires_grad_(False)
    device = next(network.parameters(), torch.empty(0)).device
    backbone = LiveBackbone(network, False, device, dataset)
    try:
        found = network(backbone.data).shape
    except (TypeError, RuntimeError) as error:
        raise InputError(
            f"model failed on features and edge_index ({error}); pass {call}."
        ) from error
    if found != shape:
        raise InputError(
            f"model returns shape {list(found)}, but logits has {list(shape)}; pass the model "
            "that made them."
        )
    return backbone
