"""The recipes that descend plain cross-entropy, and differ only in their settings."""

from typing import TYPE_CHECKING, Any

from nodehone.core.types import Options
from nodehone.models.declaration import recipe

if TYPE_CHECKING:
    from nodehone.models.training import Trained, Training

# The Planetoid literature: narrow, with row-normalised features and input dropout.
PLANETOID: dict[str, Any] = {"schedule": {}, "settings": lambda *_: {"input_dropout": 0.5}}


@recipe("planetoid", batches=True, **PLANETOID)
@recipe("dss", schedule={"patience": 200}, batches=True)  # its study has no input dropout
def by_loss(training: "Training") -> "Trained":
    """Keeps the epoch of least validation loss."""
    from nodehone.models.training import train_classifier

    return train_classifier(training)


def _pts_settings(backbone: str, dataset: str) -> Options:
    settings = {"hidden": 256, "layers": 3 if backbone == "mlp" else 2, "batch_norm": True}
    if backbone != "mlp" and dataset.startswith("ogbn"):
        width = 128 if dataset.endswith("products") else 256
        settings |= {"hidden": width, "layers": 3, "weight_decay": 0}
    return settings


@recipe("pts", schedule={"epochs": 500, "normalize": False}, settings=_pts_settings, batches=True)
def by_accuracy(training: "Training") -> "Trained":
    """Propagate, Then Sharpen: wide, with batch norm, which sees every node, the MLP's too."""
    from nodehone.models.training import train_classifier

    return train_classifier(training, selection="accuracy")
