"""`nodehone compare` on Cora, and its growth up to the size of ogbn-arxiv.

    python benchmarks/compare.py [cora] [growth] [arxiv]

Each timed run is the whole command in a new process, on CSV files and one thread. CPU time is
printed beside wall time, since only the first is fair on a busy machine.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.neural_network import MLPClassifier

from nodehone.core.dataset import dense
from nodehone.core.types import Floats, Ints
from nodehone.data.download import download
from nodehone.data.source import SOURCES
from nodehone.data.sources.csbm import load_csbm
from nodehone.store.database import open_database

ARXIV_NODES, ARXIV_DEGREE, ARXIV_CLASSES = 169_343, 13.8, 40
ARXIV_SHARES = (0.537, 0.176)  # of its training and its validation nodes
CORA_LABELS = 1_000


class Usage(NamedTuple):
    wall: float
    cpu: float
    gibibytes: float

    def __str__(self) -> str:
        return f"{self.cpu:6.1f} s CPU {self.wall:6.1f} s wall {self.gibibytes:5.2f} GiB"


def save(
    folder: Path, probs: Floats, edges: Ints, labels: Ints, labelled: Ints, trained: int = 0
) -> None:
    """The first ``trained`` of the ``labelled`` nodes are marked as training nodes."""
    frame = pd.DataFrame(probs).add_prefix("p").rename_axis("node")
    frame.to_csv(folder / "predictions.csv", float_format="%.6g")
    once = edges[:, edges[0] < edges[1]].T
    pd.DataFrame(once, columns=["source", "target"]).to_csv(folder / "edges.csv", index=False)
    known = pd.DataFrame({"node": labelled, "label": labels[labelled]})
    if trained:
        known["split"] = np.where(known.index < trained, "train", "")
    known.to_csv(folder / "labels.csv", index=False)


def run(folder: Path, *flags: str, **environment: str) -> Usage:
    files = [f"--{name}={name}.csv" for name in ("edges", "predictions", "labels")]
    command = [sys.executable, "-m", "nodehone", "compare", *files, "--out=out", *flags]
    started = time.perf_counter()
    with (folder / "log").open("w") as log:
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        child = subprocess.Popen(
            command, cwd=folder, env=one_thread | environment, stdout=log, stderr=log
        )
        _, status, used = os.wait4(child.pid, 0)
    if status:
        sys.exit((folder / "log").read_text())
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    peak = used.ru_maxrss * bytes_per_unit / 2**30
    return Usage(time.perf_counter() - started, used.ru_utime + used.ru_stime, peak)


def recommendation(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "out" / "recommendation.json").read_text(encoding="utf-8"))


def advice(folder: Path) -> str:
    found = recommendation(folder)
    return f"{found['chain']}, {100 * found['gain']:+.1f} points on test nodes"


def cora(folder: Path) -> None:
    source = SOURCES.get("cora")
    download(source.files, folder, os.environ.get("NODEHONE_DATA_MIRROR"))
    data = source.load(folder)
    x, y, edges = dense(data.features), data.labels, data.graph.edge_index
    train = data.supplied["public"][0].train
    mlp = MLPClassifier(64, alpha=0.1, learning_rate_init=0.01, random_state=0)
    probs = mlp.fit(x[train], y[train]).predict_proba(x)
    unseen = np.setdiff1d(np.arange(len(y)), train)

    def gain(predicted: Ints, nodes: Ints) -> float:
        return 100 * np.mean((predicted == y)[nodes] * 1.0 - (probs.argmax(axis=1) == y)[nodes])

    labelled, hidden = np.split(np.random.default_rng(0).permutation(unseen), [CORA_LABELS])
    save(folder, probs, edges, y, labelled)
    for state in ("cold", "warm"):
        print(f"Cora, {state}: {run(folder, NUMBA_CACHE_DIR=str(folder / 'kernels'))}")
    predicted = pd.read_csv(folder / "out" / "predictions.csv").prediction.to_numpy()
    print(f"  {advice(folder)}, {gain(predicted, hidden):+.1f} on the unlabelled nodes")


def synthetic(folder: Path, nodes: int, train: float = 0, others: float = 0.1) -> None:
    """A block model of arxiv's density, a noisy prediction, and labels for these shares."""
    data = load_csbm(
        nodes=nodes, classes=ARXIV_CLASSES, features=1, degree=ARXIV_DEGREE, homophily=0.3
    )
    rng = np.random.default_rng(0)
    scores = np.exp(rng.standard_normal((nodes, ARXIV_CLASSES)))
    scores[np.arange(nodes), data.labels] *= np.exp(2)
    probs = scores / scores.sum(axis=1, keepdims=True)
    labelled = rng.permutation(nodes)[: int((train + others) * nodes)]
    save(folder, probs, data.graph.edge_index, data.labels, labelled, int(train * nodes))


def growth(folder: Path) -> None:
    """Named methods, few trials and no budget, so that every size does the same work."""
    flags, seconds = ("--methods=pts,stack,temperature,aps", "--trials=6"), {}
    synthetic(folder, ARXIV_NODES // 8)
    run(folder, *flags)  # compiles the kernels
    for nodes in (ARXIV_NODES // share for share in (8, 4, 2, 1)):
        synthetic(folder, nodes)
        usage = run(folder, *flags)
        seconds[nodes] = usage.cpu
        print(f"{nodes:7,} nodes, 6 trials: {usage}  {advice(folder)}")
    slope = np.polyfit(np.log(list(seconds)), np.log(list(seconds.values())), 1)[0]
    print(f"CPU time grows as nodes to the power {slope:.2f}")


def arxiv(folder: Path) -> None:
    """Default options. Their budget is wall time, so a busy machine may cut methods short."""
    synthetic(folder, ARXIV_NODES, *ARXIV_SHARES)
    print(f"{ARXIV_NODES:,} nodes: {run(folder)}  {advice(folder)}")
    print(f"Warnings: {recommendation(folder)['warnings'] or 'none'}")
    with open_database(folder / "out") as connection:
        connection.sql("SELECT method, status, round(cpu_seconds, 1) AS cpu FROM runs").show()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cora, growth, arxiv)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
