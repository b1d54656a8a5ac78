"""The network of GATS."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from nodehone.calibration.networks.fitting import LEAST_SCALE, Calibrator, as_tensor
from nodehone.core.graph import Graph
from nodehone.core.probability import softmax
from nodehone.core.types import Floats, Ints
from nodehone.models.sparse import Pattern, SparseMatrix

_TRAINING, _NEAR, _OTHER = range(3)


class GATS(Calibrator):
    """T_i = T₀ + mean over heads of softplus(ω δ_i + Σ_j A_ij g_j ⟨θ_h, s_j⟩)."""

    def __init__(self, logits: Floats, graph: Graph, train_index: Ints, heads: int) -> None:
        super().__init__()
        self.theta = nn.Parameter(nn.init.xavier_uniform_(torch.empty(heads, logits.shape[1])))
        self.omega = nn.Parameter(torch.zeros(()))
        self.base = nn.Parameter(torch.ones(()))  # T₀
        self.gains = nn.Parameter(torch.ones(2))  # g of training nodes, and of their neighbours

        self.logits = as_tensor(logits)
        self.neighborhoods = graph.adjacency(self_loops=True)
        low, spread = logits.min(axis=1, keepdims=True), np.ptp(logits, axis=1, keepdims=True)
        self.shapes = as_tensor(np.sort((logits - low) / np.where(spread > 0, spread, 1), axis=1))
        confidence = softmax(logits).max(axis=1)
        self.leads = as_tensor(confidence - graph.neighbor_mean(self_loops=True) @ confidence)
        self.groups = torch.full((graph.num_nodes,), _OTHER)
        self.groups[self.neighborhoods[train_index].indices] = _NEAR
        self.groups[train_index] = _TRAINING

    def temperatures_at(self, nodes: Ints) -> Callable[[], Tensor]:
        pattern = Pattern(self.neighborhoods[nodes], self.logits.device)
        # Both ends' groups and the logits' product, for each pair (i, j) that is attended to.
        own, other = self.groups[nodes][pattern.rows], self.groups[pattern.columns]
        empty = pattern.csr(torch.zeros(len(own)))
        products = torch.sparse.sampled_addmm(empty, self.logits[nodes], self.logits.T).values()
        leads = self.leads[nodes, None]

        def temperatures() -> Tensor:
            gains = torch.cat([self.gains, torch.ones(1)])
            gain = gains.index_select(0, other)
            scores = nn.functional.leaky_relu(products / (gains.index_select(0, own) * gain), 0.2)
            attended = SparseMatrix.on(pattern, pattern.row_softmax(scores) * gain) @ self.shapes
            by_head = nn.functional.softplus(self.omega * leads + attended @ self.theta.T)
            return (self.base + by_head.mean(dim=1, keepdim=True)).clamp(min=LEAST_SCALE)

        return temperatures

    def temperatures(self) -> Tensor:
        return self.temperatures_at(np.arange(len(self.logits)))()

    def at(self, nodes: Ints) -> Callable[[], Tensor]:
        temperatures, logits = self.temperatures_at(nodes), self.logits[nodes]
        return lambda: logits / temperatures()
