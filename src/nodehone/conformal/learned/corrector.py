"""Training CF-GNN's corrector."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from nodehone.conformal.quantile import conformal_rank
from nodehone.core.graph import Graph
from nodehone.core.roles import Labels
from nodehone.core.threads import PROCESS_STATE
from nodehone.core.types import Floats, Options
from nodehone.models.graph_data import GraphData
from nodehone.models.regression import quantile_loss
from nodehone.models.training import run_epochs


@dataclass(frozen=True)
class Loss:
    """The fit to the training labels, and the size of the sets that the validation labels give."""

    train: Labels
    val: Labels
    miscoverage: float
    size_weight: float
    softness: float
    free_size: float

    @property
    def regression(self) -> bool:
        return self.train.values.dtype.kind == "f"

    def fit(self, output: Tensor, given: Tensor) -> Tensor:
        predicted, labels = output[self.train.index], torch.as_tensor(self.train.values)
        if not self.regression:
            return nn.functional.cross_entropy(predicted, labels)
        drift = nn.functional.mse_loss(output[:, 1:], given[:, 1:])
        return quantile_loss(predicted, labels.float(), self.miscoverage) + drift

    def size(self, output: Tensor, *, smooth: bool) -> Tensor:
        """The mean over all nodes, which takes no label of theirs."""
        nodes, labels = self.val.index, torch.as_tensor(self.val.values)
        rank = min(conformal_rank(len(nodes), self.miscoverage), len(nodes))
        if self.regression:
            low, high = output[:, 1], output[:, 2]
            true = torch.maximum(low[nodes] - labels, labels - high[nodes])
            return (high - low + 2 * true.kthvalue(rank).values).relu().mean()
        scores = 1 - output.softmax(dim=1)
        margin = scores[nodes, labels].kthvalue(rank).values - scores
        if not smooth:
            return (margin >= 0).sum(dim=1).float().mean()
        return ((margin / self.softness).sigmoid().sum(dim=1) - self.free_size).relu().mean()


def train_corrector(
    prediction: Floats,
    graph: Graph,
    loss: Loss,
    hidden: int,
    seed: int,
    *,
    epochs: int,
    warm_up: int,
    learning_rate: float,
) -> Options:
    """The weights of the epoch with the smallest sets, in the prediction's own units."""
    centre, scale = 0.0, 1.0
    if loss.regression:
        centre, scale = loss.train.values.mean(), loss.train.values.std() or 1.0
        train, val = (Labels(r.index, (r.values - centre) / scale) for r in (loss.train, loss.val))
        loss = replace(loss, train=train, val=val)
    given = torch.as_tensor((prediction - centre) / scale).float()
    data = GraphData(given, graph, torch.device("cpu"))
    # Propagating before the standardisation keeps the first layer affine in the prediction.
    gathered = torch.as_tensor((graph.symmetric() @ prediction - centre) / scale).float()
    with PROCESS_STATE, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        first, second = nn.Linear(given.shape[1], hidden), nn.Linear(hidden, given.shape[1])
    layers = nn.ModuleList([first, second])

    def corrected() -> Tensor:
        output = data.propagate(first(gathered).relu() @ second.weight.T) + second.bias
        return given + output if loss.regression else output

    def objective(epoch: int) -> Tensor:
        output = corrected()
        size = loss.size(output, smooth=True) if epoch > warm_up else 0.0
        return loss.fit(output, given) + loss.size_weight * size

    optimizer = torch.optim.Adam(layers.parameters(), learning_rate, weight_decay=5e-4, fused=True)
    with torch.enable_grad():
        run_epochs(
            layers,
            optimizer,
            objective,
            lambda: float(loss.size(corrected(), smooth=False)),
            epochs=epochs,
            patience=None,
        )
    inner, outer = (
        torch.vstack([layer.weight.T, layer.bias]).detach().double().numpy()
        for layer in (first, second)
    )
    inner[:-1] /= scale
    inner[-1] -= centre * np.sum(inner[:-1], axis=0)
    return {"first": inner, "second": scale * outer}
