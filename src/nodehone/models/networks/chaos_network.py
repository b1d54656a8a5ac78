"""The DSS modules as the suite trains and reads them."""

from collections.abc import Iterator
from typing import Any, Literal

from torch import Tensor, nn

from nodehone.models.graph_data import GraphData
from nodehone.models.network import Network
from nodehone.models.networks.chaos import chaos_energy
from nodehone.models.networks.dss import DSSGNN, DSSHybrid, RandomGateConv

Loss = Literal["mean", "quadrature"]


class ChaosNetwork(Network):
    """Its logits are the mean logits, and its penalty is on the chaos energy of all nodes.

    The ``quadrature`` loss averages the cross-entropy over the quadrature nodes. ``gate_penalty``
    weighs the squares of the random gates' higher terms.
    """

    def __init__(
        self,
        module: DSSGNN | DSSHybrid,
        penalty: float,
        loss: Loss = "mean",
        gate_penalty: float = 0.0,
    ) -> None:
        super().__init__()
        self.module = module
        self.penalty = penalty
        self.loss = loss
        self.gate_penalty = gate_penalty

    def forward(self, data: GraphData) -> Tensor:
        return self.module(data.x, data)[0]

    def training_pass(self, data: GraphData, train: Tensor, epoch: int) -> tuple[Tensor, Tensor]:
        logits = self.module(data.x, data)
        extra = self.penalty * chaos_energy(logits).mean()
        if self.loss == "quadrature":
            extra = extra + self.module.basis.quadrature_gap(logits[:, train]).mean()
        for layer in self.modules():
            if isinstance(layer, RandomGateConv):
                extra = extra + self.gate_penalty * layer.random_gates.square().sum()
        return logits[0], extra

    def readouts(self, data: GraphData) -> dict[str, Tensor]:
        return self.module.readouts(data)

    def last_layer_parameters(self) -> Iterator[nn.Parameter]:
        return (part.last.weight for part in self.modules() if isinstance(part, DSSGNN))


class HybridNetwork(ChaosNetwork):
    """The residual joins after ``warmup`` epochs. An earlier epoch may still be the one kept."""

    module: DSSHybrid

    def __init__(self, module: DSSHybrid, penalty: float, warmup: int, **losses: Any) -> None:
        super().__init__(module, penalty, **losses)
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
