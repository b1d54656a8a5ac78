"""The layer of a graph attention network (Veličković et al., 2018)."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from nodehone.models.graph_data import Features, GraphData, drop, linear
from nodehone.models.networks.stack import DenseLayer
from nodehone.models.sparse import SparseMatrix


class AttentionLayer(DenseLayer):
    """PyG's ``GATConv``, for sparse rows too. An edge's weight multiplies its attention."""

    hops = 1

    def __init__(self, inputs: int, outputs: int, heads: int, dropout: float) -> None:
        super().__init__(inputs, outputs)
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

    def classifier_parameters(self) -> Iterator[nn.Parameter]:
        """The weight matrix alone, as in SCAR's code."""
        return iter([self.linear.get_parameter("weight")])
