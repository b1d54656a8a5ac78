"""MLP, GCN, GraphSAGE and GAT: one stack of layers that differ in how they use the graph."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, Literal

import torch
from torch import Tensor, nn

from nodehone.models.batches import Batching
from nodehone.models.fused import Activations, TiledFeatures, can_fuse
from nodehone.models.graph_data import Features, GraphData, Operator, dropout, linear
from nodehone.models.layered import Layered


class DenseLayer(nn.Module):
    """h W + b."""

    hops = 0

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)

    def forward(self, h: Features, data: GraphData) -> Tensor:
        return linear(h, self.linear)

    def gram(self) -> Tensor:
        return self.linear.weight @ self.linear.weight.T

    def classifier_parameters(self) -> Iterator[nn.Parameter]:
        """Those that a recipe treats apart, if this layer is the last."""
        return self.parameters()


class GCNLayer(DenseLayer):
    """S h W + b (Kipf and Welling, 2017), started as PyG's ``GCNConv`` is."""

    hops = 1

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        nn.init.xavier_uniform_(self.linear.weight)
        nn.init.zeros_(self.linear.bias)

    def forward(self, h: Features, data: GraphData) -> Tensor:
        return data.convolve(h, self.linear, "symmetric").add_(self.linear.bias)


class SAGELayer(DenseLayer):
    """h W + mean of the neighbours' h W' + b (Hamilton, Ying and Leskovec, 2017)."""

    hops = 1

    def __init__(self, inputs: int, outputs: int, *, self_loops: bool = False) -> None:
        super().__init__(inputs, outputs)
        self.neighbors = nn.Linear(inputs, outputs, bias=False)
        self.operator: Operator = "mean_with_loops" if self_loops else "mean"

    def forward(self, h: Features, data: GraphData) -> Tensor:
        mean = data.convolve(h, self.neighbors, self.operator)
        return _at_first(len(mean), h, self.linear) + mean

    def gram(self) -> Tensor:
        return super().gram() + self.neighbors.weight @ self.neighbors.weight.T


def _at_first(count: int, h: Features, layer: nn.Linear) -> Tensor:
    """``layer`` at the rows that a propagation kept."""
    return linear(h[:count], layer) if isinstance(h, Tensor) else linear(h, layer)[:count]


LayerKind = Callable[[int, int], DenseLayer]


class Stack(Layered):
    """Each hidden layer is followed by an optional norm, the activation and dropout.

    Args:
        last: The last layer's kind, if it differs.
        batching: With it, the network trains on batches and predicts a layer at a time.
        residual: Adds a linear map of each hidden layer's input to its output.
    """

    def __init__(
        self,
        layer: LayerKind,
        widths: list[int],
        last: LayerKind | None = None,
        batching: Batching | None = None,
        *,
        dropout: float,
        input_dropout: float,
        batch_norm: bool,
        layer_norm: bool = False,
        residual: bool = False,
        activation: Literal["relu", "elu"] = "relu",
    ) -> None:
        super().__init__()
        *shapes, last_shape = pairwise(widths)
        hidden = [layer(*shape) for shape in shapes]
        self.last = (last or layer)(*last_shape)
        self.hidden = nn.ModuleList(hidden)
        norm = nn.BatchNorm1d if batch_norm else nn.LayerNorm if layer_norm else nn.Identity
        self.norms = nn.ModuleList(norm(width) for width in widths[1:-1])
        self.skips = nn.ModuleList(nn.Linear(*shape) for shape in shapes * residual)
        self.activation = torch.relu_ if activation == "relu" else nn.functional.elu
        self.hidden_hops = sum(each.hops for each in hidden)
        self.dropout = dropout
        self.input_dropout = input_dropout
        self.batch_norm = batch_norm
        self.batching = batching

    def embed(self, data: GraphData) -> Features:
        if not (batching := self._predicting_in_batches(data)):
            return self._hidden_state(data, fused=False)
        if self.hidden and not self.hidden_hops:
            return batching.everywhere(partial(self._hidden_state, fused=False), 0, data)
        for number in range(len(self.hidden)):
            data = data.with_x(batching.everywhere(partial(self._one_layer, number), 1, data))
        return data.x

    def forward(self, data: GraphData) -> Tensor:
        fused = self._can_fuse(data)
        h = self._hidden_state(data, fused=True) if fused else self.embed(data)
        return self.classify(h, data)

    def classify(self, embeddings: Features, data: GraphData) -> Tensor:
        if not (batching := self._predicting_in_batches(data)):
            return self.last(embeddings, data)
        data = data.with_x(embeddings)
        return batching.everywhere(lambda batch: self.last(batch.x, batch), self.last.hops, data)

    def _predicting_in_batches(self, data: GraphData) -> Batching | None:
        whole = not data.rings and data.edge_weight is None
        return self.batching if whole and not (self.training or torch.is_grad_enabled()) else None

    def _hidden_state(self, data: GraphData, *, fused: bool) -> Any:
        """The last layer's input. If ``fused``, it can only be multiplied by that layer."""
        h: Any = dropout(data.x, self.input_dropout, self.training)
        if fused:
            h = data.of_features(TiledFeatures.of)
            for layer, norm in zip(self.hidden, self.norms, strict=True):
                h = Activations(layer(h, data), norm, self.dropout)
            return h
        steps = data.steps(len(self.hidden) + self.last.hops)
        for number, step in zip(range(len(self.hidden)), steps, strict=False):
            h = self._one_layer(number, step, h)
        return h

    def _one_layer(self, number: int, data: GraphData, h: Features | None = None) -> Any:
        h = data.x if h is None else h
        z = self.hidden[number](h, data)
        if self.skips:
            z = z + _at_first(len(z), h, self.skips[number])  # type: ignore[arg-type]
        return dropout(self.activation(self.norms[number](z)), self.dropout, self.training)

    def _can_fuse(self, data: GraphData) -> bool:
        """The operators serve an MLP with batch norm, and give gradients only for its training."""
        other = self.hops or self.input_dropout or self.skips or self.batching
        suits = self.batch_norm and len(self.hidden) > 0 and not other
        for_x = isinstance(data.x, Tensor) and data.x.requires_grad
        in_mode = not for_x if self.training else not torch.is_grad_enabled()
        return suits and in_mode and can_fuse(data, self.classifier.in_features)

    @property
    def classifier(self) -> nn.Linear:
        return self.last.linear

    def gram(self) -> Tensor:
        return self.last.gram()

    def last_layer_parameters(self) -> Iterator[nn.Parameter]:
        return self.last.classifier_parameters()

    @property
    def hops(self) -> int:
        return self.hidden_hops + self.last.hops

    def reach(self) -> int | None:
        return None if self.batch_norm and self.training else self.hops
