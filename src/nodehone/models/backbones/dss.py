"""``dss`` and ``dss_hybrid``."""

from typing import TYPE_CHECKING, Literal

from nodehone.core.options import options_for
from nodehone.core.types import Count, NonNegative, Options, PositiveCount, Rate
from nodehone.models.declaration import backbone
from nodehone.models.hermite import check_exact

if TYPE_CHECKING:
    from nodehone.models.network import Network

# What the paper chose for calibration, by validation Brier score, where that is not the default.
_CHOSEN: dict[str, Options] = {
    "cora": {"order": 1, "dropout": 0.8},
    "citeseer": {"penalty": 0.0},
    "wisconsin": {"penalty": 0.0, "dropout": 0.6},
}


def _settings(recipe: str, dataset: str) -> Options:
    return _CHOSEN.get(dataset, {}) if recipe in ("dss", "planetoid") else {}


def _check(options: Options, where: str) -> None:
    order = max(options["order"], options["gate_order"])
    check_exact(order, options["quadrature"], f"{where}.quadrature")


@backbone("dss", settings=_settings, check=_check, follows_recipe=True)
def dss(
    features: int,
    outputs: int,
    *,
    hidden: PositiveCount = 64,
    layers: PositiveCount = 2,
    order: Count = 2,
    quadrature: PositiveCount = 4,
    low_pass: Count = 4,
    high_pass: Count = 4,
    dropout: Rate = 0.5,
    batch_norm: bool = False,
    start: Literal["shifted", "centred"] = "shifted",
    penalty: NonNegative = 0.01,
    loss: Literal["mean", "quadrature"] = "mean",
    gate_order: Count = 0,
    gate_penalty: NonNegative = 0.01,
) -> "Network":
    """DSS-GNN. ``order`` is P, ``quadrature`` S, ``penalty`` λ_reg and ``gate_order`` P_g."""
    from nodehone.models.networks.chaos_network import ChaosNetwork
    from nodehone.models.networks.dss import DSSGNN

    module = DSSGNN(features, hidden, outputs, layers, **options_for(DSSGNN, locals()))
    return ChaosNetwork(module, penalty, loss, gate_penalty)


@backbone("dss_hybrid", check=_check, follows_recipe=True)
def dss_hybrid(
    features: int,
    outputs: int,
    *,
    hidden: PositiveCount = 64,
    layers: PositiveCount = 2,
    order: Count = 2,
    quadrature: PositiveCount = 4,
    low_pass: Count = 4,
    high_pass: Count = 4,
    dropout: Rate = 0.5,
    batch_norm: bool = True,
    start: Literal["shifted", "centred"] = "shifted",
    penalty: NonNegative = 0.01,
    warmup: Count = 50,
    loss: Literal["mean", "quadrature"] = "mean",
    gate_order: Count = 0,
    gate_penalty: NonNegative = 0.01,
) -> "Network":
    """A GCN, which alone has batch norm, joined by a DSS residual after ``warmup`` epochs."""
    from nodehone.models.networks.chaos_network import HybridNetwork
    from nodehone.models.networks.dss import DSSGNN, DSSHybrid

    module = DSSHybrid(features, hidden, outputs, layers, **options_for(DSSGNN, locals()))
    return HybridNetwork(module, penalty, warmup, loss=loss, gate_penalty=gate_penalty)
