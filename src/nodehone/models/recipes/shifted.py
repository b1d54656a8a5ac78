"""Recipes for shifted splits: plain training, three that compare environments, and TAR."""

from typing import TYPE_CHECKING, Literal

from nodehone.core.types import Count, NonNegative, Options, Positive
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
    # The authors scale the rows for standalone DSS-GNN alone, and their example has two layers.
    return _SETTINGS | ({"layers": 2, "normalize": True} if backbone == "dss" else {})


_SCHEDULE = {"learning_rate": 0.001, "epochs": 500, "patience": 200, "normalize": False}
# The DSS-GNN authors keep the epoch of least validation loss, and GOOD that of the best accuracy.
Selection = Literal["loss", "accuracy"]


@recipe("erm", schedule=_SCHEDULE, settings=_settings, batches=True)
def erm(training: "Training", *, selection: Selection = "loss") -> "Trained":
    from nodehone.models.training import train_classifier

    return train_classifier(training, selection=selection)


@recipe("tar", schedule=_SCHEDULE, settings=_settings)
def tar(
    training: "Training",
    *,
    flow_steps: Count = 3,
    flow_rate: Positive = 0.5,
    entropy_weight: NonNegative = 0.1,
    selection: Selection = "loss",
) -> "Trained":
    """``erm`` with the node weights of :mod:`nodehone.models.reweighting`."""
    from nodehone.models.reweighting import Flow, ReweightedLoss
    from nodehone.models.training import train_classifier

    loss = ReweightedLoss(training, Flow(flow_steps, flow_rate, entropy_weight))
    return train_classifier(training, selection=selection, criterion=loss)


def _declare(name: str) -> None:
    @recipe(name, schedule=_SCHEDULE, settings=_settings)
    def train(
        training: "Training",
        *,
        strength: NonNegative = _STRENGTHS[name],
        selection: Selection = "loss",
    ) -> "Trained":
        """``erm`` with a loss of :mod:`nodehone.models.environments`."""
        from nodehone.models.environments import InvariantRisk, RiskVariance, WorstGroup
        from nodehone.models.training import train_classifier

        loss = {"irm": InvariantRisk, "vrex": RiskVariance, "groupdro": WorstGroup}[name]
        return train_classifier(training, selection=selection, criterion=loss(training, strength))


for _name in _STRENGTHS:
    _declare(_name)
