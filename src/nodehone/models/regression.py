"""Training a network to predict a value and two quantiles around it."""

import torch
from torch import Tensor, nn

from nodehone.models.training import Trained, Training, run_epochs

OUTPUTS = 3


def quantile_loss(outputs: Tensor, labels: Tensor, miscoverage: float) -> Tensor:
    """The first column's squared error, plus the others' pinball losses at α/2 and 1 − α/2."""
    levels = outputs.new_tensor([miscoverage / 2, 1 - miscoverage / 2])
    errors = labels[:, None] - outputs[:, 1:]
    pinball = torch.maximum(levels * errors, (levels - 1) * errors).sum(dim=1).mean()
    return nn.functional.mse_loss(outputs[:, 0], labels) + pinball


def train_regressor(training: Training, *, miscoverage: float) -> Trained:
    """Adam on standardised labels; the last layer is then scaled back to their own units.

    A network that does not name its last layer is trained on the labels as they are.
    """
    schedule = training.schedule
    network, data = training.build(OUTPUTS), training.data(normalize=schedule.normalize)
    last_layer = list(network.last_layer_parameters())
    biases = [parameter for parameter in last_layer if parameter.ndim == 1]
    known = training.labels("train")[1]
    centre, scale = (float(known.mean()), float(known.std(correction=0)) or 1) if biases else (0, 1)

    def loss_on(part: str) -> Tensor:
        nodes, labels = parts[part]
        return quantile_loss(network(data)[nodes], (labels - centre) / scale, miscoverage)

    parts = {part: training.labels(part) for part in ("train", "val")}
    details = run_epochs(
        network,
        training.optimizer(network.parameters()),
        lambda _: loss_on("train"),
        lambda: float(loss_on("val")),
        epochs=schedule.epochs,
        patience=schedule.patience,
    )
    with torch.no_grad():
        for parameter in last_layer:
            parameter.mul_(scale)
        for bias in biases[:1]:
            bias.add_(centre)
    return Trained(network, OUTPUTS, schedule.normalize, details)
