"""The recipes of GNNSafe and GNNSafe++ (Wu, Chen, Yang and Yan, 2023)."""

from typing import TYPE_CHECKING, Literal

from nodehone.core.types import Count, Fraction, NonNegative, Options
from nodehone.models.declaration import recipe
from nodehone.models.recipes.plain import by_loss

if TYPE_CHECKING:
    from nodehone.models.training import Trained, Training

_MARGINS: dict[str, Options] = {
    "twitch": {"exposure_weight": 0.1},
    "ogbn_arxiv": {"margin_in": -9.0, "margin_out": -2.0},
}


def _settings(backbone: str, dataset: str) -> Options:
    chaos = {"order": 1, "low_pass": 3, "high_pass": 2, "penalty": 0.0, "warmup": 50}
    return {"dropout": 0.0, "batch_norm": True, **chaos, **_MARGINS.get(dataset, {})}


# Batch norm, no dropout and no early stop.
_GNNSAFE: Options = {
    "schedule": {"weight_decay": 0.01, "epochs": 200, "patience": None},
    "settings": _settings,
}
recipe("gnnsafe", **_GNNSAFE)(by_loss)


@recipe("gnnsafe_pp", **_GNNSAFE, exposed=True)
def gnnsafe_pp(
    training: "Training",
    *,
    margin_in: float = -5.0,
    margin_out: float = -1.0,
    exposure_weight: NonNegative = 0.01,
    steps: Count = 2,
    self_weight: Fraction = 0.5,
    isolated: Literal["keep", "shrink"] = "keep",
) -> "Trained":
    """``gnnsafe`` plus λ·[mean max(0, E − m_in)² + mean max(0, m_out − E)²].

    The first mean is over training nodes and the second over exposure nodes. E is the score
    ``gnnsafe`` with the last three options, and λ is ``exposure_weight``.
    """
    from nodehone.models.exposure import ExposureLoss, Margins
    from nodehone.models.training import train_classifier

    margins = Margins(
        margin_in, margin_out, exposure_weight, steps, self_weight, isolated == "keep"
    )
    return train_classifier(
        training, criterion=ExposureLoss(training, margins, normalize=training.schedule.normalize)
    )
