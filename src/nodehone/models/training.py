"""What a recipe is handed, what it returns, and the loop that recipes share."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from nodehone.core.dataset import Dataset
from nodehone.core.deadline import check_deadline
from nodehone.core.errors import InputError
from nodehone.core.options import options_for
from nodehone.core.roles import Labels, Split
from nodehone.core.types import Array, Options
from nodehone.models.declaration import Backbone, Schedule
from nodehone.models.graph_data import GraphData
from nodehone.models.layered import Layered, outputs_at, reach_of
from nodehone.models.network import Network, PyGNetwork
from nodehone.models.networks.stack import Stack

Selection = Literal["accuracy", "roc_auc", "loss"]
# A loss, given the network, the logits of all nodes and the epoch.
Criterion = Callable[[Network, Tensor, int], Tensor]


@dataclass(frozen=True)
class Trained:
    """A frozen network. ``details`` go to the ``runs`` view: epochs, choices, retrainings."""

    network: Network
    outputs: int
    normalize: bool
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Training:
    """One training problem. Labels outside the training and validation parts are blanked.

    Where the split has ``visible`` nodes, ``dataset`` and ``split`` are already cut down to them.
    ``exposure`` is the whole data set under a draw of its own, for recipes that declare it, and
    ``whole_split`` numbers its nodes.
    """

    dataset: Dataset
    split: Split
    whole_split: Split
    classes: int
    backbone: Backbone
    options: Options
    seed: int
    device: torch.device
    exposure: Dataset | None = None

    @property
    def schedule(self) -> Schedule:
        return Schedule(**options_for(Schedule, self.options))

    def optimizer(self, parameters: Any, *, fused: bool | None = None) -> torch.optim.Optimizer:
        rate, decay = self.schedule.learning_rate, self.schedule.weight_decay
        if self.schedule.optimizer == "rmsprop":
            return torch.optim.RMSprop(parameters, rate, weight_decay=decay)
        return torch.optim.Adam(parameters, rate, weight_decay=decay, fused=fused)

    def build(self, outputs: int | None = None, seed: int | None = None) -> Network:
        """A fresh network. It seeds torch, so that retraining repeats exactly."""
        torch.manual_seed(self.seed if seed is None else seed)
        features = self.dataset.features.shape[1]
        network = build_network(self.backbone, self.options, features, outputs or self.classes)
        if sparse.issparse(self.dataset.features):
            _store_by_input(network, features)
        return network.to(self.device)

    def data(self, *, normalize: bool) -> GraphData:
        return GraphData.of(self.dataset, self.device, normalize=normalize)

    def labels(self, part: str) -> tuple[Tensor, Tensor]:
        """The node ids and labels of ``train``, ``val`` or another part whose name ends so."""
        labels: Labels = self.dataset.labels_of(self.split.part(part))
        index, values = (
            torch.as_tensor(a, device=self.device) for a in (labels.index, labels.values)
        )
        return index, values.float() if self.dataset.target.is_values else values


def build_network(backbone: Backbone, options: Options, features: int, outputs: int) -> Network:
    module = backbone.build(features, outputs, **options_for(backbone.build, options))
    return module if isinstance(module, Network) else PyGNetwork(module, outputs)


def _store_by_input(network: Network, features: int) -> None:
    """Lay the first weights out as a sparse product reads them, saving three copies an epoch."""
    for layer in network.modules():
        if isinstance(layer, nn.Linear) and layer.in_features == features:
            layer.weight.data = layer.weight.data.T.contiguous().T


def _open_parts(split: Split) -> dict[str, Array]:
    further = {name: nodes for name, nodes in split.extra.items() if name.endswith("val")}
    return {"train": split.train, "val": split.val, **further}


def blinded(dataset: Dataset, split: Split) -> Dataset:
    """``dataset`` with no labels but those of the training and validation parts."""
    known = np.concatenate(list(_open_parts(split).values()))
    labels = np.full_like(dataset.labels, dataset.target.unlabelled)
    labels[known] = dataset.labels[known]
    return replace(dataset, labels=labels, supplied={})


def visible_part(dataset: Dataset, split: Split) -> tuple[Dataset, Split]:
    """What training sees: everything, or the subgraph of the split's ``visible`` nodes."""
    if "visible" not in split.extra:
        return dataset, split
    visible = np.sort(split.extra["visible"])
    parts = {name: np.searchsorted(visible, nodes) for name, nodes in _open_parts(split).items()}
    train, val = parts.pop("train"), parts.pop("val")
    return dataset.subset(visible), Split(train, val, np.empty(0, dtype=np.int64), parts)


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Decay drives idle weights into the denormal range, where a CPU is many times slower."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@_without_denormals()
def run_epochs(
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    loss: Callable[[int], Tensor | Iterator[Tensor]],
    validation_error: Callable[[], float],
    *,
    epochs: int,
    patience: int | None,
) -> dict[str, Any]:
    """Train, then restore the earliest epoch of least error.

    Given the epoch, ``loss`` returns one loss, or yields one for each batch.
    """
    best_error, best_epoch, best_state = math.inf, 0, {}
    for epoch in range(1, epochs + 1):
        check_deadline()
        network.train()
        losses = loss(epoch)
        for each in [losses] if isinstance(losses, Tensor) else losses:
            optimizer.zero_grad()
            each.backward()
            optimizer.step()
        network.eval()
        with torch.no_grad():
            error = validation_error()
        if error < best_error:
            best_error, best_epoch = error, epoch
            best_state = {name: value.clone() for name, value in network.state_dict().items()}
        elif patience is not None and epoch - best_epoch >= patience:
            break
    if not best_epoch:
        raise InputError(
            "Training diverged: no epoch had a finite validation error. Lower `learning_rate`, "
            "or scale the features."
        )
    network.load_state_dict(best_state)
    return {"epochs": epoch, "best_epoch": best_epoch, "validation_error": best_error}


