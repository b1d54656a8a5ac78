"""PyG's SGFormer on one graph."""

from torch import Tensor
from torch_geometric.nn.models import SGFormer


class Transformer(SGFormer):  # type: ignore[misc]
    """It returns logits. PyG's returns their log-softmax, which has lost the energy."""

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        attended = self.trans_conv(x, edge_index.new_zeros(len(x)))
        return self.fc(attended.lerp(self.graph_conv(x, edge_index), self.graph_weight))
