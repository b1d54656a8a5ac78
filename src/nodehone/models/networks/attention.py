"""The graph attention network (Veličković et al., 2018)."""

from collections.abc import Iterator
from itertools import pairwise

import torch
from torch import Tensor, nn

from nodehone.models.graph_data import Features, GraphData, drop, dropout, linear
from nodehone.models.layered import Layered
from nodehone.models.sparse import SparseMatrix


class AttentionLayer(nn.Module):
    """PyG's ``GATConv``, for sparse rows too. An edge's weight multiplies its attention."""

    def __init__(self, inputs: int, outputs: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)
        # For each head: what scores a node as a receiver, and what as a sender.
        self.attention = nn.Parameter(torch.empty(2, heads, outputs // heads))
        for weight in (self.linear.weight, *self.attention.data):
            nn.init.xavier_uniform_(weight)
        nn.init.zeros_(self.linear.bias)
        self.dropout = dropout

    def forward(self, h: Features, data: GraphData) -> Tensor:
        _, heads, width = self.attention.shape
        neighborhoods, weights = data.neighborhoods()
        # With a row for each node and head, all heads are one sparse product.
        pattern, entries = neighborhoods.for_heads(heads)
        messages = linear(h, self.linear, bias=False)
        by_head = torch.eye(heads, device=messages.device)[:, None, :]
        as_receiver, as_sender = (self.attention[..., None] * by_head).flatten(1, 2)
        receiving = (messages[: neighborhoods.shape[0]] @ as_receiver).flatten()
        sending = (messages @ as_sender).flatten()
        scores = receiving.index_select(0, pattern.rows) + sending.index_select(0, pattern.columns)
        attention = pattern.row_softmax(
            nn.functional.leaky_relu(scores, 0.2),
            None if weights is None else weights.index_select(0, entries),
        )
        matrix = SparseMatrix.on(pattern, drop(attention, self.dropout, self.training))
        return (matrix @ messages.view(-1, width)).view(-1, heads * width) + self.linear.bias


class GAT(Layered):
    """Hidden layers concatenate their heads and apply ELU; the last layer has one head."""

    def __init__(
        self, widths: list[int], *, heads: int, dropout: float, input_dropout: float
    ) -> None:
        super().__init__()
        *hidden, last = pairwise(widths)
        self.hidden = nn.ModuleList(AttentionLayer(*pair, heads, dropout) for pair in hidden)
        self.last = AttentionLayer(*last, 1, dropout)
        self.dropout = dropout
        self.input_dropout = input_dropout

    def embed(self, data: GraphData) -> Features:
        h = dropout(data.x, self.input_dropout, self.training)
        for layer, step in zip(self.hidden, data.steps(self.reach()), strict=False):
            h = dropout(nn.functional.elu(layer(h, step)), self.dropout, self.training)
        return h

    @property
    def classifier(self) -> nn.Linear:
        return self.last.linear

    def classify(self, embeddings: Features, data: GraphData) -> Tensor:
        return self.last(embeddings, data)

    def last_layer_parameters(self) -> Iterator[nn.Parameter]:
        """The weight matrix alone, as in SCAR's code."""
        return iter([self.classifier.get_parameter("weight")])

    def reach(self) -> int:
        return len(self.hidden) + 1
