"""A training epoch of the Planetoid recipe, against PyG's stock model on dense features and edges.

python benchmarks/training.py [--graphs cora pubmed] [--backbone gcn] [--epochs 100] [--seeds 2]

An epoch is one step of Adam and one pass for the validation loss. Both sides have the same layers,
initialisers, dropout and Adam settings, and keep their epoch of least validation loss. PyG's model
has no input dropout, so ours has none here. Ours is timed with all its set-up.
"""

import argparse
import os
import statistics
from functools import partial
from pathlib import Path

import torch
from timing import timed, use_threads
from torch import Tensor, nn
from torch_geometric.nn.models import GAT, GCN

from nodehone.core.dataset import Dataset
from nodehone.core.options import options_for
from nodehone.core.roles import Split
from nodehone.data.download import download
from nodehone.data.source import SOURCES
from nodehone.models.declaration import BACKBONES, RECIPES, model_options
from nodehone.models.graph_data import GraphData
from nodehone.models.training import Training

CPU = torch.device("cpu")
HIDDEN, DROPOUT, LEARNING_RATE, WEIGHT_DECAY = 64, 0.5, 0.01, 5e-4
STOCK = {"gcn": GCN, "gat": partial(GAT, heads=8, act="elu")}


def ours(dataset: Dataset, backbone: str, epochs: int, seed: int) -> Tensor:
    model, recipe, split = BACKBONES.get(backbone), RECIPES.get("planetoid"), public(dataset)
    given = {"hidden": HIDDEN, "dropout": DROPOUT, "input_dropout": 0, "epochs": epochs}
    given |= {"patience": epochs, "learning_rate": LEARNING_RATE, "weight_decay": WEIGHT_DECAY}
    options = model_options(model, recipe, "", given, "benchmark")
    training = Training(dataset, split, split, dataset.num_classes, model, options, seed, CPU)
    network = recipe.train(training, **options_for(recipe.train, options)).network
    return network(training.data(normalize=True)).detach()


def stock(dataset: Dataset, backbone: str, epochs: int, seed: int) -> Tensor:
    data = GraphData.of(dataset, CPU, normalize=True)
    x, edges, y, split = (
        data.dense_x,
        data.edge_index,
        torch.tensor(dataset.labels),
        public(dataset),
    )
    torch.manual_seed(seed)
    model = STOCK[backbone](x.shape[1], HIDDEN, 2, dataset.num_classes, dropout=DROPOUT)
    optimizer = torch.optim.Adam(model.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    least, best = float("inf"), x
    for _ in range(epochs):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model.train()(x, edges)[split.train], y[split.train]).backward()
        optimizer.step()
        with torch.no_grad():
            logits = model.eval()(x, edges)
        if (loss := float(nn.functional.cross_entropy(logits[split.val], y[split.val]))) < least:
            least, best = loss, logits
    return best


def public(dataset: Dataset) -> Split:
    return dataset.supplied["public"][0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--graphs", nargs="+", default=["cora", "pubmed"])
    parser.add_argument("--backbone", choices=STOCK, default="gcn")
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--mirror", default=os.environ.get("NODEHONE_DATA_MIRROR"))
    parser.add_argument("--downloads", type=Path, default=Path("results/downloads"))
    given = parser.parse_args()
    use_threads(1)
    print(f"{given.backbone}, one thread's CPU time, {given.epochs} epochs, {given.seeds} seeds")
    for name in given.graphs:
        source = SOURCES.get(name)
        download(source.files, given.downloads, given.mirror)
        dataset = source.load(given.downloads)
        test = public(dataset).test
        epoch = {}
        for side in (stock, ours):
            side(dataset, given.backbone, 1, 0)  # the first optimiser imports a second of code
            seconds, accuracies = [], []
            for seed in range(given.seeds):
                torch.set_flush_denormal(True)  # as our loop does, so that this is not the gain
                spent, logits = timed(partial(side, dataset, given.backbone, given.epochs, seed))
                seconds.append(spent)
                accuracies.append(
                    (logits[test].argmax(dim=1).numpy() == dataset.labels[test]).mean()
                )
            epoch[side] = 1000 * statistics.mean(seconds) / given.epochs
            accuracy = statistics.mean(accuracies)
            print(f"{name:8} {side.__name__:6} {epoch[side]:7.1f} ms, test accuracy {accuracy:.1%}")
        print(f"{name:8} {epoch[stock] / epoch[ours]:.1f}× faster", flush=True)


if __name__ == "__main__":
    main()
