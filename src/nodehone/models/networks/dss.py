"""DSS-GNN (Xu, Markovich, Regol and Sun, arXiv:2609.35703) as modules called as PyG's are.

A state has the shape [P + 1, N, d]: the coefficients of a polynomial of order P in one standard
normal variable that all nodes share. Nothing is sampled.
"""

from functools import partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from nodehone.core.graph import Graph
from nodehone.models.graph_data import Features, GraphData, drop
from nodehone.models.hermite import check_exact, hermite_rule
from nodehone.models.networks.chaos import (
    ChaosBasis,
    OrderNorm,
    Start,
    starting_gates,
    starting_weight,
)
from nodehone.models.networks.chebyshev import chebyshev_filter
from nodehone.models.networks.stack import GCNLayer, Stack

# A [2, E] edge list, read as undirected, or a graph that keeps its operators between calls.
Edges = Tensor | GraphData


def _prepared(x: Features, edges: Edges, num_nodes: int) -> GraphData:
    if isinstance(edges, GraphData):
        return edges.with_x(x)
    return GraphData(x, Graph.from_edge_index(edges, num_nodes), edges.device)


class ChaosLift(nn.Module):
    """H_n = X W_n: features [N, F] to a state [P + 1, N, d]."""

    def __init__(
        self, in_channels: int, out_channels: int, order: int = 2, start: Start = "shifted"
    ) -> None:
        super().__init__()
        self.out_channels = out_channels
        self.weight = starting_weight(in_channels, (order + 1) * out_channels, start)

    def forward(self, x: Features) -> Tensor:
        return (x @ self.weight).unflatten(1, (-1, self.out_channels)).transpose(0, 1)


class DSSConv(nn.Module):
    """U_n = (α_n G_lp + β_n G_hp) H_n W, from one state to another, before any activation.

    G_lp and G_hp are Chebyshev filters of the degrees ``low_pass`` and ``high_pass`` with learned
    coefficients, and α and β are learned gates. The names are the paper's, and promise nothing.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        order: int = 2,
        low_pass: int = 4,
        high_pass: int = 4,
        start: Start = "shifted",
    ) -> None:
        super().__init__()
        self.weight = starting_weight(in_channels, out_channels, start)
        self.low_pass = nn.Parameter(0.5 ** torch.arange(low_pass + 1.0))
        self.high_pass = nn.Parameter(
            torch.tensor([0.0, *(-(0.5**k) for k in range(1, high_pass + 1))])
        )
        self.gates = starting_gates(order)

    def coefficients(self, gates: Tensor | None = None) -> Tensor:
        """[K + 1, P + 1]: for each order, the two gated branches as one polynomial."""
        branches = nn.utils.rnn.pad_sequence([self.low_pass, self.high_pass])
        return branches @ (self.gates if gates is None else gates)

    def forward(self, x: Tensor, edge_index: Edges) -> Tensor:
        return self.gated(x, _prepared(x, edge_index, x.shape[1]), self.gates)

    def activated(self, x: Tensor, data: GraphData, basis: ChaosBasis) -> Tensor:
        """The layer and its ReLU."""
        return basis.relu(self(x, data))

    def gated(self, x: Tensor, data: GraphData, gates: Tensor) -> Tensor:
        inputs, outputs = self.weight.shape
        # The filter and W commute, so the filter runs on whichever side is narrower.
        if outputs < inputs:
            return chebyshev_filter(x @ self.weight, self.coefficients(gates), data)
        return chebyshev_filter(x, self.coefficients(gates), data).contiguous() @ self.weight


class RandomGateConv(DSSConv):
    """The gates are polynomials too: α_n(ω) = Σ_r a_nr Ψ_r(ω) up to ``gate_order``, and so is β.

    ``gates`` holds the constant terms, and ``random_gates`` [P_g, 2, P + 1] the others, from 0.
    """

    gate_table: Tensor

    def __init__(self, *shape: Any, basis: ChaosBasis, gate_order: int) -> None:
        super().__init__(*shape)
        check_exact(gate_order, len(basis.weights))
        self.basis = basis
        self.random_gates = nn.Parameter(torch.zeros(gate_order, *self.gates.shape))
        table, _ = hermite_rule(gate_order, len(basis.weights))
        self.register_buffer("gate_table", torch.tensor(table).float(), persistent=False)

    def forward(self, x: Tensor, edge_index: Edges) -> Tensor:
        return self.basis.project(self._values(x, _prepared(x, edge_index, x.shape[1])))

    def activated(self, x: Tensor, data: GraphData, basis: ChaosBasis) -> Tensor:
        return basis.project(self._values(x, data).relu())

    def _values(self, x: Tensor, data: GraphData) -> Tensor:
        """The pre-activation at the quadrature nodes, [S, N, d]."""
        terms = [
            self.basis.evaluate(self.gated(x, data, g)) for g in (self.gates, *self.random_gates)
        ]
        return torch.einsum("sr,rsnd->snd", self.gate_table, torch.stack(terms))


class DSSGNN(nn.Module):
    """``model(x, edge_index)`` gives the coefficients Z [P + 1, N, C] of the logits.

    Train on the mean logit ``Z[0]``; ``model.basis.readouts(Z)`` gives the other readouts.

    Args:
        order: P. At 0 this is a deterministic Chebyshev network.
        quadrature: S, the number of Gauss-Hermite nodes at which the ReLU is taken.
        dropout: Follows the lift, with a mask for each order.
        batch_norm: One for each order, after each hidden layer.
        gate_order: P_g. Above 0 the gates are random: see :class:`RandomGateConv`.
    """

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int,
        out_channels: int,
        num_layers: int = 2,
        *,
        order: int = 2,
        quadrature: int = 4,
        low_pass: int = 4,
        high_pass: int = 4,
        dropout: float = 0.5,
        batch_norm: bool = False,
        start: Start = "shifted",
        gate_order: int = 0,
    ) -> None:
        super().__init__()
        self.basis = ChaosBasis(order, quadrature)
        random = partial(RandomGateConv, basis=self.basis, gate_order=gate_order)
        layer = random if gate_order else DSSConv
        self.lift = ChaosLift(in_channels, hidden_channels, order, start)
        *hidden, self.last = (
            layer(inputs, outputs, order, low_pass, high_pass, start)
            for inputs, outputs in pairwise([*[hidden_channels] * num_layers, out_channels])
        )
        self.hidden = nn.ModuleList(hidden)
        self.norms = nn.ModuleList(
            OrderNorm(hidden_channels, order) if batch_norm else nn.Identity() for _ in hidden
        )
        self.dropout = dropout

    def embed(self, data: GraphData) -> Tensor:
        """The last layer's input."""
        # Masking by node keeps the layout in which the lift returns it and the filter reads it.
        h = drop(self.lift(data.x).transpose(0, 1), self.dropout, self.training).transpose(0, 1)
        for layer, norm in zip(self.hidden, self.norms, strict=True):
            assert isinstance(layer, DSSConv)
            h = norm(layer.activated(h, data, self.basis))
        return h

    def forward(self, x: Features, edge_index: Edges) -> Tensor:
        data = _prepared(x, edge_index, x.shape[0])
        return self.last(self.embed(data), data)

    def readouts(self, data: GraphData) -> dict[str, Tensor]:
        """The chaos readouts, with the mean embeddings and the classifier that reads them."""
        h, weight = self.embed(data), self.last.weight
        classifier = {"gram": weight.T @ weight, "bias": torch.zeros_like(weight[0])}
        return {**self.basis.readouts(self.last(h, data)), "embeddings": h[0], **classifier}


