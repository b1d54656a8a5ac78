"""Twitch streamers by language (Rozemberczki, Allen and Sarkar, 2019); the label is ``mature``."""

import csv
import json
from functools import partial
from pathlib import Path

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.data.source import RemoteFile, Size, Source, add_source

_URL = (
    "https://raw.githubusercontent.com/000Justin000/gnn-residual-correlation/"
    "03608b39b0da2c64293ba685213585de4ff8291f/datasets/twitch"
)
_FEATURES = 3_170  # the same for every region, though not every region uses the last column
REGIONS = {
    "DE": Size(9_498, 153_138, _FEATURES, 2),
    "ENGB": Size(7_126, 35_324, _FEATURES, 2),
    "ES": Size(4_648, 59_382, _FEATURES, 2),
    "FR": Size(6_549, 112_666, _FEATURES, 2),
    "PTBR": Size(1_912, 31_299, _FEATURES, 2),
    "RU": Size(4_385, 37_304, _FEATURES, 2),
}


def twitch_files(region: str) -> tuple[RemoteFile, ...]:
    parts = ("edges.csv", "features.json", "target.csv")
    paths = (f"{region}/musae_{region}_{part}" for part in parts)
    return tuple(RemoteFile(f"twitch/{path}", f"{_URL}/{path}") for path in paths)


def load_twitch(region: str, downloads: Path) -> Dataset:
    edges, columns, targets = (downloads / file.path for file in twitch_files(region))
    with targets.open(encoding="utf-8", newline="") as file:
        # Keyed by `new_id`, which is the node id; FR lists two nodes twice.
        mature = {int(row["new_id"]): row["mature"] == "True" for row in csv.DictReader(file)}
    labels = np.array([mature[node] for node in range(len(mature))])
    features = np.zeros((len(labels), _FEATURES), dtype=bool)
    for node, used in json.loads(columns.read_text(encoding="utf-8")).items():
        features[int(node), used] = True
    edge_index = np.loadtxt(edges, dtype=np.int64, delimiter=",", skiprows=1).T
    return Dataset.of(features, labels, edge_index)


for _region, _size in REGIONS.items():
    _load = partial(load_twitch, _region)
    add_source(Source(f"twitch_{_region.lower()}", _load, _size, twitch_files(_region)))
