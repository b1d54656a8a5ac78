"""The DSS modules as the suite trains and reads them."""

from collections.abc import Iterator
from typing import Any

from torch import Tensor, nn

from nodehone.models.graph_data import GraphData
from nodehone.models.network import Network
from nodehone.models.networks.chaos import chaos_energy
from nodehone.models.networks.dss import DSSGNN, DSSHybrid


class ChaosNetwork(Network):
    """Its logits are the mean logits, and its penalty is on the chaos energy of all nodes."""

    def __init__(self, module: DSSGNN | DSSHybrid, penalty: float) -> None:
        super().__init__()
        self.module = module
        self.penalty = penalty

    def forward(self, data: GraphData) -> Tensor:
        return self.module(data.x, data)[0]

    def training_pass(self, data: GraphData, train: Tensor, epoch: int) -> tuple[Tensor, Tensor]:
        logits = self.module(data.x, data)
        return logits[0], self.penalty * chaos_energy(logits).mean()

    def readouts(self, data: GraphData) -> dict[str, Tensor]:
        return self.module.readouts(data)

    def last_layer_parameters(self) -> Iterator[nn.Parameter]:
        return (part.last.weight for part in self.modules() if isinstance(part, DSSGNN))


class HybridNetwork(ChaosNetwork):
    """The residual joins after ``warmup`` epochs. An earlier epoch may still be the one kept."""

    module: DSSHybrid

    def __init__(self, module: DSSHybrid, penalty: float, warmup: int) -> None:
        super().__init__(module, penalty)
        self.warmup = warmup

    def training_pass(self, data: GraphData, train: Tensor, epoch: int) -> tuple[Tensor, Tensor]:
        self.module.joined.fill_(epoch > self.warmup)
        return super().training_pass(data, train, epoch)

    def details(self) -> dict[str, Any]:
        phase = "joint" if self.module.joined else "warmup"
        return {"phase": phase, "gamma": self.module.gamma.item()}

    def last_layer_parameters(self) -> Iterator[nn.Parameter]:
        yield from self.module.base.last_layer_parameters()
        yield from super().last_layer_parameters()
