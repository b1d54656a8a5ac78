"""The interface between a backbone and the rest of the suite."""

import inspect
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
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


def _is_convolution(module: nn.Module) -> bool:
    """PyG's ``MessagePassing``, told without importing PyG."""
    return hasattr(module, "register_message_forward_hook")


def _linear_maps(module: nn.Module, outputs: int) -> list[Any]:
    """Torch's and PyG's linear layers with so many outputs."""
    return [
        part
        for part in module.modules()
        if outputs in (getattr(part, "out_features", None), getattr(part, "out_channels", None))
        and isinstance(getattr(part, "weight", None), Tensor)
        and not _is_convolution(part)
    ]


class PyGNetwork(Network):
    """Adapts ``module(x, edge_index)``. With ``outputs`` given, it finds the last layer.

    That is the module's attribute ``last_layer``, or else its last linear layer with ``outputs``
    outputs, together with the convolution that holds it.
    """

    def __init__(self, module: nn.Module, outputs: int = 0) -> None:
        super().__init__()
        self.module = module
        self.outputs = outputs

    def forward(self, data: GraphData) -> Tensor:
        """Edge weights that a method learns go to ``edge_weight``, or else scale the messages."""
        inputs, weight = (data.dense_x, data.edge_index), data.edge_weight
        if weight is not None and self._takes_edge_weight:
            return self.module(*inputs, edge_weight=weight)

        def scaled(_: nn.Module, __: Any, messages: Tensor) -> Tensor:
            loops = len(messages) - len(inputs[1].T)  # a convolution lists its self-loops last
            if weight is None or loops not in (0, data.graph.num_nodes):
                return messages
            factors = nn.functional.pad(weight, (0, loops), value=1.0)
            return messages * factors.view(-1, *[1] * (messages.ndim - 1))

        with ExitStack() as hooks:
            for part in filter(_is_convolution, self.modules() if weight is not None else ()):
                hooks.enter_context(part.register_message_forward_hook(scaled))  # type: ignore[operator]
            return self.module(*inputs)

    def readouts(self, data: GraphData) -> dict[str, Tensor]:
        """The embeddings are the input of the last layer's last linear map."""
        layer, inputs = self._last_layer(), {}

        def keep(part: nn.Module, given: tuple[Tensor, ...]) -> None:
            inputs[part] = given[0]

        with ExitStack() as hooks:
            for part in _linear_maps(layer, self.outputs) if layer else ():
                hooks.enter_context(part.register_forward_pre_hook(keep))
            logits = self(data)
        used: list[Any] = [part for part, h in inputs.items() if h.shape[:-1] == logits.shape[:1]]
        if not used:
            return {"logits": logits}
        biases = (getattr(part, "bias", None) for part in dict.fromkeys([*used, layer]))
        zero = logits.new_zeros(self.outputs)
        return {
            "logits": logits,
            "embeddings": inputs[used[-1]],
            "gram": sum(part.weight @ part.weight.T for part in used),
            "bias": sum((bias for bias in biases if isinstance(bias, Tensor)), zero),
        }

    def last_layer_parameters(self) -> Iterator[nn.Parameter]:
        return layer.parameters() if (layer := self._last_layer()) else iter(())

    def _last_layer(self) -> nn.Module | None:
        if isinstance(named := getattr(self.module, "last_layer", None), nn.Module):
            return named
        if not (found := _linear_maps(self.module, self.outputs)):
            return None
        holders = filter(_is_convolution, self.module.modules())
        return next((part for part in holders if found[-1] in part.children()), found[-1])

    @cached_property
    def _takes_edge_weight(self) -> bool:
        """PyG's own models take the argument whether or not their convolutions do."""
        takes = "edge_weight" in inspect.signature(self.module.forward).parameters
        return takes and bool(getattr(self.module, "supports_edge_weight", True))
