"""``appnp``, ``gcnii`` and ``fagcn``, with their papers' settings."""

from typing import TYPE_CHECKING

from nodehone.core.types import Fraction, NonNegative, Options, PositiveCount, Rate
from nodehone.models.declaration import backbone

if TYPE_CHECKING:
    from nodehone.models.network import Network


@backbone("appnp", follows_recipe=True)
def appnp(
    features: int,
    outputs: int,
    *,
    hidden: PositiveCount = 64,
    steps: PositiveCount = 10,
    restart: Fraction = 0.1,
    dropout: Rate = 0.5,
    input_dropout: Rate = 0.0,
) -> "Network":
    """Trained through its propagation, unlike the refiner of the same name."""
    from nodehone.models.networks.residual import APPNP

    widths = (features, hidden, outputs)
    return APPNP(widths, steps, restart, dropout=dropout, input_dropout=input_dropout)


def _gcnii_settings(recipe: str, dataset: str) -> Options:
    if recipe == "pts":
        return {}
    own: Options = {
        "citeseer": {"layers": 32, "hidden": 256, "strength": 0.6, "dropout": 0.7},
        "pubmed": {"layers": 16, "hidden": 256, "strength": 0.4, "dropout": 0.5},
    }.get(dataset, {"dropout": 0.6})
    decay = {"convolution_weight_decay": 5e-4} if dataset == "pubmed" else {}
    return {"epochs": 1500, "input_dropout": own["dropout"], **own, **decay}


@backbone("gcnii", settings=_gcnii_settings, follows_recipe=True)
def gcnii(
    features: int,
    outputs: int,
    *,
    hidden: PositiveCount = 64,
    layers: PositiveCount = 64,
    restart: Fraction = 0.1,
    strength: NonNegative = 0.5,
    dropout: Rate = 0.6,
    input_dropout: Rate = 0.0,
    convolution_weight_decay: NonNegative = 0.01,
) -> "Network":
    """The defaults are the paper's for Cora. ``restart`` is its α, and ``strength`` its λ."""
    from nodehone.models.networks.residual import GCNII

    return GCNII(
        (features, hidden, outputs),
        layers,
        restart,
        strength,
        convolution_weight_decay,
        dropout=dropout,
        input_dropout=input_dropout,
    )


def _fagcn_settings(recipe: str, dataset: str) -> Options:
    """The defaults of the authors' code overfit the citation graphs, which get GammaGL's."""
    if recipe == "pts":
        return {}
    narrow = {"hidden": 16, "dropout": 0.4, "input_dropout": 0.4, "weight_decay": 5e-4}
    own: dict[str, Options] = {
        "cora": narrow | {"layers": 5},
        "citeseer": narrow | {"layers": 4, "residual": 0.4},
        "pubmed": narrow | {"layers": 6, "residual": 0.1, "weight_decay": 1e-3},
    }
    return {"epochs": 500, **own.get(dataset, {"weight_decay": 5e-5})}


@backbone("fagcn", settings=_fagcn_settings, follows_recipe=True)
def fagcn(
    features: int,
    outputs: int,
    *,
    hidden: PositiveCount = 32,
    layers: PositiveCount = 2,
    residual: NonNegative = 0.3,
    dropout: Rate = 0.5,
    input_dropout: Rate = 0.0,
) -> "Network":
    """``residual`` is the paper's ε. ``dropout`` also acts on the edges' coefficients."""
    from nodehone.models.networks.residual import FAGCN

    widths = (features, hidden, outputs)
    return FAGCN(widths, layers, residual, dropout=dropout, input_dropout=input_dropout)
