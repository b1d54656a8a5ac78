"""The loss of GNNSafe++ (Wu et al., 2023), which pushes apart the energies of two node sets."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from nodehone.core.errors import InputError
from nodehone.models.graph_data import GraphData
from nodehone.models.network import Network
from nodehone.models.training import Training


@dataclass(frozen=True)
class Margins:
    """Ordinary nodes should have an energy below ``inside``, exposure nodes above ``outside``."""

    inside: float
    outside: float
    weight: float
    steps: int
    self_weight: float
    keep_isolated: bool

    def energy(self, logits: Tensor, data: GraphData) -> Tensor:
        """The score ``gnnsafe``, in a form that can be differentiated."""
        energy = -logits.logsumexp(dim=1, keepdim=True)
        isolated = torch.as_tensor(data.graph.degree == 0, device=data.device)[:, None]
        for _ in range(self.steps):
            around = data.propagate(energy, "mean")
            if self.keep_isolated:
                around = torch.where(isolated, energy, around)
            energy = self.self_weight * energy + (1 - self.self_weight) * around
        return energy[:, 0]

    def loss(self, ordinary: Tensor, exposed: Tensor) -> Tensor:
        too_high, too_low = (ordinary - self.inside).relu(), (self.outside - exposed).relu()
        return self.weight * (too_high.square().mean() + too_low.square().mean())


class ExposureLoss:
    """Cross-entropy and the margins' loss. The longer node list is cut to the shorter's length."""

    def __init__(self, training: Training, margins: Margins, *, normalize: bool) -> None:
        self.margins = margins
        self.data = training.data(normalize=normalize)
        self.train, self.labels = training.labels("train")
        self.exposure, nodes = _exposure(training, normalize)
        count = min(len(self.train), len(nodes))
        self.ordinary = self.train[:count]
        self.exposed = torch.as_tensor(nodes[:count], device=training.device)

    def __call__(self, network: Network, logits: Tensor, epoch: int) -> Tensor:
        energy = other = self.margins.energy(logits, self.data)
        if self.exposure is not None:
            other = self.margins.energy(network(self.exposure), self.exposure)
        fit = nn.functional.cross_entropy(logits[self.train], self.labels)
        return fit + self.margins.loss(energy[self.ordinary], other[self.exposed])


def _exposure(training: Training, normalize: bool) -> tuple[GraphData | None, np.ndarray]:
    """The exposure nodes and their graph, which is None if it is the training graph."""
    drawn, own, extra = training.exposure, training.dataset, training.whole_split.extra
    assert drawn is not None
    nodes = extra.get("exposure", np.arange(drawn.num_nodes))
    if "exposure_visible" in extra:
        visible = extra["exposure_visible"]
        drawn, nodes = drawn.subset(visible), np.searchsorted(visible, nodes)
    elif drawn.graph is own.graph and drawn.features is own.features:
        if "exposure" not in extra:
            raise InputError(
                "The recipe gnnsafe_pp trains against out-of-distribution nodes, but this "
                "experiment has none; give it a `corruption`, or use the recipe gnnsafe."
            )
        return None, nodes
    return GraphData.of(drawn, training.device, normalize=normalize), nodes
