"""The recipe of Propagate, Then Sharpen: wide, with batch norm, selected by accuracy."""

from typing import TYPE_CHECKING

from nodehone.core.types import NonNegative, Options, Positive, PositiveCount
from nodehone.models.declaration import recipe

if TYPE_CHECKING:
    from nodehone.models.training import Trained, Training


def _settings(backbone: str, dataset: str) -> Options:
    settings = {"hidden": 256, "layers": 3 if backbone == "mlp" else 2, "batch_norm": True}
    if backbone != "mlp" and dataset.startswith("ogbn"):
        width = 128 if dataset.endswith("products") else 256
        settings |= {"hidden": width, "layers": 3, "weight_decay": 0}
    return settings


@recipe("pts", settings=_settings)
def train(
    training: "Training",
    *,
    learning_rate: Positive = 0.01,
    weight_decay: NonNegative = 5e-4,
    epochs: PositiveCount = 500,
    patience: PositiveCount = 100,
) -> "Trained":
    """Unscaled features, no input dropout. Batch norm sees every node, the MLP's too."""
    from nodehone.models.training import train_classifier

    return train_classifier(
        training,
        learning_rate=learning_rate,
        weight_decay=weight_decay,
        epochs=epochs,
        patience=patience,
        selection="accuracy",
        normalize=False,
    )
