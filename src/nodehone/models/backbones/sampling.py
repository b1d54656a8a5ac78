"""The sampling baselines: ``mc_dropout``, ``ensemble`` and ``gduq``."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from annotated_types import Ge

import nodehone.models.backbones.stacks  # noqa: F401 (its source is part of these backbones')
from nodehone.core.errors import InputError
from nodehone.core.options import options_for
from nodehone.core.seeds import derive_seed
from nodehone.core.types import Options, PositiveCount, Rate
from nodehone.models.declaration import BACKBONES, backbone

if TYPE_CHECKING:
    from nodehone.models.network import Network
    from nodehone.models.training import Trained, Training

Base = Literal["gcn", "mlp", "sage"]
Several = Annotated[int, Ge(2)]


def _check_drops(options: Options, where: str) -> None:
    if not options["input_dropout"] and not (options["dropout"] and options["layers"] > 1):
        raise InputError(
            f"{where} is mc_dropout, but nothing is dropped, so every pass would be the same; "
            "set `dropout` above 0 with at least 2 `layers`, or set `input_dropout`."
        )


@backbone(
    "mc_dropout",
    settings=lambda recipe, dataset: {"dropout": 0.5},
    check=_check_drops,
    follows_recipe=True,
)
def mc_dropout(
    features: int,
    outputs: int,
    *,
    base: Base = "gcn",
    passes: Several = 20,
    hidden: PositiveCount = 64,
    layers: PositiveCount = 2,
    dropout: Rate = 0.5,
    input_dropout: Rate = 0.0,
    batch_norm: bool = False,
) -> "Network":
    """``base``, read with dropout on. It keeps its dropout under recipes that have none."""
    from nodehone.models.networks.sampling import MonteCarloDropout

    build = BACKBONES.get(base).build
    return MonteCarloDropout(build(features, outputs, **options_for(build, locals())), passes)


def _train_members(training: "Training", train: Callable[["Training"], "Trained"]) -> "Trained":
    """Each member keeps its own best epoch. The first is the lone ``base`` of the same seed."""
    from nodehone.models.networks.sampling import Ensemble

    base = BACKBONES.get(training.options["base"])
    later = (derive_seed("member", training.seed, n) for n in range(1, training.options["members"]))
    members = [train(replace(training, backbone=base, seed=s)) for s in (training.seed, *later)]
    return replace(
        members[0],
        network=Ensemble([member.network for member in members]).eval(),
        details={"members": [member.details for member in members]},
    )


@backbone("ensemble", trainer=_train_members, follows_recipe=True)
def ensemble(
    features: int,
    outputs: int,
    *,
    base: Base = "gcn",
    members: Several = 5,
    hidden: PositiveCount = 64,
    layers: PositiveCount = 2,
    dropout: Rate = 0.5,
    input_dropout: Rate = 0.0,
    batch_norm: bool = False,
) -> "Network":
    """Copies of ``base`` that differ in their seeds alone."""
    from nodehone.models.networks.sampling import Ensemble

    build = BACKBONES.get(base).build
    options = options_for(build, locals())
    return Ensemble([build(features, outputs, **options) for _ in range(members)])


@backbone("gduq", follows_recipe=True)
def gduq(
    features: int,
    outputs: int,
    *,
    anchors: Several = 10,
    hidden: PositiveCount = 64,
    layers: Several = 2,
    dropout: Rate = 0.5,
    batch_norm: bool = False,
) -> "Network":
    """G-ΔUQ with anchors on the node features of a GCN."""
    from nodehone.models.networks.anchored import AnchoredGCN

    widths = [features, *[hidden] * (layers - 1), outputs]
    return AnchoredGCN(widths, anchors, dropout=dropout, batch_norm=batch_norm)
