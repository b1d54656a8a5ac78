"""A graph and its features as torch sees them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from nodehone.core.dataset import Dataset
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph, Sparse
from nodehone.core.types import Floats, Ints
from nodehone.models.sparse import Pattern, SparseMatrix

Features = Tensor | SparseMatrix
# D^-½ (A + I) D^-½ and D⁻¹A, and each with the other choice of self-loops.
Operator = Literal["symmetric", "symmetric_loopless", "mean", "mean_with_loops"]
LOOPED = ("symmetric", "mean_with_loops")

_DROPOUT_LEVELS = 2**16


def torch_device(name: str) -> torch.device:
    """The device called ``name``, or an error if this machine has none."""
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError(
            f"device is cuda, but torch {torch.__version__} finds no GPU here; set `device: cpu`, "
            "or run with a GPU and a CUDA build of torch."
        )
    return torch.device(name)


def as_features(matrix: Floats | Sparse, device: torch.device) -> Features:
    if sparse.issparse(matrix):
        return SparseMatrix(Sparse(matrix), device)
    return torch.as_tensor(matrix, device=device).float()


@dataclass(frozen=True, eq=False)
class GraphData:
    """What a network reads. ``edge_weight`` follows ``graph.edge_index`` and may need gradients.

    It multiplies the graph's own weights.

    After :meth:`around`, ``x`` has only the rows of ``rings[-1]``, and a propagation takes rows of
    ``rings[depth + 1]`` to rows of ``rings[depth]``. Degrees are still those of the whole graph.
    """

    x: Features
    graph: Graph
    device: torch.device
    edge_weight: Tensor | None = None
    rings: tuple[Ints, ...] = ()
    depth: int = 0
    _of_graph: dict[Any, Any] = field(default_factory=dict)
    _of_weights: dict[Any, Tensor] = field(default_factory=dict)

    @classmethod
    def of(cls, dataset: Dataset, device: torch.device, *, normalize: bool = False) -> Self:
        """``normalize`` scales each row of features so that its absolute values sum to 1."""
        features = dataset.features
        if normalize:
            total = np.asarray(abs(features).sum(axis=1))
            features = features * (1 / np.where(total > 0, total, 1))[:, None]
        return cls(as_features(features, device), dataset.graph, device)

    def with_x(self, x: Features) -> Self:
        return replace(self, x=x)

    def of_features(self, convert: Callable[[Any], Any]) -> Any:
        """``convert(x)``, computed once for as long as x stays the same."""
        kept = self._of_graph.get("converted")
        if kept is None or kept[0] is not self.x:
            kept = self._of_graph["converted"] = (self.x, convert(self.x))
        return kept[1]

    def of_graph(self, key: Any, make: Callable[[Self], Any]) -> Any:
        """``make(self)``, computed once for as long as the graph and its weights stay the same."""
        kept = self._of_graph if self.edge_weight is None else self._of_weights
        if key not in kept:
            kept[key] = make(self)
        return kept[key]

    def with_edge_weight(self, edge_weight: Tensor) -> Self:
        return replace(self, edge_weight=edge_weight, _of_weights={})

    def around(self, nodes: Ints, hops: int) -> Self:
        """Only what ``hops`` propagations carry to ``nodes``, for networks that use :meth:`steps`.

        Ring k holds the nodes within k hops, and begins with ring k − 1.
        """
        rings, frontier = [nodes], nodes
        adjacency = self.graph.adjacency() if hops else None
        while adjacency is not None and len(rings) <= hops:
            frontier = np.setdiff1d(adjacency[frontier].indices, rings[-1])
            rings.append(np.concatenate([rings[-1], frontier]) if len(frontier) else rings[-1])
        return replace(self, x=self.x[rings[-1]], rings=tuple(rings), _of_graph={})

    def steps(self, count: int) -> Iterator[Self]:
        """The data for each of ``count`` successive layers. Each may return fewer rows than it got.

        The rows that it keeps are the first ones.
        """
        return (replace(self, depth=d) if self.rings else self for d in reversed(range(count)))

    @property
    def dense_x(self) -> Tensor:
        return self.x if isinstance(self.x, Tensor) else self.x.to_dense()

    @property
    def edge_index(self) -> Tensor:
        """The edges of the whole graph."""
        if "edge_index" not in self._of_graph:
            edges = torch.as_tensor(self.graph.edge_index, device=self.device)
            self._of_graph["edge_index"] = edges
        return self._of_graph["edge_index"]

    @property
    def all_weights(self) -> Tensor | None:
        """The graph's own weights times ``edge_weight``, as far as there are any."""
        if self.graph.weights is None:
            return self.edge_weight
        own = torch.as_tensor(self.graph.weights, device=self.device)
        return own if self.edge_weight is None else own * self.edge_weight

    def propagate(self, h: Tensor, operator: Operator = "symmetric") -> Tensor:
        """Multiply ``h`` [N, d] by a normalised adjacency matrix."""
        return self.operator(operator) @ h

    def convolve(self, h: Features, layer: nn.Linear, operator: Operator) -> Tensor:
        """Propagate ``h`` and apply the weights of ``layer``, without its bias."""
        return self.propagate(linear(h, layer, bias=False), operator)

    def operator(self, name: Operator) -> SparseMatrix:
        """The normalised adjacency matrix, with the edge weights if there are any."""
        if self.edge_weight is not None:
            if name not in self._of_weights:
                self._of_weights[name] = self._normalized(name)
            pattern, edges = self._edges(self_loops=name in LOOPED)
            return SparseMatrix.on(pattern, self._of_weights[name].index_select(0, edges))
        key = (name, *self._block_shape)
        if key not in self._of_graph:
            normalized = self.graph.symmetric if "symmetric" in name else self.graph.neighbor_mean
            matrix = normalized(self_loops=name in LOOPED)
            self._of_graph[key] = SparseMatrix(self._block(matrix), self.device)
        return self._of_graph[key]

    def neighborhoods(self) -> tuple[Pattern, Tensor | None]:
        """The pattern of A + I, and its entries' weights if there are any. A self-loop has 1."""
        pattern, edges = self._edges(self_loops=True)
        if self.edge_weight is None:
            return pattern, None
        loops = self.edge_weight.new_ones(self.graph.num_nodes)
        return pattern, torch.cat([self.edge_weight, loops]).index_select(0, edges)

    @property
    def _block_shape(self) -> list[int]:
        return [len(ring) for ring in self.rings[self.depth : self.depth + 2]]

    def _block(self, matrix: Sparse) -> Sparse:
        if self.rings:
            matrix = matrix[self.rings[self.depth]][:, self.rings[self.depth + 1]]
        matrix.sort_indices()
        return matrix

    def _edges(self, *, self_loops: bool) -> tuple[Pattern, Tensor]:
        """The pattern, and each entry's place in a list of all edges and then all self-loops."""
        key = ("edges", self_loops, *self._block_shape)
        if key not in self._of_graph:
            nodes, edges = self.graph.num_nodes, len(self.graph.indices)
            numbers = np.arange(1, edges + nodes + 1)
            by_source = (numbers[:edges], self.graph.indices, self.graph.indptr)
            matrix = Sparse(by_source, shape=(nodes, nodes)).T
            if self_loops:
                matrix = matrix + sparse.diags_array(numbers[edges:], dtype=np.int64)
            block = self._block(Sparse(matrix))
            places = torch.as_tensor(block.data - 1, device=self.device)
            self._of_graph[key] = Pattern(block, self.device), places
        return self._of_graph[key]

    def _normalized(self, operator: Operator) -> Tensor:
        """The operator's value on every edge, and then on every self-loop."""
        weight, (source, target) = self.all_weights, self.edge_index
        assert weight is not None
        loops = weight.new_full((self.graph.num_nodes,), float(operator in LOOPED))
        degree = loops.index_add(0, target, weight)
        degree = torch.where(degree > 0, degree, 1)
        if "symmetric" in operator:
            root = degree.rsqrt()
            scaled = weight * root.index_select(0, source) * root.index_select(0, target)
        else:
            scaled = weight / degree.index_select(0, target)
        return torch.cat([scaled, loops / degree])


