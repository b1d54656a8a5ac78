"""The network of DCGC."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from nodehone.calibration.networks.fitting import Calibrator
from nodehone.core.errors import InapplicableError
from nodehone.core.parallel import blocks
from nodehone.core.types import Ints
from nodehone.models.layered import outputs_at
from nodehone.models.live import LiveBackbone

_SHARPNESS, _SLACK = 10, 0.5


class DCGC(Calibrator):
    """An MLP on the logits at both ends weighs each edge, and the backbone runs again."""

    def __init__(self, backbone: LiveBackbone) -> None:
        super().__init__()
        self.backbone = backbone  # not a module, so its weights are not among ours
        self.logits = backbone.network(backbone.data)
        classes = self.logits.shape[1]
        self.first, self.second = nn.Linear(2 * classes, 4 * classes), nn.Linear(4 * classes, 1)
        # Every edge starts with weight 1: from a random start the ReLU can cut them all for good.
        nn.init.zeros_(self.second.weight)
        nn.init.ones_(self.second.bias)
        self.to(backbone.device)
        self.ends = self.logits[backbone.data.edge_index.T].flatten(1)
        self.blocks = blocks(len(self.ends), 2 * classes) or [slice(0)]

    def edge_weights(self) -> Tensor:
        parts = [self.second(self.first(self.ends[block]).relu_()) for block in self.blocks]
        return torch.cat(parts).squeeze(1).relu()

    def at(self, nodes: Ints) -> Callable[[], Tensor]:
        logits = outputs_at(nodes, self.backbone.network, self.backbone.data)
        if not logits(self.edge_weights()).requires_grad:
            raise InapplicableError("dcgc weighs edges, but this backbone reads no edge weights.")
        return lambda: logits(self.edge_weights())

    def reweighted_logits(self) -> Tensor:
        """The logits of all nodes, once edges between unlike predictions are weakened as well."""
        network, data = self.backbone.network, self.backbone.data
        weights = self.edge_weights()
        probs = network(data.with_edge_weight(weights)).softmax(dim=1)
        source, target = (_SHARPNESS * probs).softmax(dim=1)[data.edge_index]
        return network(data.with_edge_weight(weights / ((source - target).norm(dim=1) + _SLACK)))
