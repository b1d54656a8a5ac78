"""DSS-GNN's two variants after TFE-GNN (Duan et al., 2024), as the DSS-GNN authors' code has them.

Their filters are series in powers of the adjacency matrix. Each order takes its own ReLU, with no
quadrature, so orders above 0 reach the mean logit only through the penalty on shared weights.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Literal

import torch
from torch import Tensor, nn

from nodehone.models.graph_data import GraphData, dropout
from nodehone.models.network import Network
from nodehone.models.networks.chaos import (
    ChaosBasis,
    OrderNorm,
    chaos_energy,
    starting_gates,
    starting_weight,
)
from nodehone.models.sparse import SparseMatrix

Normalization = Literal["symmetric", "random_walk"]

# The exponents (a, b) of D̄^-a Ā D̄^-b, where Ā = A + I, in the low-pass and the high-pass filter.
_EXPONENTS = {"symmetric": ((0.5, 0.5), (0.3, 0.3)), "random_walk": ((0.0, 1.0), (0.0, 1.0))}


class PowerFilter(nn.Module):
    """h + Σ_k c_k M^k h, where M is D̄^-a Ā D̄^-b, or for a high pass I minus that."""

    def __init__(self, degree: int, normalization: Normalization, *, high_pass: bool) -> None:
        super().__init__()
        self.coefficients = nn.Parameter(torch.full((degree,), 0.5))
        self.exponents = _EXPONENTS[normalization][high_pass]
        self.high_pass = high_pass

    def forward(self, h: Tensor, data: GraphData) -> Tensor:
        matrix, total = data.of_graph((self.exponents, self.high_pass), self._matrix), h
        for coefficient in self.coefficients:
            h = matrix @ h
            total = total.addcmul(coefficient, h)
        return total

    def _matrix(self, data: GraphData) -> SparseMatrix:
        matrix = data.operator("symmetric")
        rows, columns = matrix.pattern.rows, matrix.pattern.columns
        # The diagonal of D̄^-½ Ā D̄^-½ is 1/D̄, with or without edge weights.
        loops = rows == columns
        left, right = (matrix.values[loops] ** (exponent - 0.5) for exponent in self.exponents)
        values = left[rows] * matrix.values * right[columns]
        return matrix.with_values(loops.float() - values if self.high_pass else values)


class Branches(nn.Module):
    """A low-pass and a high-pass filter, and the gates α_n and β_n that join them in each order."""

    def __init__(self, order: int, degrees: tuple[int, int], normalization: Normalization) -> None:
        super().__init__()
        self.low_pass = PowerFilter(degrees[0], normalization, high_pass=False)
        self.high_pass = PowerFilter(degrees[1], normalization, high_pass=True)
        self.gates = starting_gates(order)

    def forward(self, low: Tensor, high: Tensor, data: GraphData) -> Tensor:
        """[P + 1, N, d], from each filter's input: [P + 1, N, d], or [1, N, d] for all orders."""
        return self.gated(*self.filtered(low, high, data))

    def filtered(self, low: Tensor, high: Tensor, data: GraphData) -> tuple[Tensor, Tensor]:
        low, high = (
            branch(h.transpose(0, 1).flatten(1), data).unflatten(1, (len(h), -1)).transpose(0, 1)
            for branch, h in ((self.low_pass, low), (self.high_pass, high))
        )
        return low, high

    def gated(self, low: Tensor, high: Tensor) -> Tensor:
        alpha, beta = self.gates[..., None, None]
        return alpha * low + beta * high


