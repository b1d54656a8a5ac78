"""Sparse matrices that multiply dense tensors quickly in both passes."""

import warnings
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from nodehone.core.graph import Sparse
from nodehone.core.types import Ints

# Torch calls its CSR support "beta". `ignoring_warnings` would hang here: on a GPU the backward
# pass has a thread of its own, and a calibrator holds that lock while it trains.
warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)", module=__name__)


class Pattern:
    """Where a CSR matrix has entries. Whatever follows from that alone is computed once."""

    def __init__(self, matrix: Sparse, device: torch.device) -> None:
        self.shape: tuple[int, int] = matrix.shape
        self.device = device
        self.indptr, self.indices = (
            torch.as_tensor(array, dtype=torch.int32, device=device)
            for array in (matrix.indptr, matrix.indices)
        )
        self._for_heads: dict[int, tuple[Pattern, Tensor]] = {}

    @cached_property
    def rows(self) -> Tensor:
        """The row of each entry."""
        return torch.repeat_interleave(self.indptr.diff().long())

    @cached_property
    def columns(self) -> Tensor:
        """The column of each entry."""
        return self.indices.long()

    @cached_property
    def transposed(self) -> tuple["Pattern", Tensor]:
        """The transposed pattern, and which of our entries each of its entries is."""
        return self._derived(self._numbered().T)

    def of_rows(self, rows: Ints) -> tuple["Pattern", Tensor]:
        """Some rows' pattern, and which of our entries each of its entries is."""
        return self._derived(self._numbered()[rows])

    def for_heads(self, heads: int) -> tuple["Pattern", Tensor]:
        """The Kronecker product with I: node i's head h is the row and column i·heads + h."""
        if heads not in self._for_heads:
            identity = sparse.eye_array(heads, dtype=np.int32)
            product = sparse.kron(self._numbered(), identity, format="csr")
            self._for_heads[heads] = self._derived(product)
        return self._for_heads[heads]

    def row_softmax(self, scores: Tensor, weights: Tensor | None = None) -> Tensor:
        """Normalise ``weights`` · exp(``scores``) over the entries of each row."""
        top = torch.segment_reduce(scores.detach(), "max", offsets=self.indptr, unsafe=True)
        raised = (scores - top.index_select(0, self.rows)).exp()
        if weights is not None:
            raised = raised * weights
        total = raised.new_zeros(self.shape[0]).index_add(0, self.rows, raised)
        return raised / total.clamp(min=1e-30).index_select(0, self.rows)

    def csr(self, values: Tensor) -> Tensor:
        return torch.sparse_csr_tensor(
            self.indptr, self.indices, values, self.shape, check_invariants=False
        )

    def _numbered(self) -> Sparse:
        # From 1, because SciPy may drop a stored zero.
        numbers = np.arange(1, len(self.indices) + 1, dtype=np.int32)
        return Sparse((numbers, self.indices.cpu().numpy(), self.indptr.cpu().numpy()), self.shape)

    def _derived(self, numbered: Any) -> tuple["Pattern", Tensor]:
        matrix = Sparse(numbered)
        return Pattern(matrix, self.device), torch.as_tensor(matrix.data - 1, device=self.device)


class SparseMatrix:
    """Torch's own CSR product transposes the matrix in every backward pass; this does so once."""

    def __init__(self, matrix: Sparse, device: torch.device) -> None:
        self.pattern = Pattern(matrix, device)
        self.values = torch.as_tensor(matrix.data, dtype=torch.float32, device=device)

    @classmethod
    def on(cls, pattern: Pattern, values: Tensor) -> Self:
        """A matrix with these ``values``, which may need gradients."""
        matrix = object.__new__(cls)
        matrix.pattern, matrix.values = pattern, values
        return matrix

    @property
    def shape(self) -> tuple[int, int]:
        return self.pattern.shape

    def with_values(self, values: Tensor) -> Self:
        return self.on(self.pattern, values)

    def __getitem__(self, rows: Ints) -> Self:
        pattern, entries = self.pattern.of_rows(rows)
        return self.on(pattern, self.values.index_select(0, entries))

    def __matmul__(self, dense: Tensor) -> Tensor:
        return _Product.apply(self, self.values, dense.contiguous())  # type: ignore[no-untyped-call]

    def to_dense(self) -> Tensor:
        return self.csr.to_dense()

    def to_scipy(self) -> Sparse:
        parts = (self.values.detach(), self.pattern.indices, self.pattern.indptr)
        return Sparse(tuple(part.cpu().numpy() for part in parts), self.shape)

    @cached_property
    def csr(self) -> Tensor:
        return self.pattern.csr(self.values.detach())

    @cached_property
    def transposed_csr(self) -> Tensor:
        pattern, entries = self.pattern.transposed
        return pattern.csr(self.values.detach().index_select(0, entries))


def _multiply(csr: Tensor, dense: Tensor) -> Tensor:
    # `csr @ dense` would also copy the zeros. Without them the result would rest on every device
    # ignoring NaN under beta = 0, which torch tests only on the CPU.
    product = dense.new_zeros(csr.shape[0], dense.shape[1])
    return torch.addmm(product, csr, dense, beta=0, out=product)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, values: Tensor, dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        ctx.save_for_backward(dense if values.requires_grad else None)
        return _multiply(matrix.csr, dense)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        matrix, gradient = ctx.matrix, gradient.contiguous()
        of_values = of_dense = None
        if ctx.needs_input_grad[1]:
            (dense,) = ctx.saved_tensors
            of_values = torch.sparse.sampled_addmm(matrix.csr, gradient, dense.T, beta=0).values()
        if ctx.needs_input_grad[2]:
            of_dense = _multiply(matrix.transposed_csr, gradient)
        return None, of_values, of_dense
