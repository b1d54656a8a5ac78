"""Whether dropping refiners on a part of the graph changes the advice, on real graphs.

    python benchmarks/screening.py [GRAPH ...]

These graphs are under the size from which `compare` screens, so that limit is lifted. A tenth of
the nodes train a logistic regression, blind to the graph or on smoothed features, and a quarter
are labelled besides. The objective is measured on all other nodes.
"""

import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import nodehone
from nodehone.comparison import screening
from nodehone.core.dataset import Dataset
from nodehone.data.download import download
from nodehone.data.source import SOURCES

GRAPHS = ("pubmed", "dblp", "twitch", "tolokers")


def measure(name: str, data: Dataset) -> None:
    order = np.random.default_rng(0).permutation(data.labelled)
    train, others, hidden = np.split(order, [len(order) // 10, len(order) * 35 // 100])
    labels, smooth = np.full(data.num_nodes, -1), data.graph.symmetric()
    for nodes in (train, others):
        labels[nodes] = data.labels[nodes]
    x = normalize(data.features)
    for model in ("blind", "smoothed"):
        x = x if model == "blind" else smooth @ x
        probs = LogisticRegression(C=30, max_iter=300).fit(x[train], labels[train]).predict_proba(x)
        cells = []
        for large_graph in (0, np.inf):
            with patch.multiple(screening, LARGE_GRAPH=large_graph, _FEWEST_NODES=0):
                result = nodehone.compare(probs, data.graph.edge_index, labels, train=train)
            advice = result.recommendation
            metric = getattr(nodehone.metrics, advice.objective)
            score = metric(result.probs[hidden], data.labels[hidden])
            dropped = result.candidates.reason.str.contains("a part of the graph").sum()
            cells.append(f"{dropped} dropped, {advice.refiner} {score:.2%}")
        print(f"| {name} | {model} | {advice.objective} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    print("| Graph | Model | Objective | Screened | Not screened |\n|---|---|---|---|---|")
    for graph in sys.argv[1:] or GRAPHS:
        source = SOURCES.get(graph)
        with tempfile.TemporaryDirectory() as folder:
            download(source.files, Path(folder), os.environ.get("NODEHONE_DATA_MIRROR"))
            measure(graph, source.load(Path(folder)))
