"""Tensors of chaos coefficients: their activation and their readouts."""

from typing import Literal

import torch
from torch import Tensor, nn

from nodehone.models.hermite import check_exact, hermite_rule

Start = Literal["shifted", "centred"]


class ChaosBasis(nn.Module):
    """Moves between coefficients [P + 1, ...] and values at the quadrature nodes [S, ...]."""

    table: Tensor
    weights: Tensor

    def __init__(self, order: int, quadrature: int) -> None:
        super().__init__()
        check_exact(order, quadrature)
        for name, array in zip(("table", "weights"), hermite_rule(order, quadrature), strict=True):
            self.register_buffer(name, torch.tensor(array, dtype=torch.float32), persistent=False)

    def evaluate(self, coefficients: Tensor) -> Tensor:
        """V_s = Σ_n Ψ_n(ω_s) U_n."""
        return torch.tensordot(self.table, coefficients, dims=1)

    def project(self, values: Tensor) -> Tensor:
        """H_m = Σ_s μ_s Ψ_m(ω_s) V_s."""
        return torch.tensordot(self.table.T * self.weights, values, dims=1)

    def relu(self, coefficients: Tensor) -> Tensor:
        """The coefficients of ReLU(Σ_n Ψ_n(ω) U_n): the only place where orders interact."""
        return self.project(self.evaluate(coefficients).relu_())

    def quadrature_gap(self, logits: Tensor) -> Tensor:
        """Σ_s μ_s CE(z_s, y) − CE(Z_0, y), by node. The label cancels, as Σ_s μ_s z_s = Z_0."""
        averaged = self.weights @ self.evaluate(logits).logsumexp(dim=2)
        return averaged - logits[0].logsumexp(dim=1)

    def readouts(self, logits: Tensor) -> dict[str, Tensor]:
        """What the coefficients Z [P + 1, N, C] of the logits say about each node.

        That is the mean logit Z_0, the predictive law, the chaos energy, and the logits at the
        quadrature nodes with their weights, from which the mutual information follows.
        """
        samples = self.evaluate(logits)
        return {
            "logits": logits[0],
            "probs": torch.tensordot(self.weights, samples.softmax(dim=2), dims=1),
            "chaos_energy": chaos_energy(logits),
            "samples": samples,
            "sample_weights": self.weights,
        }


def chaos_energy(logits: Tensor) -> Tensor:
    """Σ_{n ≥ 1} ‖Z_n‖² [N], the trace of the covariance of each node's logits."""
    return logits[1:].square().sum(dim=(0, 2))


class OrderNorm(nn.ModuleList):
    """One batch norm for each order of a state [P + 1, N, d]."""

    def __init__(self, channels: int, order: int) -> None:
        super().__init__(nn.BatchNorm1d(channels) for _ in range(order + 1))

    def forward(self, h: Tensor) -> Tensor:
        return torch.stack([norm(rows) for norm, rows in zip(self, h, strict=True)])


def starting_weight(inputs: int, outputs: int, start: Start) -> nn.Parameter:
    """Normal with σ = 1/√inputs, around −σ as in the authors' code, or around 0."""
    return nn.Parameter((torch.randn(inputs, outputs) - float(start == "shifted")) / inputs**0.5)


def starting_gates(order: int) -> nn.Parameter:
    """α_n = 0.7 and β_n = 0.3, as [2, P + 1]."""
    return nn.Parameter(torch.tensor([[0.7], [0.3]]).repeat(1, order + 1))
