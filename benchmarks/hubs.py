"""`nodehone compare` on a star, against a random graph with as many nodes and edges.

python benchmarks/hubs.py [--nodes N]

Both get the same predictions and labels, default options but no time limit, and one thread.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from compare import Usage, run, save

from nodehone.core.probability import softmax

CLASSES, LABELS = 3, 10_000


def usage(shape: str, nodes: int) -> Usage:
    rng = np.random.default_rng(0)
    labels = rng.integers(CLASSES, size=nodes)
    probs = softmax(rng.standard_normal((nodes, CLASSES)) + 2 * np.eye(CLASSES)[labels])
    labelled = rng.permutation(nodes)[:LABELS]
    star = np.stack([np.zeros(nodes - 1, int), np.arange(1, nodes)])
    edges = star if shape == "star" else np.sort(rng.integers(nodes, size=star.shape), axis=0)
    with tempfile.TemporaryDirectory() as folder:
        save(Path(folder), probs, edges, labels, labelled)
        return run(Path(folder), "--seconds=1e6")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=300_000)
    nodes = parser.parse_args().nodes
    usage("random", nodes)  # compiles the kernels, which differ with the graph's size
    random, star = (usage(shape, nodes) for shape in ("random", "star"))
    print("| Graph | CPU time | Peak memory |\n|---|--:|--:|")
    for shape, used in (("random", random), ("star", star)):
        print(f"| {shape} | {used.cpu:.0f} s | {used.gibibytes:.2f} GiB |")
    print(f"| ratio | {star.cpu / random.cpu:.2f} | {star.gibibytes / random.gibibytes:.2f} |")


if __name__ == "__main__":
    main()
