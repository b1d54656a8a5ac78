"""The recipe of the DSS-GNN paper's calibration study."""

from typing import TYPE_CHECKING, Literal

from nodehone.core.types import NonNegative, Positive, PositiveCount
from nodehone.models.declaration import recipe

if TYPE_CHECKING:
    from nodehone.models.training import Trained, Training


@recipe("dss")
def train(
    training: "Training",
    *,
    learning_rate: Positive = 0.01,
    weight_decay: NonNegative = 5e-4,
    epochs: PositiveCount = 1000,
    patience: PositiveCount = 200,
    normalize: bool = True,
    optimizer: Literal["adam", "rmsprop"] = "adam",
) -> "Trained":
    """As ``planetoid``, with more patience and no input dropout."""
    from nodehone.models.training import train_classifier

    return train_classifier(
        training,
        learning_rate=learning_rate,
        weight_decay=weight_decay,
        epochs=epochs,
        patience=patience,
        selection="loss",
        normalize=normalize,
        optimizer=optimizer,
    )
