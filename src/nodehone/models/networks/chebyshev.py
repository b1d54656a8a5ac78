"""Chebyshev filters in L̃ = −D^-½ A D^-½, with other coefficients for each chaos order."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from nodehone.core.graph import Graph, Sparse
from nodehone.models.graph_data import GraphData
from nodehone.models.networks.chebyshev_kernel import chebyshev_series

_LAPLACIANS: WeakKeyDictionary[Graph, Sparse] = WeakKeyDictionary()


def chebyshev_filter(h: Tensor, coefficients: Tensor, data: GraphData) -> Tensor:
    """Σ_k c[k, n] T_k(L̃) h_n, for ``h`` [P + 1, N, d] and ``coefficients`` c [K + 1, P + 1].

    All orders go through one recurrence, side by side.
    """
    orders, _, width = h.shape
    columns = h.transpose(0, 1).flatten(1)
    weights = coefficients.repeat_interleave(width, dim=1)
    if h.is_cpu and h.dtype == torch.float32 and data.edge_weight is None:
        matrix = _laplacian(data.graph)
        filtered = _CompiledSeries.apply(columns, weights, matrix)  # type: ignore[no-untyped-call]
    else:
        filtered = plain_series(columns, weights, data)
    return filtered.unflatten(1, (orders, width)).transpose(0, 1)


def plain_series(h: Tensor, weights: Tensor, data: GraphData) -> Tensor:
    """The series in torch alone, for a GPU and for edge weights that need gradients."""
    before, term, total = None, h, weights[0] * h
    for weight in weights[1:]:
        moved = -data.propagate(term, "symmetric_loopless")
        before, term = term, moved if before is None else 2 * moved - before
        total = total + weight * term
    return total


def _laplacian(graph: Graph) -> Sparse:
    if graph not in _LAPLACIANS:
        _LAPLACIANS[graph] = -graph.symmetric(self_loops=False).astype(np.float32)
    return _LAPLACIANS[graph]


class _CompiledSeries(torch.autograd.Function):
    """L̃ is symmetric, so one recurrence on the gradient gives both derivatives. No term is kept."""

    @staticmethod
    def forward(ctx: Any, h: Tensor, weights: Tensor, matrix: Sparse) -> Tensor:
        ctx.matrix = matrix
        ctx.save_for_backward(h, weights)
        return torch.from_numpy(chebyshev_series(matrix, _array(h), _array(weights))[0])

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        h, weights = map(_array, ctx.saved_tensors)
        by_h, by_weights = chebyshev_series(ctx.matrix, _array(gradient), weights, against=h)
        return torch.from_numpy(by_h), torch.from_numpy(by_weights), None


def _array(tensor: Tensor) -> Any:
    return tensor.detach().contiguous().numpy()
