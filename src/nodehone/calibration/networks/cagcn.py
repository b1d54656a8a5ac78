"""The network of CaGCN."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from nodehone.calibration.networks.fitting import LEAST_SCALE, Calibrator, as_tensor
from nodehone.core.graph import Graph
from nodehone.core.types import Floats, Ints
from nodehone.models.graph_data import GraphData
from nodehone.models.layered import outputs_at
from nodehone.models.networks.stack import GCNLayer, Stack

_MARGIN_WEIGHT = 0.5


class CaGCN(Calibrator):
    """A two-layer GCN on the logits gives each node a multiplier for them."""

    def __init__(
        self, logits: Floats, graph: Graph, hidden: int, original: bool, dropout: float = 0
    ) -> None:
        super().__init__()
        self.logits = as_tensor(logits)
        self.data = GraphData(self.logits, graph, self.logits.device)
        widths = [logits.shape[1], hidden, 1]
        self.gcn = Stack(GCNLayer, widths, dropout=dropout, input_dropout=0, batch_norm=False)
        self.original = original

    def _positive(self, scores: Tensor) -> Tensor:
        if self.original:
            return torch.logaddexp(scores, torch.tensor(math.log(1.1)))
        return nn.functional.softplus(scores).clamp(min=LEAST_SCALE)

    def multipliers(self) -> Tensor:
        return self._positive(self.gcn(self.data))

    def at(self, nodes: Ints) -> Callable[[], Tensor]:
        scores, logits = outputs_at(nodes, self.gcn, self.data), self.logits[nodes]
        return lambda: logits * self._positive(scores())

    def penalty(self, logits: Tensor, labels: Tensor) -> Tensor | float:
        """The original's term for a wide margin on right nodes, and a narrow one on wrong."""
        if not self.original or logits.shape[1] < 2:
            return 0.0
        top, classes = logits.softmax(dim=1).topk(2, dim=1)
        margin = top[:, 0] - top[:, 1]
        return _MARGIN_WEIGHT * torch.where(classes[:, 0] == labels, 1 - margin, margin).mean()
