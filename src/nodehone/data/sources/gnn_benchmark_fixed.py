"""The Amazon and Coauthor graphs, with the 60/20/20 split of Luo, Shi and Wu (2024)."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.roles import Split
from nodehone.data.source import SOURCES, RemoteFile, Source, add_source
from nodehone.data.sources.gnn_benchmark import load_sparse_npz

_URL = "https://github.com/LUOyk1999/tunedGNN/raw/23f9604e/medium_graph/data"
_UPSTREAM_NAMES = {
    "photo": "amazon-photo",
    "computers": "amazon-computer",
    "coauthor_cs": "coauthor-cs",
    "coauthor_physics": "coauthor-physics",
}


def load_with_fixed_split(graph: str, split: str, downloads: Path) -> Dataset:
    with np.load(downloads / split, allow_pickle=False) as parts:
        train, val, test = (np.sort(parts[name]) for name in ("train", "valid", "test"))
    return replace(
        load_sparse_npz(graph, downloads), supplied={"public": [Split(train, val, test)]}
    )


for _name, _upstream in _UPSTREAM_NAMES.items():
    _plain = SOURCES.get(_name)
    _files = (
        *_plain.files,
        RemoteFile(f"tunedgnn-splits/{_name}.npz", f"{_URL}/{_upstream}_split.npz"),
    )
    _load = partial(load_with_fixed_split, _files[0].path, _files[1].path)
    add_source(Source(f"{_name}_fixed", _load, _plain.size, _files, {"public": 1}))
