"""The recipe ``tuned`` on filtered Chameleon over many seeds, beside the model in stock PyG layers.

python benchmarks/tuned_seeds.py [--seeds N] [--device cuda] [--cores N]

The published score is one run on each of ten splits, as the reference's is. This shows how far such
a mean moves with the seed, and whether our layers are to blame for a gap.
"""

import argparse
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
import yaml
from stack import load
from stack_published import PUBLISHED, Stock

from nodehone.core.dataset import dense
from nodehone.store.database import open_database

GRAPH = "chameleon_filtered"
LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 0.005, 0.001, 0.2


def ours(seeds: int, device: str, cores: int) -> list[float]:
    """For each seed, the mean test accuracy over the splits."""
    experiment = {"name": "seeds", "task": "refine", "datasets": [GRAPH], "split": "public"}
    experiment |= {"seeds": seeds, "backbones": ["tuned_gnn"], "methods": ["none"]}
    with tempfile.TemporaryDirectory() as folder:
        config = yaml.safe_dump({"device": device, "experiments": [experiment]})
        Path(folder, "config.yaml").write_text(config, encoding="utf-8")
        run = [sys.executable, "-m", "nodehone", "run", f"--cores={cores}", "--until", "database"]
        subprocess.run(run, cwd=folder, check=True, stdout=sys.stderr)
        with open_database(Path(folder, "results")) as connection:
            means = connection.execute(
                "SELECT avg(value) FROM results WHERE part = 'test' AND metric = 'accuracy' "
                "GROUP BY seed ORDER BY seed"
            )
            return [mean for (mean,) in means.fetchall()]


def stock(seed: int, device: str) -> float:
    """The mean over the splits of the test accuracy in the epoch of best validation accuracy."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    data, network, kept = load(GRAPH), PUBLISHED[GRAPH].network, []
    arrays = (dense(data.features), data.graph.edge_index, data.labels)
    x, edges, y = (torch.as_tensor(array, device=device) for array in arrays)
    for split in data.supplied["public"]:
        model = Stock(network, x.shape[1], data.num_classes, DROPOUT).to(device)
        optimizer = torch.optim.Adam(model.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
        scores = []
        for _ in range(network.epochs):
            optimizer.zero_grad()
            logits = model.train()(x, edges)
            torch.nn.functional.cross_entropy(logits[split.train], y[split.train]).backward()
            optimizer.step()
            with torch.no_grad():
                hits = (model.eval()(x, edges).argmax(dim=1) == y).cpu().numpy()
            scores.append((hits[split.val].mean(), hits[split.test].mean()))
        kept.append(max(scores, key=lambda score: score[0])[1])
    return float(np.mean(kept))


def show(name: str, means: list[float]) -> None:
    points = 100 * np.array(means)
    spread = f"{points.std(ddof=1):.2f} between seeds, {points.min():.2f} to {points.max():.2f}"
    print(f"{name:10}{points.mean():.2f}   {spread}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--cores", type=int, default=2)
    given = parser.parse_args()
    print(f"{'published':10}{PUBLISHED[GRAPH].score:.2f}", flush=True)
    show("ours", ours(given.seeds, given.device, given.cores))
    with ProcessPoolExecutor(given.cores, get_context("spawn")) as pool:  # CUDA cannot be forked
        show("stock PyG", [*pool.map(partial(stock, device=given.device), range(given.seeds))])


if __name__ == "__main__":
    main()