class PowerNetwork(Network):
    """What the variants share: weights without biases, the readouts and the penalty."""

    def __init__(
        self, widths: list[int], order: int, *, dropout: float, batch_norm: bool, penalty: float
    ) -> None:
        super().__init__()
        # Only the readouts use the rule, which has the authors' 4 nodes unless it needs more.
        self.basis = ChaosBasis(order, max(4, order + 1))
        self.weights = nn.ParameterList(starting_weight(*w, "shifted") for w in pairwise(widths))
        self.norms = nn.ModuleList(
            OrderNorm(width, order) if batch_norm else nn.Identity() for width in widths[1:-1]
        )
        self.order = order
        self.dropout = dropout
        self.penalty = penalty

    def first_layer(self, data: GraphData) -> Tensor:
        raise NotImplementedError

    def later_layer(self, number: int, h: Tensor, data: GraphData) -> Tensor:
        return h @ self.weights[number]

    def states(self, data: GraphData) -> tuple[Tensor, Tensor]:
        """The last layer's input [P + 1, N, d], and the coefficients of the logits."""
        h = output = self.first_layer(data)
        for number, norm in enumerate(self.norms, start=1):
            h = norm(output.relu())
            output = self.later_layer(number, h, data)
        return h, output

    def forward(self, data: GraphData) -> Tensor:
        return self.states(data)[1][0]

    def training_pass(self, data: GraphData, train: Tensor, epoch: int) -> tuple[Tensor, Tensor]:
        _, logits = self.states(data)
        return logits[0], self.penalty * chaos_energy(logits).mean()

    def readouts(self, data: GraphData) -> dict[str, Tensor]:
        (h, logits), weight = self.states(data), self.weights[-1]
        classifier = {"gram": weight.T @ weight, "bias": torch.zeros_like(weight[0])}
        return {**self.basis.readouts(logits), "embeddings": h[0], **classifier}

    def last_layer_parameters(self) -> Iterator[nn.Parameter]:
        yield self.weights[-1]


class FilterEveryLayer(PowerNetwork):
    """H_n ← ReLU((α_n G_lp + β_n G_hp) H_n W). Each order starts as X under a mask of its own."""

    def __init__(
        self, widths: list[int], order: int, degrees: tuple[int, int], **shared: Any
    ) -> None:
        super().__init__(widths, order, **shared)
        self.branches = nn.ModuleList(Branches(order, degrees, "symmetric") for _ in self.weights)

    def first_layer(self, data: GraphData) -> Tensor:
        masks = range(self.order + 1 if self.training and self.dropout else 1)
        inputs = (dropout(data.x, self.dropout, self.training) for _ in masks)
        h = torch.stack([x @ self.weights[0] for x in inputs])
        return self.branches[0](h, h, data)

    def later_layer(self, number: int, h: Tensor, data: GraphData) -> Tensor:
        h = h @ self.weights[number]
        return self.branches[number](h, h, data)


class PropagateFirst(PowerNetwork):
    """An MLP on α_n G_lp X and β_n G_hp X, side by side or added.

    The filters commute with the first weights, so they run on whichever side is narrower.
    Filters and gates train with ``filter_settings``."""

    def __init__(
        self,
        widths: list[int],
        order: int,
        degrees: tuple[int, int],
        *,
        normalization: Normalization,
        concatenate: bool,
        filter_settings: dict[str, float],
        **shared: Any,
    ) -> None:
        super().__init__([widths[0] * (1 + concatenate), *widths[1:]], order, **shared)
        self.branches = Branches(order, degrees, normalization)
        self.filter_settings = filter_settings

    def first_layer(self, data: GraphData) -> Tensor:
        x = dropout(data.x, self.dropout, self.training)
        weight = self.weights[0]
        if x.shape[1] >= weight.shape[1]:
            halves = [(x @ half)[None] for half in weight.split(x.shape[1])]
            return self.branches(halves[0], halves[-1], data)
        narrow = x.to_dense()[None]
        low, high = self.branches.filtered(narrow, narrow, data)
        if len(weight) > x.shape[1]:  # side by side, each is padded with zeros for the other
            zeros = torch.zeros_like(low)
            low, high = torch.cat([low, zeros], dim=2), torch.cat([zeros, high], dim=2)
        return self.branches.gated(low, high) @ weight

    def optimizer_settings(self) -> dict[nn.Parameter, dict[str, float]]:
        return dict.fromkeys(self.branches.parameters(), self.filter_settings)
