"""What edge weights cost a step, and what another objective costs a search.

python benchmarks/pipeline.py [step] [search] [--mirror FOLDER]
"""

import argparse
import os
import statistics
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from timing import timed, use_threads

import nodehone
from nodehone.core.dataset import Dataset, dense
from nodehone.core.graph import Graph
from nodehone.core.probability import softmax
from nodehone.core.seeds import derive_rng
from nodehone.data.download import download
from nodehone.data.source import SOURCES
from nodehone.kernels.propagation import Propagation
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.kernels.trials import lanes_for

# Nodes, edges and classes.
SIZES = {
    "Cora": (2_708, 5_278, 7),
    "Tolokers": (11_758, 519_000, 2),
    "ogbn-arxiv": (169_343, 1_166_243, 40),
}
GRAPHS = ("cora", "pubmed", "minesweeper", "tolokers")
SEEDS = range(3)


def compare_steps() -> None:
    print("One PtS step as a search runs it, on random edges: unweighted, weighted, ratio")
    for name, (nodes, edges, classes) in SIZES.items():
        rng = np.random.default_rng(0)
        ends = rng.integers(nodes, size=(2, edges))
        probs = softmax(2 * rng.standard_normal((nodes, classes))).astype(np.float32)
        runs = []
        for weights in (None, rng.lognormal(size=edges)):
            graph = Graph.from_edge_index(ends, nodes, edge_weight=weights)
            run = Propagation(graph, probs, Recurrence(Reaction.SHARPEN), lanes=lanes_for(probs))
            for lane in range(run.lanes):
                run.restart(Setting.restarting(0.1, 1, 4.0), probs, lane)
            runs.append(run)
        seconds = np.median([[timed(run.step)[0] for run in runs] for _ in range(41)], axis=0)
        plain, weighted = 1e3 * seconds
        print(f"  size of {name:11} {plain:7.3f} ms {weighted:7.3f} ms   {weighted / plain:.2f}×")


def real_graphs(mirror: str | None) -> Iterator[tuple[str, Dataset]]:
    with tempfile.TemporaryDirectory() as folder:
        for name in GRAPHS:
            source = SOURCES.get(name)
            download(source.files, Path(folder), mirror)
            yield name, source.load(Path(folder))


def compare_searches(mirror: str | None) -> None:
    print(f"250 trials, mean of {len(SEEDS)} seeds: seconds for accuracy, and the others' ratios")
    found: dict[str, list[float]] = {"nll": [], "roc_auc": []}
    for name, data in real_graphs(mirror):
        train, val, _ = np.array_split(derive_rng("benchmark").permutation(data.labelled), 3)
        x = normalize(dense(data.features))
        probs = LogisticRegression(C=10).fit(x[train], data.labels[train]).predict_proba(x)
        objectives = ["accuracy", "nll", *["roc_auc"] * (data.num_classes == 2)]
        for method in ("pts", "appnp"):
            tune = partial(nodehone.tune, probs, data.graph.edge_index, data.labels, val, method)
            for each in objectives:
                tune(objective=each)  # compiles, or loads what was compiled
            usual, *others = (
                statistics.mean(timed(partial(tune, seed=s, objective=each))[0] for s in SEEDS)
                for each in objectives
            )
            for objective, seconds in zip(objectives[1:], others, strict=True):
                found[objective].append(seconds / usual)
            ratios = (f"{objective} {found[objective][-1]:.2f}×" for objective in objectives[1:])
            print(f"  {name:12} {method:6} {usual:6.3f} s   {'   '.join(ratios)}", flush=True)
    for objective, each in found.items():
        mean = statistics.geometric_mean(each)
        print(f"  {objective}: geometric mean {mean:.2f}×, worst {max(each):.2f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["step", "search"])
    parser.add_argument("--mirror", default=os.environ.get("NODEHONE_DATA_MIRROR"))
    arguments = parser.parse_args()
    use_threads(1)
    if "step" in arguments.parts:
        compare_steps()
    if "search" in arguments.parts:
        compare_searches(arguments.mirror)


if __name__ == "__main__":
    main()
