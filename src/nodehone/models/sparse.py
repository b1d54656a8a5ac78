"""A constant sparse matrix that multiplies dense tensors quickly in both passes."""

import warnings
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from nodehone.core.graph import Sparse


class SparseMatrix:
    """Torch's own CSR product transposes the matrix in every backward pass; this does so once."""

    def __init__(self, matrix: Sparse, device: torch.device) -> None:
        self.shape = matrix.shape
        self.values = torch.as_tensor(matrix.data, dtype=torch.float32, device=device)
        positions = Sparse((np.arange(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)
        transposed = Sparse(positions.T)
        self._pattern = _pattern(matrix, device)
        self._transposed_pattern = _pattern(transposed, device)
        self._transposed_order = torch.as_tensor(transposed.data, device=device)

    def with_values(self, values: Tensor) -> Self:
        """The same pattern with other values, as after dropout. They get no gradient."""
        changed = object.__new__(type(self))
        changed.__dict__.update(self.__dict__, values=values)
        return changed

    def __matmul__(self, dense: Tensor) -> Tensor:
        product: Tensor = _Product.apply(self, dense)  # type: ignore[no-untyped-call]
        return product

    def to_dense(self) -> Tensor:
        return self.csr().to_dense()

    def csr(self) -> Tensor:
        return _csr(self._pattern, self.values, self.shape)

    def transposed_csr(self) -> Tensor:
        values = self.values.index_select(0, self._transposed_order)
        return _csr(self._transposed_pattern, values, self.shape[::-1])


def _pattern(matrix: Sparse, device: torch.device) -> list[Tensor]:
    arrays = (matrix.indptr, matrix.indices)
    return [torch.as_tensor(array, dtype=torch.int32, device=device) for array in arrays]


def _csr(pattern: list[Tensor], values: Tensor, shape: tuple[int, ...]) -> Tensor:
    with warnings.catch_warnings(action="ignore"):  # torch calls its CSR support "beta"
        return torch.sparse_csr_tensor(
            pattern[0], pattern[1], values, shape, check_invariants=False
        )


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        return matrix.csr() @ dense.contiguous()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, ctx.matrix.transposed_csr() @ gradient.contiguous()
