"""Networks whose output at a node depends only on the nodes near it."""

from collections.abc import Callable, Iterator

from torch import Tensor, nn

from nodehone.core.types import Ints
from nodehone.models.graph_data import Features, GraphData
from nodehone.models.network import Network


class Layered(Network):
    """Layers that take their data from :meth:`GraphData.steps`, and a linear classifier."""

    @property
    def classifier(self) -> nn.Linear:
        raise NotImplementedError

    def reach(self) -> int | None:
        """How many hops an output depends on in the present mode; None if on the whole graph."""
        raise NotImplementedError

    def embed(self, data: GraphData) -> Features:
        """The last layer's input."""
        raise NotImplementedError

    def classify(self, embeddings: Features, data: GraphData) -> Tensor:
        raise NotImplementedError

    def forward(self, data: GraphData) -> Tensor:
        return self.classify(self.embed(data), data)

    def gram(self) -> Tensor:
        return self.classifier.weight @ self.classifier.weight.T

    def readouts(self, data: GraphData) -> dict[str, Tensor]:
        embeddings = self.embed(data)
        return {
            "logits": self.classify(embeddings, data),
            "embeddings": embeddings.to_dense(),
            "gram": self.gram(),
            "bias": self.classifier.bias,
        }

    def last_layer_parameters(self) -> Iterator[nn.Parameter]:
        return self.classifier.parameters()

    def weight_decays(self) -> dict[nn.Parameter, float]:
        """The parameters that have a weight decay of their own, whatever the recipe's is."""
        return {}


def reach_of(network: Network) -> int | None:
    return network.reach() if isinstance(network, Layered) else None


def outputs_at(nodes: Ints, network: Network, data: GraphData) -> Callable[..., Tensor]:
    """A function that gives the outputs of ``nodes``, and computes no more than they need.

    It takes edge weights, or nothing, and holds for the mode that the network is in now.
    """
    hops = reach_of(network)
    near = data if hops is None else data.around(nodes, hops)

    def outputs(edge_weight: Tensor | None = None) -> Tensor:
        result = network(near if edge_weight is None else near.with_edge_weight(edge_weight))
        return result[nodes] if hops is None else result

    return outputs
