"""Texas, Wisconsin, Cornell and Actor in the files and splits of Pei et al. (2020)."""

from functools import partial
from pathlib import Path

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.data.masks import split_from_masks
from nodehone.data.source import RemoteFile, Size, Source, add_source

# The first author's own repository, which has the corrected Cornell.
_COMMIT = "1124af17444d7fd09686504ec46caa3f39f4f632"
URL = f"https://raw.githubusercontent.com/bingzhewei/geom-gcn/{_COMMIT}"
_SPLITS = 10
_GRAPHS = {
    "texas": ("texas", Size(183, 279, 1_703, 5)),
    "wisconsin": ("wisconsin", Size(251, 450, 1_703, 5)),
    "cornell": ("cornell", Size(183, 277, 1_703, 5)),
    "actor": ("film", Size(7_600, 26_659, 932, 5)),
}


def geom_gcn_files(name: str) -> tuple[RemoteFile, ...]:
    """The node table, the edge list, then the splits."""
    folder = _GRAPHS[name][0]
    paths = [f"new_data/{folder}/out1_{part}.txt" for part in ("node_feature_label", "graph_edges")]
    paths += [f"splits/{folder}_split_0.6_0.2_{number}.npz" for number in range(_SPLITS)]
    return tuple(RemoteFile(f"geom-gcn/{path}", f"{URL}/{path}") for path in paths)


def load_geom_gcn(name: str, downloads: Path) -> Dataset:
    """The supplied splits are 48/32/20, whatever their file names say."""
    nodes, edges, *splits = (downloads / file.path for file in geom_gcn_files(name))
    rows = [line.split("\t") for line in nodes.read_text(encoding="utf-8").splitlines()[1:]]
    features = np.zeros((len(rows), _GRAPHS[name][1].features), dtype=np.float32)
    labels = np.empty(len(rows), dtype=np.int64)
    for node, words, label in rows:
        values = np.array(words.split(","), dtype=np.int64)
        if name == "actor":  # lists the columns that are 1, and its nodes are out of order
            features[int(node), values] = 1
        else:
            features[int(node)] = values
        labels[int(node)] = int(label)
    public = []
    for path in splits:
        with np.load(path, allow_pickle=False) as masks:
            public.append(split_from_masks(*(masks[f"{p}_mask"] for p in ("train", "val", "test"))))
    edge_index = np.loadtxt(edges, dtype=np.int64, skiprows=1).T
    return Dataset.of(features, labels, edge_index, supplied={"public": public})


for _name, (_, _size) in _GRAPHS.items():
    _load = partial(load_geom_gcn, _name)
    add_source(Source(_name, _load, _size, geom_gcn_files(_name), {"public": _SPLITS}))
