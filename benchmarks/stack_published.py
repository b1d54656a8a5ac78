"""``stack`` without a model, against the best published GNNs, on their graphs and splits.

    python benchmarks/stack_published.py [GRAPH ...]

The GNNs use validation labels only to stop, so ``stack`` is scored twice: with all labels, and
with the training labels alone. Times are CPU seconds on one thread. That of ``stack`` is one call
of ``refine`` with all labels. That of a GNN is the quickest of three training steps of stock PyG
layers on dense features, times its epochs; the evaluation after each epoch is not counted.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import sys
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import torch
from stack import load
from timing import timed, use_threads
from torch import nn
from torch_geometric.nn import GATConv, GCNConv, SAGEConv

import nodehone
from nodehone.core.dataset import Dataset, dense
from nodehone.core.roles import Split
from nodehone.core.types import Ints
from nodehone.metrics import accuracy, roc_auc


class Network(NamedTuple):
    conv: type[nn.Module]
    layers: int
    width: int
    norm: type[nn.Module]
    residual: bool
    epochs: int


class Published(NamedTuple):
    score: float
    splits: int
    network: Network | None


# Luo, Shi and Wu (2024). Tolokers' score is Polynormer's, which is no stock layer and is not timed.
# The splits are those behind each score: for Minesweeper, the first three of its ten.
PUBLISHED = {
    "photo_fixed": Published(96.78, 1, Network(SAGEConv, 6, 64, nn.LayerNorm, True, 1000)),
    "computers_fixed": Published(94.09, 1, Network(GATConv, 2, 64, nn.LayerNorm, False, 1000)),
    "coauthor_cs_fixed": Published(96.38, 1, Network(SAGEConv, 2, 512, nn.LayerNorm, True, 1500)),
    "coauthor_physics_fixed": Published(
        97.46, 1, Network(GCNConv, 2, 64, nn.LayerNorm, True, 1500)
    ),
    "chameleon_filtered": Published(46.29, 10, Network(GCNConv, 5, 512, nn.Identity, False, 200)),
    "squirrel_filtered": Published(45.01, 10, Network(GCNConv, 4, 256, nn.BatchNorm1d, True, 500)),
    "minesweeper": Published(97.86, 3, Network(GCNConv, 12, 64, nn.BatchNorm1d, True, 2000)),
    "tolokers": Published(85.91, 10, None),
}


class Stock(nn.Module):
    def __init__(self, network: Network, features: int, classes: int, dropout: float = 0.5) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        widths, width = [features, *[network.width] * (network.layers - 1)], network.width
        self.convs = nn.ModuleList(network.conv(each, width) for each in widths)
        self.skips = nn.ModuleList(nn.Linear(each, width) for each in widths if network.residual)
        self.norms = nn.ModuleList(network.norm(width) for _ in widths)
        self.last = nn.Linear(width, classes)

    def forward(self, x: torch.Tensor, edge_index: torch.Tensor) -> torch.Tensor:
        for layer, (conv, norm) in enumerate(zip(self.convs, self.norms, strict=True)):
            x = conv(x, edge_index) + (self.skips[layer](x) if self.skips else 0)
            x = self.dropout(norm(x).relu())
        return self.last(x)


def gnn_seconds(network: Network, data: Dataset, train: Ints) -> float:
    x, edges, y = map(torch.as_tensor, (dense(data.features), data.graph.edge_index, data.labels))
    model = Stock(network, x.shape[1], data.num_classes)
    optimizer = torch.optim.Adam(model.parameters())

    def step() -> None:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x, edges)[train], y[train]).backward()
        optimizer.step()

    return min(timed(step)[0] for _ in range(3)) * network.epochs


def stacked(data: Dataset, split: Split, known: Ints) -> tuple[float, float]:
    """The test score, and the seconds."""
    labels = np.zeros_like(data.labels)
    labels[known] = data.labels[known]
    given = {"labels": labels, "val_index": known, "features": data.features}
    edges = data.graph.edge_index
    seconds, probs = timed(lambda: nodehone.refine(None, edges, "stack", **given))
    metric = roc_auc if data.num_classes == 2 else accuracy
    return 100 * metric(probs[split.test], data.labels[split.test]), seconds


def main() -> None:
    use_threads(1)
    print("| Graph | Published | All labels | Training labels | CPU s | The GNN's | Ratio |")
    scores, ratios = [], []
    for name in sys.argv[1:] or PUBLISHED:
        data, (published, count, network) = load(name), PUBLISHED[name]
        splits = data.supplied["public"][:count]
        # This one comes first, and so compiles the kernels.
        fewer, _ = np.mean([stacked(data, each, each.train) for each in splits], axis=0)
        found = [stacked(data, each, np.union1d(each.train, each.val)) for each in splits]
        score, seconds = np.mean(found, axis=0)
        scores.append([published, score, fewer])
        cost = " | "
        if network:
            ratios.append(gnn_seconds(network, data, splits[0].train) / seconds)
            cost = f"{ratios[-1] * seconds:,.0f} | {ratios[-1]:,.0f}"
        row = f"| {name} | {published} | {score:.2f} | {fewer:.2f} | {seconds:.1f} | {cost} |"
        print(row, flush=True)
    means = " | ".join(f"{mean:.2f}" for mean in np.mean(scores, axis=0))
    print(f"| mean | {means} | | | {geometric_mean(ratios or [np.nan]):.0f} |")


if __name__ == "__main__":
    main()
