"""MLP, GCN and GraphSAGE: one stack of layers that differ in how they use the graph."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from nodehone.models.fused import Activations, TiledFeatures, can_fuse
from nodehone.models.graph_data import Features, GraphData, dropout, linear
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


class GCNLayer(DenseLayer):
    """S h W + b (Kipf and Welling, 2017), started as PyG's ``GCNConv`` is."""

    hops = 1

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        nn.init.xavier_uniform_(self.linear.weight)
        nn.init.zeros_(self.linear.bias)

    def forward(self, h: Features, data: GraphData) -> Tensor:
        return data.propagate(linear(h, self.linear, bias=False)).add_(self.linear.bias)


class SAGELayer(DenseLayer):
    """h W + mean of the neighbours' h W' + b (Hamilton, Ying and Leskovec, 2017)."""

    hops = 1

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.neighbors = nn.Linear(inputs, outputs, bias=False)

    def forward(self, h: Features, data: GraphData) -> Tensor:
        mean = data.propagate(linear(h, self.neighbors), "mean")
        return linear(h, self.linear)[: len(mean)] + mean

    def gram(self) -> Tensor:
        return super().gram() + self.neighbors.weight @ self.neighbors.weight.T


class Stack(Layered):
    """Each hidden layer is followed by optional batch norm, ReLU and dropout."""

    def __init__(
        self,
        layer: type[DenseLayer],
        widths: list[int],
        *,
        dropout: float,
        input_dropout: float,
        batch_norm: bool,
    ) -> None:
        super().__init__()
        *hidden, self.last = (layer(inputs, outputs) for inputs, outputs in pairwise(widths))
        self.hidden = nn.ModuleList(hidden)
        norm = nn.BatchNorm1d if batch_norm else nn.Identity
        self.norms = nn.ModuleList(norm(width) for width in widths[1:-1])
        self.dropout = dropout
        self.input_dropout = input_dropout
        self.batch_norm = batch_norm

    def embed(self, data: GraphData) -> Features:
        return self._hidden_state(data, fused=False)

    def forward(self, data: GraphData) -> Tensor:
        return self.classify(self._hidden_state(data, fused=self._can_fuse(data)), data)

    def _hidden_state(self, data: GraphData, *, fused: bool) -> Any:
        """The last layer's input. If ``fused``, it can only be multiplied by that layer."""
        h: Any = dropout(data.x, self.input_dropout, self.training)
        if fused:
            h = data.of_features(TiledFeatures.of)
        steps = data.steps(len(self.hidden) + 1)
        for layer, norm, step in zip(self.hidden, self.norms, steps, strict=False):
            z = layer(h, step)
            if fused:
                h = Activations(z, norm, self.dropout)
            else:
                h = dropout(torch.relu_(norm(z)), self.dropout, self.training)
        return h

    def _can_fuse(self, data: GraphData) -> bool:
        """The operators serve an MLP with batch norm, and give gradients only for its training."""
        suits = (
            self.batch_norm and len(self.hidden) > 0 and not (self.last.hops or self.input_dropout)
        )
        for_x = isinstance(data.x, Tensor) and data.x.requires_grad
        in_mode = not for_x if self.training else not torch.is_grad_enabled()
        return suits and in_mode and can_fuse(data, self.classifier.in_features)

    @property
    def classifier(self) -> nn.Linear:
        return self.last.linear

    def classify(self, embeddings: Features, data: GraphData) -> Tensor:
        return self.last(embeddings, data)

    def gram(self) -> Tensor:
        return self.last.gram()

    def last_layer_parameters(self) -> Iterator[nn.Parameter]:
        return self.last.parameters()

    def reach(self) -> int | None:
        if self.batch_norm and self.training:
            return None
        return self.last.hops * (len(self.hidden) + 1)