def linear(x: Features, layer: nn.Linear, *, bias: bool = True) -> Tensor:
    """Apply ``layer`` to dense or sparse rows."""
    product = x @ layer.weight.T
    return product.add_(layer.bias) if bias and layer.bias is not None else product


def dropout(x: Features, rate: float, training: bool) -> Features:
    """Dropout on dense or sparse rows. Zeros stay zero, so only stored values need a draw."""
    if isinstance(x, Tensor):
        return drop(x, rate, training)
    return x.with_values(drop(x.values, rate, training)) if training and rate else x


def drop(values: Tensor, rate: float, training: bool) -> Tensor:
    """Dropout that is several times faster than torch's on a CPU."""
    if not (training and rate and values.is_cpu):
        return nn.functional.dropout(values, rate, training)
    draws, least, boost = dropout_draws(values.shape, rate)
    return values * draws.float().ge_(least).mul_(boost)


def dropout_draws(shape: tuple[int, ...], rate: float) -> tuple[Tensor, int, float]:
    """16-bit draws, the least draw that keeps an entry, and the factor for those that are kept.

    Each random word is cut into four draws; torch's dropout spends two words on each. The rate is
    rounded down to a multiple of 2⁻¹⁶.
    """
    count, dropped = math.prod(shape), int(rate * _DROPOUT_LEVELS)
    words = torch.empty((count + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    draws = words.view(torch.int16)[:count].view(shape)
    return draws, dropped - _DROPOUT_LEVELS // 2, _DROPOUT_LEVELS / (_DROPOUT_LEVELS - dropped)
