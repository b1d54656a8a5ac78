"""``mlp``, ``gcn`` and ``sage``."""

from typing import TYPE_CHECKING

from nodehone.core.types import PositiveCount, Rate
from nodehone.models.declaration import backbone

if TYPE_CHECKING:
    from nodehone.models.network import Network


def _declare(name: str) -> None:
    @backbone(name, follows_recipe=True)
    def build(
        features: int,
        outputs: int,
        *,
        hidden: PositiveCount = 64,
        layers: PositiveCount = 2,
        dropout: Rate = 0.5,
        input_dropout: Rate = 0.0,
        batch_norm: bool = False,
    ) -> "Network":
        from nodehone.models.networks.stack import DenseLayer, GCNLayer, SAGELayer, Stack

        return Stack(
            {"mlp": DenseLayer, "gcn": GCNLayer, "sage": SAGELayer}[name],
            [features, *[hidden] * (layers - 1), outputs],
            dropout=dropout,
            input_dropout=input_dropout,
            batch_norm=batch_norm,
        )


for _name in ("mlp", "gcn", "sage"):
    _declare(_name)
