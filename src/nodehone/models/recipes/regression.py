"""Node regression: a value, and a lower and an upper quantile for CQR."""

from typing import TYPE_CHECKING

from nodehone.core.types import OpenFraction
from nodehone.models.declaration import recipe

if TYPE_CHECKING:
    from nodehone.models.training import Trained, Training


@recipe(
    "regression",
    regression=True,
    batches=True,
    schedule={"epochs": 500, "patience": 50, "normalize": False},
    settings=lambda backbone, dataset: {"dropout": 0.1},
)
def train(training: "Training", *, miscoverage: OpenFraction = 0.1) -> "Trained":
    """Keeps the epoch of least validation loss.

    ``miscoverage`` places the quantiles. If the task's differs, CQR stays valid but is longer.
    """
    from nodehone.models.regression import train_regressor

    return train_regressor(training, miscoverage=miscoverage)
