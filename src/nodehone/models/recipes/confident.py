"""``au_ls`` and ``gcl``: SCAR's rivals among the methods that change the loss."""

from typing import TYPE_CHECKING, Annotated

from annotated_types import Le, MinLen

from nodehone.core.types import NonNegative, Options
from nodehone.models.declaration import recipe
from nodehone.models.recipes.plain import PLANETOID
from nodehone.models.retraining import best_training

if TYPE_CHECKING:
    from nodehone.models.training import Trained, Training

_STRENGTHS = (0.3, 1.0, 3.0, 7.0)  # beyond e², the loss no longer falls as p_y rises


def _au_ls_settings(backbone: str, dataset: str) -> Options:
    """Those of SCAR's scripts, at 20 labels a class."""
    own: dict[tuple[str, str], Options] = {
        ("gcn", "citeseer"): {"smoothing": -0.3},
        ("gcn", "pubmed"): {"early_smoothing": 0.9},
        ("gcn", "cora_full"): {"weight_decay": 5e-4},
        ("gat", "citeseer"): {"smoothing": -0.3},
        ("gat", "pubmed"): {"smoothing": -0.3},
        ("gat", "cora_full"): {"smoothing": -0.3, "weight_decay": 5e-4, "epochs": 2000},
    }
    width = {"hidden": 16} if backbone == "gcn" else {}
    return PLANETOID["settings"]() | width | own.get((backbone, dataset), {})


@recipe(
    "au_ls",
    schedule={"weight_decay": 5e-3, "epochs": 500, "patience": None, "normalize": False},
    settings=_au_ls_settings,
)
def au_ls(
    training: "Training",
    *,
    smoothing: Annotated[float, Le(1)] = -0.5,
    early_smoothing: NonNegative = 0.5,
) -> "Trained":
    """AU-LS: labels are smoothed by ``smoothing`` + ``early_smoothing`` / epoch, soon below 0.

    As in SCAR's code, rows are not scaled, and all epochs run; least validation loss wins.
    """
    from nodehone.models.confidence_losses import adaptive_smoothing_loss
    from nodehone.models.training import train_classifier

    train, labels = training.labels("train")
    return train_classifier(
        training,
        criterion=lambda _, logits, epoch: adaptive_smoothing_loss(
            logits[train], labels, smoothing + early_smoothing / epoch
        ),
    )


@recipe("gcl", **PLANETOID)
def gcl(
    training: "Training", *, strengths: Annotated[list[NonNegative], MinLen(1)] | None = None
) -> "Trained":
    """``planetoid`` with the graph calibration loss of Wang, Yang and Cheng (2022).

    It trains from one start with each γ of ``strengths``, and least validation loss wins.
    """
    from nodehone.models.confidence_losses import graph_calibration_loss
    from nodehone.models.training import train_classifier

    train, labels = training.labels("train")

    def trained_with(strength: float) -> "Trained":
        return train_classifier(
            training,
            criterion=lambda _, logits, __: graph_calibration_loss(logits[train], labels, strength),
        )

    return best_training("strength", strengths or _STRENGTHS, trained_with)
