"""What DSS-GNN's chaos orders cost in training, and its prediction beside the sampling baselines.

python benchmarks/dss.py [--dataset NAME] [--rounds N] [--mirror FOLDER]

Rivals take turns on one thread, and each figure is a median of CPU times.
"""

import argparse
import os
import statistics
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from timing import timed, use_threads

from nodehone.core.dataset import Dataset
from nodehone.data.download import download
from nodehone.data.source import SOURCES
from nodehone.data.splits.class_quota import class_quota
from nodehone.models.declaration import BACKBONES
from nodehone.models.graph_data import GraphData
from nodehone.models.network import Network

Work = Callable[[], object]


def built(dataset: Dataset, name: str, **options: Any) -> Network:
    return BACKBONES.get(name).build(dataset.features.shape[1], dataset.num_classes, **options)


def epoch_of(network: Network, data: GraphData, dataset: Dataset) -> Work:
    """A step of Adam and a validation pass, as the recipe ``dss`` takes them."""
    split = class_quota(dataset, 0, np.random.default_rng(0))
    train, val, labels = map(torch.as_tensor, (split.train, split.val, dataset.labels))
    optimizer = torch.optim.Adam(network.parameters(), 0.01, weight_decay=5e-4, fused=True)

    def epoch() -> float:
        optimizer.zero_grad()
        logits, penalty = network.train().training_pass(data, train, 1)
        (torch.nn.functional.cross_entropy(logits[train], labels[train]) + penalty).backward()
        optimizer.step()
        with torch.no_grad():
            return float(torch.nn.functional.cross_entropy(network.eval()(data)[val], labels[val]))

    return epoch


def report(title: str, rivals: Mapping[str, Work], rounds: int) -> None:
    """Print each rival's time, and how many times as long the first one takes."""
    for work in rivals.values():
        work()
    times = [[timed(work)[0] for work in rivals.values()] for _ in range(rounds)]
    medians = [statistics.median(column) for column in zip(*times, strict=True)]
    print(f"\n{title:<44}{'ms':>8}{'first / this':>14}")
    for name, seconds in zip(rivals, medians, strict=True):
        print(f"  {name:<42}{1000 * seconds:8.1f}{medians[0] / seconds:13.2f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--dataset", default="cora", choices=list(SOURCES.entries()), metavar="NAME"
    )
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--mirror", default=os.environ.get("NODEHONE_DATA_MIRROR"))
    parser.add_argument("--downloads", type=Path, default=Path("results/downloads"))
    arguments = parser.parse_args()

    use_threads(1)
    torch.manual_seed(0)
    source = SOURCES.get(arguments.dataset)
    download(source.files, arguments.downloads, arguments.mirror)
    dataset = source.load(arguments.downloads)
    data = GraphData.of(dataset, torch.device("cpu"), normalize=True)

    sizes = [(2, 4), (1, 4), (0, 4), (0, 1)]
    epochs = {
        f"dss, order {p}, quadrature {s}": epoch_of(
            built(dataset, "dss", order=p, quadrature=s), data, dataset
        )
        for p, s in sizes
    }
    report(f"One epoch on {source.name}", epochs, arguments.rounds)

    networks = {
        "dss, order 2": built(dataset, "dss"),
        "mc_dropout, 20 passes of a GCN": built(dataset, "mc_dropout"),
        "ensemble, 5 GCNs": built(dataset, "ensemble"),
        "gcn": built(dataset, "gcn"),
    }
    readouts = {name: partial(network.eval().readouts, data) for name, network in networks.items()}
    with torch.no_grad():
        report(f"One prediction on {source.name}", readouts, arguments.rounds)


if __name__ == "__main__":
    main()
