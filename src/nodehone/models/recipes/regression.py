"""Node regression: a value, and a lower and an upper quantile for CQR."""

from typing import TYPE_CHECKING

from nodehone.core.types import NonNegative, OpenFraction, Positive, PositiveCount
from nodehone.models.declaration import recipe

if TYPE_CHECKING:
    from nodehone.models.training import Trained, Training


@recipe("regression", regression=True, settings=lambda backbone, dataset: {"dropout": 0.1})
def train(
    training: "Training",
    *,
    miscoverage: OpenFraction = 0.1,
    learning_rate: Positive = 0.01,
    weight_decay: NonNegative = 5e-4,
    epochs: PositiveCount = 500,
    patience: PositiveCount = 50,
) -> "Trained":
    """Keeps the epoch of least validation loss.

    ``miscoverage`` places the quantiles. If the task's differs, CQR stays valid but is longer.
    """
    from nodehone.models.regression import train_regressor

    return train_regressor(
        training,
        miscoverage=miscoverage,
        learning_rate=learning_rate,
        weight_decay=weight_decay,
        epochs=epochs,
        patience=patience,
    )
