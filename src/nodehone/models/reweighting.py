"""Topology-aware reweighting, TAR (Zheng et al., 2025), in the form that DSS-GNN's code gives it.

Each epoch starts from equal weights. Weight then flows along the edges among training nodes,
towards the end with the higher loss.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from nodehone.models.network import Network
from nodehone.models.training import Training

_LEAST_WEIGHT = 1e-8


@dataclass(frozen=True)
class Flow:
    """``steps`` of size ``rate``. ``entropy_weight`` is β, which pulls the weights together."""

    steps: int
    rate: float
    entropy_weight: float

    def weights(self, losses: Tensor, edges: Tensor) -> Tensor:
        """Weights q that sum to 1. ``edges`` [2, E] lists each edge in both directions.

        An edge carries rate·(u_i − u_j)·q_j to its end i of higher u = loss − β ln q, but no more
        than half of either end's weight.
        """
        weights = torch.full_like(losses, 1 / len(losses))
        giver, taker = edges
        for _ in range(self.steps):
            pull = losses - self.entropy_weight * weights.log()
            carried = self.rate * (pull[taker] - pull[giver]).relu() * weights[giver]
            carried = carried.minimum(weights[edges].amin(dim=0) / 2)
            weights = weights.index_add(0, taker, carried).index_add(0, giver, -carried)
            weights = weights.clamp(min=_LEAST_WEIGHT)
            weights = weights / weights.sum()
        return weights


class ReweightedLoss:
    """A criterion for ``train_classifier``. No gradient passes through the weights."""

    def __init__(self, training: Training, flow: Flow) -> None:
        self.flow = flow
        self.train, self.labels = training.labels("train")
        edges = training.dataset.graph.subgraph(training.split.train).edge_index
        self.edges = torch.as_tensor(edges, device=training.device).long()

    def __call__(self, network: Network, logits: Tensor, epoch: int) -> Tensor:
        losses = nn.functional.cross_entropy(logits[self.train], self.labels, reduction="none")
        return self.flow.weights(losses.detach(), self.edges) @ losses
