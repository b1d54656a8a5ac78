"""Training a network to predict a value and two quantiles around it."""

import torch
from torch import Tensor, nn

from nodehone.models.network import PyGNetwork
from nodehone.models.training import Trained, Training, batch_losses, run_epochs, validation_outputs

OUTPUTS = 3


def quantile_loss(outputs: Tensor, labels: Tensor, miscoverage: float) -> Tensor:
    """The first column's squared error, plus the others' pinball losses at α/2 and 1 − α/2."""
    levels = outputs.new_tensor([miscoverage / 2, 1 - miscoverage / 2])
    errors = labels[:, None] - outputs[:, 1:]
    pinball = torch.maximum(levels * errors, (levels - 1) * errors).sum(dim=1).mean()
    return nn.functional.mse_loss(outputs[:, 0], labels) + pinball


def train_regressor(training: Training, *, miscoverage: float) -> Trained:
    """Adam on standardised labels; the last layer is then scaled back to their own units.

    A plug-in may do anything after its last layer, so it is trained on the labels as they are.
    """
    schedule = training.schedule
    network, data = training.build(OUTPUTS), training.data(normalize=schedule.normalize)
    last_layer = [] if isinstance(network, PyGNetwork) else list(network.last_layer_parameters())
    biases = [parameter for parameter in last_layer if parameter.ndim == 1]
    (train, known), (_, held_out) = training.labels("train"), training.labels("val")
    centre, scale = (float(known.mean()), float(known.std(correction=0)) or 1) if biases else (0, 1)

    def loss(outputs: Tensor, labels: Tensor) -> Tensor:
        return quantile_loss(outputs, (labels - centre) / scale, miscoverage)

    val_outputs = validation_outputs(training, network, data)
    details = run_epochs(
        network,
        training.optimizer(network.parameters()),
        batch_losses(training, network, data, loss)
        or (lambda _: loss(network(data)[train], known)),
        lambda: float(loss(val_outputs(), held_out)),
        epochs=schedule.epochs,
        patience=schedule.patience,
    )
    with torch.no_grad():
        for parameter in last_layer:
            parameter.mul_(scale)
        for bias in biases[:1]:
            bias.add_(centre)
    return Trained(network, OUTPUTS, schedule.normalize, details)