class DSSHybrid(nn.Module):
    """A GCN with a DSS residual: the coefficients are γZ, with the GCN's logits added at order 0.

    While the buffer ``joined`` is False, as in a warm-up, the model is the GCN alone.
    ``batch_norm`` is the GCN's, and ``options`` go to :class:`DSSGNN`.
    """

    joined: Tensor

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int,
        out_channels: int,
        num_layers: int = 2,
        *,
        dropout: float = 0.5,
        batch_norm: bool = True,
        **options: Any,
    ) -> None:
        super().__init__()
        # Built first, so that under one seed it starts exactly as the backbone `gcn` does.
        self.base = Stack(
            GCNLayer,
            [in_channels, *[hidden_channels] * (num_layers - 1), out_channels],
            dropout=dropout,
            input_dropout=0.0,
            batch_norm=batch_norm,
        )
        self.residual = DSSGNN(
            in_channels, hidden_channels, out_channels, num_layers, dropout=dropout, **options
        )
        self.gamma = nn.Parameter(torch.tensor(0.1))
        self.register_buffer("joined", torch.tensor(True))

    @property
    def basis(self) -> ChaosBasis:
        return self.residual.basis

    def _at_order_zero(self, logits: Tensor) -> Tensor:
        return nn.functional.pad(logits[None], (0, 0, 0, 0, 0, self.basis.table.shape[1] - 1))

    def forward(self, x: Features, edge_index: Edges) -> Tensor:
        data = _prepared(x, edge_index, x.shape[0])
        base = self._at_order_zero(self.base(data))
        return base + self.gamma * self.residual(x, data) if self.joined else base

    def readouts(self, data: GraphData) -> dict[str, Tensor]:
        """The embeddings are the two branches', side by side."""
        readouts = self.base.readouts(data)
        logits = self._at_order_zero(readouts["logits"])
        if self.joined:
            h, last = self.gamma * self.residual.embed(data), self.residual.last
            logits = logits + last(h, data)
            readouts["embeddings"] = torch.cat([readouts["embeddings"], h[0]], dim=1)
            readouts["gram"] = readouts["gram"] + last.weight.T @ last.weight
        return readouts | self.basis.readouts(logits)
