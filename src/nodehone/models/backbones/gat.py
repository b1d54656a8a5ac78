"""``gat``."""

from typing import TYPE_CHECKING

from nodehone.core.errors import InputError
from nodehone.core.types import Options, PositiveCount, Rate
from nodehone.models.declaration import backbone

if TYPE_CHECKING:
    from nodehone.models.network import Network


def _settings(recipe: str, dataset: str) -> Options:
    return {"input_dropout": 0.6, "learning_rate": 0.005} if recipe != "pts" else {}


@backbone("gat", settings=_settings, follows_recipe=True)
def build(
    features: int,
    outputs: int,
    *,
    hidden: PositiveCount = 64,
    heads: PositiveCount = 8,
    layers: PositiveCount = 2,
    dropout: Rate = 0.6,
    input_dropout: Rate = 0.0,
) -> "Network":
    """``hidden`` is the width of all heads together. ``dropout`` also acts on the attention."""
    from nodehone.models.networks.attention import GAT

    if hidden % heads:
        raise InputError(
            f"gat has hidden: {hidden}, which its {heads} heads cannot share equally; "
            f"choose a multiple of {heads}."
        )
    widths = [features, *[hidden] * (layers - 1), outputs]
    return GAT(widths, heads=heads, dropout=dropout, input_dropout=input_dropout)
