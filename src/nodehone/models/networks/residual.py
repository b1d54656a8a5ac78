"""APPNP, GCNII and FAGCN: each step of propagation mixes the starting state back in."""

import math

import torch
from torch import Tensor, nn

from nodehone.models.graph_data import Features, GraphData, drop, dropout, linear
from nodehone.models.layered import Layered


class Residual(Layered):
    """A linear layer with ReLU, ``steps`` propagations, and a linear classifier."""

    def __init__(
        self, widths: tuple[int, int, int], steps: int, dropout: float, input_dropout: float
    ) -> None:
        super().__init__()
        features, hidden, outputs = widths
        self.first = nn.Linear(features, hidden)
        self.last = nn.Linear(hidden, outputs)
        self.steps = steps
        self.dropout = dropout
        self.input_dropout = input_dropout

    def start(self, data: GraphData) -> Tensor:
        return linear(dropout(data.x, self.input_dropout, self.training), self.first).relu_()

    def drop(self, h: Tensor) -> Tensor:
        return drop(h, self.dropout, self.training)

    @property
    def classifier(self) -> nn.Linear:
        return self.last

    def classify(self, embeddings: Features, data: GraphData) -> Tensor:
        return linear(embeddings, self.last)

    def reach(self) -> int:
        return self.steps


class APPNP(Residual):
    """An MLP, then personalised PageRank (Gasteiger, Bojchevski and Günnemann, 2019).

    The bias is added after the propagation, so the logits are a linear map of the embeddings.
    """

    def __init__(
        self, widths: tuple[int, int, int], steps: int, restart: float, **rates: float
    ) -> None:
        super().__init__(widths, steps, **rates)
        self.restart = restart

    def _pagerank(self, start: Tensor, data: GraphData) -> Tensor:
        h = start
        for step in data.steps(self.steps):
            h = step.propagate(h)
            h = h.lerp(start[: len(h)], self.restart)
        return h

    def embed(self, data: GraphData) -> Tensor:
        return self._pagerank(self.drop(self.start(data)), data)

    def forward(self, data: GraphData) -> Tensor:
        # The two maps commute, and there are fewer classes than hidden units.
        scores = linear(self.drop(self.start(data)), self.last, bias=False)
        return self._pagerank(scores, data) + self.last.bias


class GCNII(Residual):
    """H ← ReLU(((1 − α) S H + α H⁰)((1 − β) I + β W)), with β = ln(1 + λ / layer).

    Chen, Wei, Huang, Ding and Li (2020). α is ``restart`` and λ is ``strength``.
    """

    def __init__(
        self,
        widths: tuple[int, int, int],
        steps: int,
        restart: float,
        strength: float,
        convolution_weight_decay: float,
        **rates: float,
    ) -> None:
        super().__init__(widths, steps, **rates)
        hidden = widths[1]
        self.weights = nn.Parameter(torch.empty(steps, hidden, hidden).uniform_(-1, 1))
        self.weights.data /= math.sqrt(hidden)
        self.restart = restart
        self.strength = strength
        self.convolution_weight_decay = convolution_weight_decay

    def embed(self, data: GraphData) -> Tensor:
        h = start = self.start(data)
        layers = zip(self.weights.unbind(), data.steps(self.steps), strict=True)
        for number, (weight, step) in enumerate(layers, start=1):
            h = step.propagate(self.drop(h))
            h = h.lerp(start[: len(h)], self.restart)
            share = math.log1p(self.strength / number)
            h = torch.addmm(h, h, weight, beta=1 - share, alpha=share).relu_()
        return self.drop(h)

    def weight_decays(self) -> dict[nn.Parameter, float]:
        return {self.weights: self.convolution_weight_decay}


class FAGCN(Residual):
    """h_i ← ε h⁰_i + Σ_j tanh(g·[h_i; h_j] + g₀) h_j / √(d_i d_j), without self-loops.

    Bo, Wang, Shi and Shen (2021). ε is ``residual``.
    """

    def __init__(
        self, widths: tuple[int, int, int], steps: int, residual: float, **rates: float
    ) -> None:
        super().__init__(widths, steps, **rates)
        self.gates = nn.ModuleList(nn.Linear(2 * widths[1], 1) for _ in range(steps))
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.xavier_normal_(layer.weight, gain=math.sqrt(2))
        self.residual = residual

    def embed(self, data: GraphData) -> Tensor:
        h = start = self.drop(self.start(data))
        for gate, step in zip(self.gates, data.steps(self.steps), strict=True):
            matrix = step.operator("symmetric_loopless")
            receiving, sending = gate.get_parameter("weight").view(2, -1) @ h.T
            signs = torch.tanh(
                receiving.index_select(0, matrix.pattern.rows)
                + sending.index_select(0, matrix.pattern.columns)
                + gate.get_parameter("bias")
            )
            h = matrix.with_values(self.drop(signs * matrix.values)) @ h
            h = h.add(start[: len(h)], alpha=self.residual)
        return h
