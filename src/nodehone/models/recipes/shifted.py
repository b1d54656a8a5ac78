"""Recipes for shifted splits: plain training, and three that compare environments."""

from typing import TYPE_CHECKING

from nodehone.core.types import NonNegative, Options, Positive, PositiveCount
from nodehone.models.declaration import recipe

if TYPE_CHECKING:
    from nodehone.models.training import Trained, Training

_SETTINGS = {
    "layers": 3,
    "batch_norm": True,
    "order": 1,
    "low_pass": 3,
    "high_pass": 2,
    "warmup": 25,
}
_STRENGTHS = {"irm": 1.0, "vrex": 10.0, "groupdro": 0.01}


def _settings(backbone: str, dataset: str) -> Options:
    return dict(_SETTINGS)


@recipe("erm", settings=_settings)
def erm(
    training: "Training",
    *,
    learning_rate: Positive = 0.001,
    weight_decay: NonNegative = 5e-4,
    epochs: PositiveCount = 500,
    patience: PositiveCount = 200,
) -> "Trained":
    """Three layers with batch norm, on unscaled features; keeps the least validation loss."""
    from nodehone.models.training import train_classifier

    return train_classifier(
        training,
        learning_rate=learning_rate,
        weight_decay=weight_decay,
        epochs=epochs,
        patience=patience,
        selection="loss",
        normalize=False,
    )


def _declare(name: str) -> None:
    @recipe(name, settings=_settings)
    def train(
        training: "Training",
        *,
        learning_rate: Positive = 0.001,
        weight_decay: NonNegative = 5e-4,
        epochs: PositiveCount = 500,
        patience: PositiveCount = 200,
        strength: NonNegative = _STRENGTHS[name],
    ) -> "Trained":
        """``erm`` with a loss of :mod:`nodehone.models.environments`."""
        from nodehone.models.environments import InvariantRisk, RiskVariance, WorstGroup
        from nodehone.models.training import train_classifier

        loss = {"irm": InvariantRisk, "vrex": RiskVariance, "groupdro": WorstGroup}[name]
        return train_classifier(
            training,
            learning_rate=learning_rate,
            weight_decay=weight_decay,
            epochs=epochs,
            patience=patience,
            selection="loss",
            normalize=False,
            criterion=loss(training, strength),
        )


for _name in _STRENGTHS:
    _declare(_name)
