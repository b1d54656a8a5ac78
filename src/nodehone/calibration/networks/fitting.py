"""Training a neural calibrator, and restoring it from the one array that is stored."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from nodehone.core.errors import ArtifactError
from nodehone.core.roles import Labels
from nodehone.core.threads import PROCESS_STATE
from nodehone.core.types import Floats, Ints, Options
from nodehone.models.training import run_epochs

LEAST_SCALE = 1e-3  # a temperature or a multiplier of 0 would lose the predicted class


class Calibrator(nn.Module):
    """Built on a graph and its logits, which are not among its parameters."""

    def at(self, nodes: Ints) -> Callable[[], Tensor]:
        """A function that gives the calibrated logits of ``nodes``, and computes no others."""
        raise NotImplementedError

    def penalty(self, logits: Tensor, labels: Tensor) -> Tensor | float:
        """What is added to the NLL of the ``logits`` that were last computed."""
        return 0.0


@dataclass(frozen=True)
class Schedule:
    """Adam's settings, and when to stop."""

    learning_rate: float
    weight_decay: float
    epochs: int
    patience: int


@contextmanager
def _own_torch_state(seed: int) -> Iterator[None]:
    """One thread and a seed of our own, so that results repeat; the caller's come back after."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.enable_grad():
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def _nll(logits: Tensor, labels: Tensor, weights: Floats | None) -> Tensor:
    if weights is None:
        return nn.functional.cross_entropy(logits, labels)
    losses = nn.functional.cross_entropy(logits, labels, reduction="none")
    return losses @ as_tensor(weights / weights.sum()).to(losses)


def fit_calibrator(
    build: Callable[[], Calibrator], fitting: Labels, stopping: Labels, plan: Schedule, seed: int
) -> Options:
    """``weights`` from the epoch of least NLL on ``stopping``, and how the training went."""
    with PROCESS_STATE, _own_torch_state(seed):
        network = build()
        device = next(network.parameters()).device
        labels, stop_labels = (torch.tensor(n.values, device=device) for n in (fitting, stopping))
        fit_logits, stop_logits = network.at(fitting.index), network.at(stopping.index)

        def loss(_: int) -> Tensor:
            logits = fit_logits()
            return _nll(logits, labels, fitting.weight) + network.penalty(logits, labels)

        optimizer = torch.optim.Adam(
            network.parameters(), plan.learning_rate, weight_decay=plan.weight_decay, fused=True
        )
        details = run_epochs(
            network,
            optimizer,
            loss,
            lambda: _nll(stop_logits(), stop_labels, stopping.weight).item(),
            epochs=plan.epochs,
            patience=plan.patience,
        )
    return {
        "weights": nn.utils.parameters_to_vector(network.parameters()).detach().cpu().numpy(),
        "epochs_run": details["epochs"],
        "best_epoch": details["best_epoch"],
        "stopping_nll": details["validation_error"],
    }


def apply_calibrator(
    build: Callable[[], Calibrator], weights: Floats, read: Callable[..., Tensor]
) -> Floats:
    """``read(network)`` in float64, for the network with these ``weights``."""
    with PROCESS_STATE, _own_torch_state(0), torch.no_grad():
        network = build().eval()
        device = next(network.parameters()).device
        if len(weights) != sum(parameter.numel() for parameter in network.parameters()):
            raise ArtifactError("The stored weights are damaged, or read other inputs; fit again.")
        vector = torch.tensor(weights, dtype=torch.float32, device=device)
        nn.utils.vector_to_parameters(vector, network.parameters())
        return read(network).cpu().double().numpy()


def as_tensor(array: Floats) -> Tensor:
    """A float32 copy."""
    return torch.tensor(array, dtype=torch.float32)
