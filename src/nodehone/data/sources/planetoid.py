"""Cora, CiteSeer and PubMed in the files and split of Yang, Cohen and Salakhutdinov (2016)."""

import pickle
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from nodehone.core.dataset import Dataset
from nodehone.core.roles import Split
from nodehone.core.target import UNLABELLED
from nodehone.data.source import RemoteFile, Size, Source, add_source

_URL = "https://github.com/kimiyoung/planetoid/raw/master/data"
_PARTS = ("y", "tx", "ty", "allx", "ally", "graph", "test.index")
_VALIDATION_NODES = 500
_SIZES = {
    "cora": Size(2_708, 5_278, 1_433, 7),
    "citeseer": Size(3_327, 4_552, 3_703, 6),
    "pubmed": Size(19_717, 44_324, 500, 3),
}


def _unpickled(path: Path) -> Any:
    # Safe only because the download stage has matched this file to its pinned checksum.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        return pickle.load(file, encoding="latin1")


def load_planetoid(name: str, downloads: Path) -> Dataset:
    """CiteSeer's 15 nodes without a record get zero features and stay unlabelled."""
    stem = downloads / "planetoid" / f"ind.{name}"
    y, tx, ty, allx, ally, neighbors = (_unpickled(Path(f"{stem}.{part}")) for part in _PARTS[:-1])
    test = np.loadtxt(f"{stem}.test.index", dtype=np.int64)
    count = int(test.max()) + 1
    node_of_row = np.concatenate([np.arange(allx.shape[0]), test])

    rows = sparse.vstack([allx, tx]).tocoo()
    features = sparse.coo_array(
        (rows.data, (node_of_row[rows.row], rows.col)), shape=(count, rows.shape[1])
    )
    labels = np.full(count, UNLABELLED)
    labels[node_of_row] = np.vstack([ally, ty]).argmax(axis=1)
    edges = np.array([(node, other) for node in neighbors for other in neighbors[node]]).T
    public = Split(np.arange(len(y)), len(y) + np.arange(_VALIDATION_NODES), np.sort(test))
    return Dataset.of(features, labels, edges, supplied={"public": [public]})


for _name, _size in _SIZES.items():
    _files = tuple(
        RemoteFile(f"planetoid/ind.{_name}.{part}", f"{_URL}/ind.{_name}.{part}") for part in _PARTS
    )
    add_source(Source(_name, partial(load_planetoid, _name), _size, _files, {"public": 1}))
