"""The interface between a backbone and the rest of the suite."""

from collections.abc import Iterator
from typing import Any

from torch import Tensor, nn

from nodehone.models.graph_data import GraphData


class Network(nn.Module):
    """Maps a :class:`GraphData` to logits [N, C]."""

    def forward(self, data: GraphData) -> Tensor:
        raise NotImplementedError

    def readouts(self, data: GraphData) -> dict[str, Tensor]:
        """What the cached prediction holds. Methods ask for these by name.

        ``logits`` is always there. Others, where the network has them: ``probs`` if they are not
        the softmax of the logits; ``embeddings`` [N, d]; the last layer's ``gram`` matrix WᵀW
        [C, C] and ``bias`` [C]; sampled logits ``samples`` [S, N, C] with ``sample_weights`` [S].
        """
        return {"logits": self(data)}

    def training_pass(
        self, data: GraphData, train: Tensor, epoch: int
    ) -> tuple[Tensor, Tensor | float]:
        """The logits of one training step, and what the network itself adds to the loss.

        Recipes call this once an epoch, counting from 1, with the ids of the training nodes.
        """
        return self(data), 0.0

    def details(self) -> dict[str, Any]:
        """What the ``runs`` view should record of the trained network."""
        return {}

    def last_layer_parameters(self) -> Iterator[nn.Parameter]:
        """The classifier's parameters, for recipes that treat them apart."""
        return iter(())

    def optimizer_settings(self) -> dict[nn.Parameter, dict[str, float]]:
        """The parameters that have an ``lr`` or a ``weight_decay`` of their own."""
        return {}


class PyGNetwork(Network):
    """Adapts any module called as ``module(x, edge_index)``."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, data: GraphData) -> Tensor:
        logits: Tensor = self.module(data.dense_x, data.edge_index)
        return logits


def as_network(module: nn.Module) -> Network:
    return module if isinstance(module, Network) else PyGNetwork(module)
