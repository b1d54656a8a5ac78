"""The network of GETS."""

import math
from collections.abc import Callable
from itertools import product

import torch
from torch import Tensor, nn

from nodehone.calibration.networks.fitting import LEAST_SCALE, Calibrator, as_tensor
from nodehone.core.graph import Graph, Sparse
from nodehone.core.types import Floats, Ints
from nodehone.models.graph_data import GraphData, as_features, drop

# Whether each expert reads the logits, the features and the degree.
_READS = torch.tensor([reads for reads in product([0.0, 1.0], repeat=3) if any(reads)])
_EXPERTS = len(_READS)
_DEGREES = 128  # greater degrees share the last embedding, so the weights suit any graph


def _uniform(bound: Tensor | float, *shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-1, 1) * bound)


def _unevenness(amounts: Tensor) -> Tensor:
    """The squared coefficient of variation."""
    return amounts.var() / (amounts.mean().square() + 1e-10)


class GETS(Calibrator):
    """Seven two-layer GCNs, computed side by side, and a gate that picks some for each node."""

    def __init__(
        self,
        logits: Floats,
        graph: Graph,
        features: Floats | Sparse,
        hidden: int,
        width: int,
        active: int,
        dropout: float = 0,
        balance: float = 0,
    ) -> None:
        super().__init__()
        self.logits = as_tensor(logits)
        self.data = GraphData(as_features(features, self.logits.device), graph, self.logits.device)
        self.degrees = torch.tensor(graph.degree).clamp(max=_DEGREES - 1)
        self.active, self.dropout, self.balance = active, dropout, balance
        self.unevenness = torch.zeros(())

        classes, columns = logits.shape[1], features.shape[1]
        self.projection = _uniform(columns**-0.5, columns, width)
        self.gate_projection = _uniform(columns**-0.5, columns, width)
        self.embedding = nn.Parameter(torch.randn(_DEGREES, width))
        self.gate = nn.Parameter(torch.zeros(width + classes, _EXPERTS))
        self.gate_noise = nn.Parameter(torch.zeros(width + classes, _EXPERTS))
        # All first layers are one matrix, with zeros where an expert does not read an input.
        reads = _READS.repeat_interleave(torch.tensor([classes, width, width]), dim=1)
        self.mask = reads.repeat_interleave(hidden, dim=0).T
        self.first = _uniform((6 / (self.mask.sum(dim=0) + hidden)).sqrt(), *self.mask.shape)
        self.first_bias = nn.Parameter(torch.zeros(_EXPERTS * hidden))
        self.second = _uniform(math.sqrt(6 / (hidden + classes)), _EXPERTS, hidden, classes)
        self.second_bias = nn.Parameter(torch.zeros(_EXPERTS, classes))

    def shares(self, inputs: Tensor) -> Tensor:
        """[n, 7]: a softmax over each node's ``active`` best experts, and 0 for the others."""
        scores = clean = inputs @ self.gate
        if self.training:
            deviation = nn.functional.softplus(inputs @ self.gate_noise) + 0.01
            scores = clean + deviation * torch.randn_like(clean)
        top, experts = scores.topk(self.active + 1, dim=1)
        shares = torch.zeros_like(scores).scatter(1, experts[:, :-1], top[:, :-1].softmax(dim=1))
        if self.training:
            # To be picked, an expert must beat the `active`-th best of the other experts.
            bar = torch.where(scores > top[:, -1:], top[:, -1:], top[:, -2:-1])
            load = torch.special.ndtr((clean - bar) / deviation).sum(dim=0)
            self.unevenness = _unevenness(shares.sum(dim=0)) + _unevenness(load)
        return shares

    def _multipliers(self, data: GraphData, logits: Tensor, degrees: Tensor) -> Tensor:
        first, second = data.steps(2)
        projected, for_gate = (
            data.x @ torch.cat([self.projection, self.gate_projection], dim=1)
        ).chunk(2, dim=1)
        inputs = torch.cat([logits, projected, self.embedding.index_select(0, degrees)], dim=1)
        h = torch.addmm(self.first_bias, first.propagate(inputs), self.first * self.mask).relu_()
        h = second.propagate(drop(h, self.dropout, self.training))
        shares = self.shares(torch.cat([for_gate[: len(h)], logits[: len(h)]], dim=1))
        weighted = (h.unflatten(1, (_EXPERTS, -1)) * shares[..., None]).flatten(1)
        mixed = weighted @ self.second.flatten(0, 1) + shares @ self.second_bias
        return nn.functional.softplus(mixed).clamp(min=LEAST_SCALE)

    def multipliers(self) -> Tensor:
        return self._multipliers(self.data, self.logits, self.degrees)

    def at(self, nodes: Ints) -> Callable[[], Tensor]:
        near = self.data.around(nodes, 2)
        logits, degrees = self.logits[near.rings[-1]], self.degrees[near.rings[-1]]
        return lambda: logits[: len(nodes)] * self._multipliers(near, logits, degrees)

    def penalty(self, logits: Tensor, labels: Tensor) -> Tensor:
        return self.balance * self.unevenness
