"""A graph and its features as torch sees them."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from nodehone.core.dataset import Dataset
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph, Sparse
from nodehone.models.sparse import SparseMatrix

Features = Tensor | SparseMatrix
# D^-½ (A + I) D^-½, the same without self-loops, and D⁻¹A.
Operator = Literal["symmetric", "symmetric_loopless", "mean"]


def torch_device(name: str) -> torch.device:
    """The device called ``name``, or an error if this machine has none."""
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError(
            f"device is cuda, but torch {torch.__version__} finds no GPU here; set `device: cpu`, "
            "or run with a GPU and a CUDA build of torch."
        )
    return torch.device(name)


@dataclass(frozen=True, eq=False)
class GraphData:
    """What a network reads. ``edge_weight`` follows ``graph.edge_index`` and may need gradients."""

    x: Features
    graph: Graph
    device: torch.device
    edge_weight: Tensor | None = None
    _operators: dict[str, SparseMatrix] = field(default_factory=dict)
    _tensors: dict[str, Tensor] = field(default_factory=dict)

    @classmethod
    def of(cls, dataset: Dataset, device: torch.device, *, normalize: bool = False) -> Self:
        """``normalize`` scales each row of features so that its absolute values sum to 1."""
        features = dataset.features
        if normalize:
            total = np.asarray(abs(features).sum(axis=1))
            features = features * (1 / np.where(total > 0, total, 1))[:, None]
        if sparse.issparse(features):
            return cls(SparseMatrix(Sparse(features), device), dataset.graph, device)
        return cls(torch.as_tensor(features, device=device).float(), dataset.graph, device)

    def with_x(self, x: Features) -> Self:
        return replace(self, x=x)

    def with_edge_weight(self, edge_weight: Tensor) -> Self:
        return replace(self, edge_weight=edge_weight)

    @property
    def dense_x(self) -> Tensor:
        return self.x if isinstance(self.x, Tensor) else self.x.to_dense()

    @property
    def edge_index(self) -> Tensor:
        if "edge_index" not in self._tensors:
            self._tensors["edge_index"] = torch.as_tensor(self.graph.edge_index, device=self.device)
        return self._tensors["edge_index"]

    def propagate(self, h: Tensor, operator: Operator = "symmetric") -> Tensor:
        """Multiply ``h`` [N, d] by a normalised adjacency matrix."""
        if self.edge_weight is not None:
            return self._propagate_weighted(h, self.edge_weight, operator)
        if operator not in self._operators:
            matrix = (
                self.graph.neighbor_mean()
                if operator == "mean"
                else self.graph.symmetric(self_loops=operator == "symmetric")
            )
            matrix.sort_indices()
            self._operators[operator] = SparseMatrix(matrix, self.device)
        return self._operators[operator] @ h

    def _propagate_weighted(self, h: Tensor, weight: Tensor, operator: Operator) -> Tensor:
        source, target = self.edge_index
        loop = float(operator == "symmetric")
        degree = h.new_full((len(h),), loop).index_add(0, target, weight)
        degree = torch.where(degree > 0, degree, 1)[:, None]
        sent = h if operator == "mean" else h * degree.rsqrt()
        total = (loop * sent).index_add(0, target, weight[:, None] * sent.index_select(0, source))
        return total / degree if operator == "mean" else total * degree.rsqrt()


def linear(x: Features, layer: nn.Linear, *, bias: bool = True) -> Tensor:
    """Apply ``layer`` to dense or sparse rows."""
    product = x @ layer.weight.T
    return product + layer.bias if bias and layer.bias is not None else product


def dropout(x: Features, rate: float, training: bool) -> Features:
    """Dropout on dense or sparse rows. Zeros stay zero, so only stored values need a draw."""
    if isinstance(x, Tensor):
        return nn.functional.dropout(x, rate, training)
    return x.with_values(nn.functional.dropout(x.values, rate, training))
