"""Tensors of chaos coefficients: their activation and their readouts."""

import torch
from torch import Tensor, nn

from nodehone.models.hermite import check_exact, hermite_rule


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
