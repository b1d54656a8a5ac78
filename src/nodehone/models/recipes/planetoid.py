"""The recipe of the Planetoid literature: narrow, row-normalised features, input dropout."""

from typing import TYPE_CHECKING

from nodehone.core.types import NonNegative, Options, Positive, PositiveCount
from nodehone.models.declaration import recipe

if TYPE_CHECKING:
    from nodehone.models.training import Trained, Training


def settings(backbone: str, dataset: str) -> Options:
    return {"input_dropout": 0.5}


@recipe("planetoid", settings=settings)
def train(
    training: "Training",
    *,
    learning_rate: Positive = 0.01,
    weight_decay: NonNegative = 5e-4,
    epochs: PositiveCount = 1000,
    patience: PositiveCount = 100,
    normalize: bool = True,
) -> "Trained":
    """Keeps the epoch of least validation loss."""
    from nodehone.models.training import train_classifier

    return train_classifier(
        training,
        learning_rate=learning_rate,
        weight_decay=weight_decay,
        epochs=epochs,
        patience=patience,
        selection="loss",
        normalize=normalize,
    )
