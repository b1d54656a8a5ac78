"""A small problem of a user's own, with ids and class names that programs like to mangle."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nodehone
from nodehone.data.sources.csbm import load_csbm

AWKWARD = ["<b>x</b>", "=1+1", "'=1+1", "it's", "NA", "007", "7", "naïve", 'a,"b"', "#tag"]


@dataclass(frozen=True)
class Own:
    """The first 600 of ``order`` are labelled, and the rest ``hidden``."""

    ids: np.ndarray
    classes: np.ndarray
    logits: np.ndarray
    edges: np.ndarray
    truth: np.ndarray
    order: np.ndarray

    @property
    def hidden(self):
        return self.order[600:]

    @property
    def labels(self):
        return np.where(np.isin(np.arange(len(self.ids)), self.hidden), -1, self.truth)

    def frames(self):
        known = self.order[:600]
        return {
            "predictions": pd.DataFrame(
                self.logits, pd.Index(self.ids, name="node"), self.classes
            ).reset_index(),
            "edges": pd.DataFrame(self.ids[self.edges.T], columns=["source", "target"]),
            "labels": pd.DataFrame(
                {"node": self.ids[known], "label": self.classes[self.truth[known]]}
            ),
        }

    def write(self, folder):
        for name, frame in self.frames().items():
            frame.to_csv(folder / f"{name}.csv", index=False)
        return {name: folder / f"{name}.csv" for name in ("predictions", "edges", "labels")}


@dataclass(frozen=True)
class Compared:
    files: dict
    out: Path
    result: object


@pytest.fixture(scope="session")
def own():
    count, classes = 1500, np.array(AWKWARD[:8])
    data = load_csbm(nodes=count, classes=len(classes), features=1, degree=8, homophily=0.8)
    rng = np.random.default_rng(0)
    logits = 1.5 * (rng.standard_normal((count, 8)) + 1.5 * np.eye(8)[data.labels])
    ids = np.array([*AWKWARD, *(f"n{number}" for number in range(len(AWKWARD), count))])
    logits[: len(AWKWARD)] = np.roll(np.eye(8)[data.labels[: len(AWKWARD)]], 1, axis=1) / 10
    edges = data.graph.edge_index
    return Own(ids, classes, logits, edges, data.labels, rng.permutation(count))


@pytest.fixture(scope="session")
def compared(own, tmp_path_factory):
    """The problem as CSV files, and what ``compare`` wrote for them."""
    folder = tmp_path_factory.mktemp("own [1]")
    files = own.write(folder)
    methods = ["ppr_prob", "pts", "temperature", "vector", "aps", "snaps"]
    result = nodehone.compare(**files, train="none", out=folder / "out", methods=methods, trials=30)
    return Compared(files, folder / "out", result)
