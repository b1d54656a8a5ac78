"""Chebyshev filters in L̃ = −D^-½ A D^-½, with other coefficients for each chaos order."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from nodehone.models.graph_data import GraphData


def chebyshev_filter(h: Tensor, coefficients: Tensor, data: GraphData) -> Tensor:
    """Σ_k coefficients[k, n] T_k(L̃) h_n, for ``h`` [P + 1, N, d] and ``coefficients`` [K + 1, P + 1].

    All orders go through one recurrence, side by side.
    """
    by_node = h.transpose(0, 1).contiguous()
    # T_k(−S) = (−1)^k T_k(S), so the recurrence can run on the cached S = D^-½ A D^-½.
    signs = 1 - 2 * (torch.arange(len(coefficients), device=h.device) % 2)
    signed = (signs[:, None] * coefficients)[:, :, None]
    if data.edge_weight is None:
        return _Filter.apply(by_node, signed, data).transpose(0, 1)
    terms = zip(signed, _terms(by_node, len(signed), data), strict=True)
    return torch.stack([weight * term for weight, term in terms]).sum(dim=0).transpose(0, 1)


def _terms(h: Tensor, count: int, data: GraphData) -> Iterator[Tensor]:
    """T_0 h, T_1 h, ..., by T_{k+1} = 2 S T_k − T_{k−1}."""
    before, term = None, h
    yield term
    for _ in range(count - 1):
        moved = data.propagate(term.flatten(1), "symmetric_loopless").view_as(h)
        # Extrapolating from `before` through `moved` gives 2·moved − before in one pass.
        before, term = term, moved if before is None else moved.lerp_(before, -1)
        yield term


class _Filter(torch.autograd.Function):
    """The filter is symmetric, so one recurrence on the gradient gives both derivatives.

    No term is kept for the backward pass.
    """

    @staticmethod
    def forward(ctx: Any, h: Tensor, weights: Tensor, data: GraphData) -> Tensor:
        ctx.data = data
        ctx.save_for_backward(h, weights)
        total = torch.zeros_like(h)
        for weight, term in zip(weights, _terms(h, len(weights), data), strict=True):
            total.addcmul_(term, weight)
        return total

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        h, weights = ctx.saved_tensors
        terms = _terms(gradient.contiguous(), len(weights), ctx.data)
        by_h, by_weight, product = torch.zeros_like(h), [], torch.empty_like(h)
        for weight, term in zip(weights, terms, strict=True):
            by_h.addcmul_(term, weight)
            by_weight.append(torch.mul(term, h, out=product).sum(dim=0).sum(dim=1, keepdim=True))
        return by_h, torch.stack(by_weight), None
