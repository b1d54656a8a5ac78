"""A trained backbone, ready to run on any version of its graph."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import torch

from nodehone.core.dataset import Dataset
from nodehone.core.types import Array
from nodehone.models.graph_data import GraphData
from nodehone.models.network import Network


@dataclass(frozen=True, eq=False)
class LiveBackbone:
    """``network(data)`` gives logits that can be differentiated; the weights are frozen."""

    network: Network
    normalize: bool
    device: torch.device
    _dataset: Dataset

    @cached_property
    def data(self) -> GraphData:
        return GraphData.of(self._dataset, self.device, normalize=self.normalize)

    def on(self, dataset: Dataset) -> Self:
        """The same network on a corrupted, grown or otherwise different graph."""
        return replace(self, _dataset=dataset)

    def readouts(self, seed: int = 0) -> dict[str, Array]:
        """The network's readouts as arrays. ``seed`` fixes those that are sampled."""
        torch.manual_seed(seed)
        with torch.no_grad():
            readouts = self.network.eval().readouts(self.data)
        return {name: value.detach().cpu().numpy() for name, value in readouts.items()}
