"""Write the files of the README's example: which crowd workers of Tolokers will be banned?

    python examples/risk.py
    nodehone compare --edges edges.csv --predictions model.csv --labels labels.csv \\
        --budget 100 --cost missed=10,false_alarm=1 --out advice

Gradient boosting learns from 60% of the workers, and another 20% have labels. The graph comes from
NODEHONE_DATA_MIRROR, if that is set.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from nodehone.core.dataset import dense
from nodehone.data.download import download
from nodehone.data.source import SOURCES

source = SOURCES.get("tolokers")
with tempfile.TemporaryDirectory() as folder:
    download(source.files, Path(folder), os.environ.get("NODEHONE_DATA_MIRROR"))
    data = source.load(Path(folder))

x, y = dense(data.features), np.array(["active", "banned"])[data.labels]
known = np.random.default_rng(0).permutation(len(y))[: len(y) * 4 // 5]
train = known[: len(y) * 3 // 5]
model = HistGradientBoostingClassifier(random_state=0).fit(x[train], y[train])

pd.DataFrame(model.predict_proba(x), columns=model.classes_).to_csv("model.csv", index_label="node")
labels = pd.DataFrame({"label": y[known], "train_mask": np.isin(known, train)}, known)
labels.to_csv("labels.csv", index_label="node")
edges = pd.DataFrame(data.graph.edge_index.T, columns=["source", "target"])
edges.query("source < target").to_csv("edges.csv", index=False)
