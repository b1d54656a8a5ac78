"""How good the advice of `nodehone compare` is, over many draws of the labels.

    python benchmarks/advice.py [tolokers] [few_labels] [guarantees] [election] [--draws N]

Every figure is taken on the nodes whose labels `compare` did not get. The graphs come from
NODEHONE_DATA_MIRROR, if that is set. `few_labels` needs a mirror with the rebuilt Cora-TAPE.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.preprocessing import normalize, scale

import nodehone
from nodehone import metrics
from nodehone.core.dataset import Dataset, dense
from nodehone.core.probability import softmax
from nodehone.core.types import Array, Ints
from nodehone.data.download import download
from nodehone.data.source import SOURCES
from nodehone.data.sources.csbm import load_csbm
from nodehone.study.own_files.npz import load_npz


def load(name: str) -> Dataset:
    source = SOURCES.get(name)
    with tempfile.TemporaryDirectory() as folder:
        download(source.files, Path(folder), os.environ.get("NODEHONE_DATA_MIRROR"))
        return source.load(Path(folder))


def known(labels: Array, *parts: Ints) -> pd.Series:
    nodes = np.concatenate(parts)
    return pd.Series(labels[nodes], nodes)


def divided(nodes: Any, seed: int, *counts: int) -> list[Ints]:
    return np.split(np.random.default_rng(seed).permutation(nodes), np.cumsum(counts))


def show(title: str, rows: Iterable[dict[str, Any]]) -> None:
    started = time.process_time()
    table = pd.DataFrame(rows)
    print(f"\n{title}: {len(table)} draws, {time.process_time() - started:.0f} CPU seconds")
    print(table.pop("chain").value_counts().to_dict())
    print(table.astype(float).agg(["mean", "sem", "min", "max"]).T.round(4), flush=True)


def tolokers(draws: int = 10) -> None:
    """Gradient boosting on 60% of the nodes, and labels for another 20%."""
    data = load("tolokers")
    x, y, count = dense(data.features), data.labels, len(data.labels)

    def drawn(seed: int) -> dict[str, Any]:
        train, labelled, hidden = divided(count, seed, count * 3 // 5, count // 5)
        model = HistGradientBoostingClassifier(random_state=seed).fit(x[train], y[train])
        probs, labels = model.predict_proba(x), known(y, train, labelled)
        result = nodehone.compare(probs, data.graph.edge_index, labels, train=train, seed=seed)
        before, after = (metrics.roc_auc(p[hidden], y[hidden]) for p in (probs, result.probs))
        decided = hidden[result.predictions.decided.to_numpy()[hidden]]
        return {
            "chain": result.recommendation.chain,
            "ROC AUC before": before,
            "ROC AUC gain": after - before,
            **{f"class {c} covered": result.sets[hidden[y[hidden] == c], c].mean() for c in (0, 1)},
            "decided": len(decided) / len(hidden),
            "errors among them": _errors(result.probs, y, decided),
        }

    show("Tolokers", map(drawn, range(draws)))


def _errors(probs: Array, labels: Ints, decided: Ints) -> float:
    return np.count_nonzero(probs[decided].argmax(axis=1) != labels[decided]) / max(len(decided), 1)


def few_labels(draws: int = 10) -> None:
    """Logistic regression on 20 nodes a class of Cora-TAPE, whose labels `compare` does not get."""
    data = load_npz(Path(os.environ["NODEHONE_DATA_MIRROR"], "cora-tape", "cora_tape.npz"))
    x, y = normalize(scale(dense(data.features).astype(float))), data.labels

    def drawn(seed: int, count: int) -> dict[str, Any]:
        order = np.random.default_rng([seed, 1]).permutation(len(y))
        train = np.concatenate([order[y[order] == c][:20] for c in np.unique(y)])
        probs = LogisticRegression(C=10).fit(x[train], y[train]).predict_proba(x)
        labelled, hidden = divided(np.setdiff1d(order, train), seed, count)
        result = nodehone.compare(probs, data.graph.edge_index, known(y, labelled), seed=seed)
        before, after = (metrics.accuracy(p[hidden], y[hidden]) for p in (probs, result.probs))
        return {"chain": result.recommendation.chain, "accuracy before": before, "after": after}

    for count in (50, 100, 200):
        show(f"Cora-TAPE, {count} labels", (drawn(seed, count) for seed in range(draws)))


def guarantees(draws: int = 100) -> None:
    """A block model, a calibrated prediction of its three classes, and 500 labels."""
    data = load_csbm(nodes=2_000, classes=3, features=1, degree=5, homophily=0.65)
    y, edges = data.labels, data.graph.edge_index
    signal = np.random.default_rng(0).standard_normal((len(y), 3)) + 1.2 * np.eye(3)[y]
    probs = softmax(1.2 * signal)

    def drawn(seed: int) -> dict[str, Any]:
        labelled, hidden = divided(len(y), seed, 500)
        result = nodehone.compare(probs, edges, known(y, labelled), seed=seed)
        shuffled = np.random.default_rng([seed, 1]).permutation(len(y))[edges]
        control = nodehone.compare(probs, shuffled, known(y, labelled), seed=seed)
        before, after = (metrics.accuracy(p[hidden], y[hidden]) for p in (probs, result.probs))
        found, decided = result.recommendation, result.predictions.decided.to_numpy()[hidden]
        return {
            "chain": found.refiner,
            "gain": after - before,
            "its interval holds it": found.gain_low <= after - before <= found.gain_high,
            "coverage": result.sets[hidden, y[hidden]].mean(),
            "decided": decided.mean(),
            "errors among them": _errors(result.probs, y, hidden[decided]),
            "refines shuffled edges": control.recommendation.refiner != "none",
        }

    show("A block model", map(drawn, range(draws)))


def election(draws: int = 10) -> None:
    """A linear model on 20% of the counties, and labels for another 20%."""
    data = load("county_election")
    x, y, count = dense(data.features), data.labels, len(data.labels)

    def drawn(seed: int) -> dict[str, Any]:
        train, labelled, hidden = divided(count, seed, count // 5, count // 5)
        values = LinearRegression().fit(x[train], y[train]).predict(x)
        given = {"train": train, "seed": seed, "regression": True}
        result = nodehone.compare(values, data.graph.edge_index, known(y, train, labelled), **given)
        found, (low, high) = result.recommendation, result.intervals[hidden].T
        return {
            "chain": found.chain,
            "length before": found.set_size_before,
            "shorter by": 1 - found.set_size / (found.set_size_before or np.nan),
            "coverage": np.mean((low <= y[hidden]) & (y[hidden] <= high)),
        }

    show("County election", map(drawn, range(draws)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tolokers, few_labels, guarantees, election)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--draws", type=int)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](*([arguments.draws] if arguments.draws else []))
