"""Time and peak memory of ``stack``, on Cora and on synthetic graphs of up to a million nodes.

    python benchmarks/stack.py [cora] [growth] [shapes] [values]

A time is that of one call of ``refine``: checking the inputs, fitting, and refining every node, on
one thread. A first run includes compiling the kernels. Each size has a process of its own, and its
peak includes the interpreter and the inputs. ``shapes`` are graphs with few classes, with many, and
with many edges. ``values`` gives the R² of ``residual_propagation``.
"""

import os
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.preprocessing import normalize
from synthetic import synthetic as with_communities
from timing import timed

import nodehone
from nodehone.core.dataset import Dataset
from nodehone.core.probability import softmax
from nodehone.core.types import Ints
from nodehone.data.download import download
from nodehone.data.source import SOURCES
from nodehone.data.sources.csbm import load_csbm
from nodehone.metrics import accuracy, r2

NODES, DEGREE, CLASSES, FEATURES, LABELS = 169_343, 13.8, 40, 128, 30_000
SCALES = (0.1, 1)
SHAPES = (
    (1_000_000, 10_000_000, 2),
    (10_000, 50_000, 200),
    (3_000, 15_000, 1_000),
    (244_903, 6_185_914, 47),
)
WITH_VALUES = ("county_election", "county_unemployment", "county_income", "chicago")


def load(name: str) -> Dataset:
    source = SOURCES.get(name)
    with tempfile.TemporaryDirectory() as folder:
        download(source.files, Path(folder), os.environ.get("NODEHONE_DATA_MIRROR"))
        return source.load(Path(folder))


def arguments(data: Dataset, train: Ints, val: Ints) -> dict[str, Any]:
    rows = normalize(data.features)
    model = LogisticRegression(C=10, max_iter=1000).fit(rows[train], data.labels[train])
    return {
        "probs": model.predict_proba(rows),
        "edge_index": data.graph.edge_index,
        "labels": data.labels,
        "train_index": train,
        "val_index": val,
        "features": data.features,
    }


def measure(given: dict[str, Any]) -> tuple[float, str]:
    """CPU seconds, and what they bought."""
    seconds, refined = timed(lambda: nodehone.refine(method="stack", **given))
    test = np.setdiff1d(np.arange(len(refined)), [*given["train_index"], *given["val_index"]])
    before, after = (accuracy(p[test], given["labels"][test]) for p in (given["probs"], refined))
    return seconds, f"accuracy {before:.1%} → {after:.1%}"


def cora() -> str:
    data = load("cora")
    split = data.supplied["public"][0]
    given = arguments(data, split.train, split.val)
    seconds, gain = sorted(measure(given) for _ in range(5))[2]
    rival, _ = min(timed(lambda: nodehone.refine(method="pts", **given)) for _ in range(2))
    return f"Cora: {seconds:.2f} s, {seconds / rival:.1f} times a tuned pts; {gain}"


def synthetic(scale: float) -> dict[str, Any]:
    """``LABELS`` validation labels, on which the heads learn, and as many training labels."""
    nodes, labels = round(scale * NODES), round(scale * LABELS)
    data = load_csbm(nodes=nodes, classes=CLASSES, features=FEATURES, degree=DEGREE)
    train, val, _ = np.split(np.random.default_rng(0).permutation(nodes), [labels, 2 * labels])
    return arguments(data, train, val)


def of_shape(nodes: int, edges: int, classes: int) -> str:
    """A twentieth of the nodes are training nodes and as many validation nodes, or 1,000 each."""
    data, labels = with_communities(nodes, edges, classes), max(nodes // 20, 1_000)
    train, val, _ = np.split(data.order, [labels, 2 * labels])
    known = {"labels": data.truth, "train_index": train, "val_index": val}
    seconds, gain = measure({"probs": softmax(data.logits), "edge_index": data.edges, **known})
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    size = f"{nodes:,} nodes, {edges:,} edges, {classes:,} classes"
    return f"{size}: {seconds:.1f} s, {peak:.2f} GiB; {gain}"


def at_scale(scale: float) -> str:
    measure(synthetic(0.01))  # compiles, or loads what was compiled
    seconds, gain = measure(synthetic(scale))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return (
        f"{scale:4.0%} of ogbn-arxiv: {seconds:5.1f} s, {peak:4.2f} GiB; scaled to the full size "
        f"{seconds / scale:5.1f} s, {peak / scale:4.2f} GiB; {gain}"
    )


def values() -> str:
    """A linear model on ten 20/20/60 splits."""
    lines = []
    for name in WITH_VALUES:
        data, scores = load(name), []
        x, y, fifth = data.features, data.labels, len(data.labels) // 5
        for seed in range(10):
            nodes = np.random.default_rng(seed).permutation(len(y))
            train, val, test = np.split(nodes, [fifth, 2 * fifth])
            before = LinearRegression().fit(x[train], y[train]).predict(x)
            known = {"labels": y, "train_index": train, "val_index": val}
            after = nodehone.refine(before, data.graph.edge_index, "residual_propagation", **known)
            scores.append([r2(predicted[test], y[test]) for predicted in (before, after)])
        lines.append("{}: R² {:.3f} → {:.3f}".format(name, *np.mean(scores, axis=0)))
    return "\n".join(lines)


def main() -> None:
    growth = [partial(at_scale, scale) for scale in SCALES]
    shapes = [partial(of_shape, *shape) for shape in SHAPES]
    parts = {"cora": [cora], "growth": growth, "shapes": shapes, "values": [values]}
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in sys.argv[1:] or parts:
            for measurement in parts[name]:
                print(pool.submit(measurement).result(), flush=True)


if __name__ == "__main__":
    main()