def classification_error(logits: Tensor, labels: Tensor, selection: Selection) -> float:
    """The error rate, 1 − ROC AUC or the cross-entropy. It is NaN if the logits are."""
    loss = float(nn.functional.cross_entropy(logits, labels))
    if selection == "loss" or math.isnan(loss):
        return loss
    if selection == "roc_auc" and labels.min() < labels.max():
        from sklearn.metrics import roc_auc_score

        return 1 - float(roc_auc_score(labels.cpu(), (logits[:, 1] - logits[:, 0]).cpu()))
    return float((logits.argmax(dim=1) != labels).float().mean())


def _parameter_groups(network: Network, last_layer: Options) -> list[Options]:
    """The optimiser's groups: one for each set of settings that differ from the recipe's."""
    decays = network.weight_decays() if isinstance(network, Layered) else {}
    settings = {parameter: {"weight_decay": decay} for parameter, decay in decays.items()}
    settings |= network.optimizer_settings()
    settings |= dict.fromkeys(network.last_layer_parameters(), last_layer)
    groups: dict[str, Options] = {}
    for parameter in network.parameters():
        own = settings.get(parameter, {})
        groups.setdefault(repr(own), {**own, "params": []})["params"].append(parameter)
    return list(groups.values())


def batch_losses(
    training: Training,
    network: Network,
    data: GraphData,
    loss: Callable[[Tensor, Tensor], Tensor],
) -> Callable[[int], Iterator[Tensor]] | None:
    """If the network has a ``batch_size``: each batch's ``loss(outputs, labels)``, by epoch."""
    if not (isinstance(network, Stack) and (batching := network.batching)):
        return None
    nodes, (_, labels) = training.split.train, training.labels("train")

    def losses(epoch: int) -> Iterator[Tensor]:
        rng = np.random.default_rng([training.seed, epoch])
        for places, outputs in batching.outputs(network, network.hops, data, nodes, rng):
            yield loss(outputs, labels[places])

    return losses


def validation_outputs(
    training: Training, network: Network, data: GraphData
) -> Callable[[], Tensor]:
    """The outputs at the validation nodes. Batches have the same neighbours in every epoch."""
    nodes = training.split.val
    if not (isinstance(network, Stack) and (batching := network.batching)):
        return outputs_at(nodes, network.eval(), data)

    def outputs() -> Tensor:
        rng = np.random.default_rng(training.seed)
        places, rows = zip(*batching.outputs(network, network.hops, data, nodes, rng), strict=True)
        return torch.cat(rows)[np.concatenate(places).argsort()]

    return outputs


def _training_loss(
    training: Training, network: Network, data: GraphData, criterion: Criterion | None
) -> Callable[[int], Tensor | Iterator[Tensor]]:
    """The loss as a function of the epoch."""
    if in_batches := batch_losses(training, network, data, nn.functional.cross_entropy):
        return in_batches
    train, labels = training.labels("train")
    if criterion is None and reach_of(network.train()) is not None:
        train_logits = outputs_at(training.split.train, network, data)
        return lambda _: nn.functional.cross_entropy(train_logits(), labels)

    def loss(epoch: int) -> Tensor:
        logits, penalty = network.training_pass(data, train, epoch)
        if criterion is not None:
            return criterion(network, logits, epoch) + penalty
        return nn.functional.cross_entropy(logits[train], labels) + penalty

    return loss


def train_classifier(
    training: Training,
    *,
    selection: Selection = "loss",
    last_layer: Options | None = None,
    criterion: Criterion | None = None,
) -> Trained:
    """Descend the training nodes' cross-entropy, or ``criterion``.

    ``last_layer`` holds the optimiser's settings for that layer, where they differ.
    """
    network, schedule = training.build(), training.schedule
    data = training.data(normalize=schedule.normalize)
    loss = _training_loss(training, network, data, criterion)
    _, val_labels = training.labels("val")
    val_logits = validation_outputs(training, network, data)
    groups = _parameter_groups(network, last_layer or {})
    details = run_epochs(
        network,
        training.optimizer(groups, fused=True),
        loss,
        lambda: classification_error(val_logits(), val_labels, selection),
        epochs=schedule.epochs,
        patience=schedule.patience,
    )
    return Trained(network, training.classes, schedule.normalize, details | network.details())
