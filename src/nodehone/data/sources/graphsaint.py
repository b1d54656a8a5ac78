"""Flickr and the sparser Reddit, in the files and split of GraphSAINT (Zeng et al., 2020)."""

import json
from functools import partial
from pathlib import Path

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.graph import Sparse
from nodehone.core.roles import Split
from nodehone.core.target import UNLABELLED
from nodehone.data.parsing import parsing
from nodehone.data.source import RemoteFile, Size, Source, add_source

_URL = "https://drive.usercontent.google.com/download?id={}&confirm=t"
_SIZES = {
    "flickr": Size(89_250, 449_878, 500, 7),
    "reddit2": Size(232_965, 11_606_919, 602, 41),
}
# Each file's id on Google Drive, and its estimated megabytes.
_FILES = {
    "flickr": {
        "adj_full.npz": ("1crmsTbd1-2sEXsGwa2IKnIB7Zd3TmUsy", 3),
        "feats.npy": ("1join-XdvX3anJU_MLVtick7MgeAQiWIZ", 360),
        "class_map.json": ("1uxIkbtg5drHTsKt-PAsZZ4_yJmgFmle9", 1),
        "role.json": ("1htXCtuktuCW8TR8KiKfrFDAxUgekQoV7", 1),
    },
    "reddit2": {
        "adj_full.npz": ("1sncK996BM5lpuDf75lDFqCiDZyErc1c2", 60),
        "feats.npy": ("1ZsHaJ0ussP1W722krmEIp_8pwKAoi5b3", 1_120),
        "class_map.json": ("1JF3Pjv9OboMNYs2aXRQGbJbc4t_nDd5u", 3),
        "role.json": ("1nJIKd77lcAGU4j-kVNx_AIGEkveIKz3A", 2),
    },
}


def _files(name: str) -> tuple[RemoteFile, ...]:
    return tuple(
        RemoteFile(f"graphsaint/{name}/{file}", _URL.format(drive_id), megabytes)
        for file, (drive_id, megabytes) in _FILES[name].items()
    )


def load_graphsaint(name: str, downloads: Path) -> Dataset:
    graph_file, feature_file, class_file, role_file = (downloads / f.path for f in _files(name))
    with parsing(feature_file, "a NumPy array of features"):
        features = np.load(feature_file, mmap_mode="r")
    with parsing(class_file, "a JSON mapping of nodes to classes"):
        labels = np.full(len(features), UNLABELLED)
        for node, label in dict(json.loads(class_file.read_bytes())).items():
            labels[int(node)] = label
    with parsing(role_file, "a JSON mapping of parts to nodes"):
        roles = json.loads(role_file.read_bytes())
        train, val, test = (np.sort(roles[part]) for part in ("tr", "va", "te"))
    with parsing(graph_file, "a sparse adjacency matrix"), np.load(graph_file) as stored:
        parts = (stored["data"], stored["indices"], stored["indptr"])
        edges = np.stack(Sparse(parts, shape=tuple(stored["shape"])).tocoo().coords)
        return Dataset.of(features, labels, edges, supplied={"public": [Split(train, val, test)]})


for _name, _size in _SIZES.items():
    _load = partial(load_graphsaint, _name)
    _at_random = _name == "flickr"  # Reddit's posts are divided by date
    add_source(Source(_name, _load, _size, _files(_name), {"public": 1}, _at_random))
