"""The regression graphs of Jia and Benson (2020), in the files of CF-GNN (Huang et al., 2023)."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.data.source import RemoteFile, Size, Source, add_source
from nodehone.data.sources.twitch import REGIONS, load_twitch, twitch_files

_URL = (
    "https://raw.githubusercontent.com/caltdreamer/GNN/"
    "4244d6dbd42fb0a3d78594cbba1345dac6c593fe/condition_gnn/dataset_regression"
)
_COUNTIES = Size(3_234, 9_483, 6, 0)
_GRAPHS = {
    "anaheim": ("Anaheim", Size(914, 3_881, 4, 0)),
    "chicago": ("ChicagoSketch", Size(2_176, 15_104, 4, 0)),
    "county_education": ("county_education_2012", _COUNTIES),
    "county_election": ("county_election_2016", _COUNTIES),
    "county_income": ("county_income_2012", _COUNTIES),
    "county_unemployment": ("county_unemployment_2012", _COUNTIES),
}


def _file(stem: str, part: str) -> RemoteFile:
    return RemoteFile(f"cfgnn-regression/{stem}_{part}.txt", f"{_URL}/{stem}_{part}.txt")


def _files(stem: str) -> tuple[RemoteFile, ...]:
    return tuple(_file(stem, part) for part in ("features", "labels", "edge_list"))


def load_regression(stem: str, downloads: Path) -> Dataset:
    """The files number nodes from 1, and list each edge once."""
    features, labels, edges = (np.loadtxt(downloads / file.path) for file in _files(stem))
    return Dataset.of(features, labels, edges.T - 1)


_VIEWS = _file("twitch_PTBR", "labels")


def load_twitch_views(downloads: Path) -> Dataset:
    """Twitch PTBR with ln(views + 1), standardised, as its label.

    CF-GNN's own feature file is the same matrix as 24 MB of text.
    """
    streamers = load_twitch("PTBR", downloads)
    return Dataset(streamers.features, np.loadtxt(downloads / _VIEWS.path), streamers.graph)


for _name, (_stem, _size) in _GRAPHS.items():
    add_source(Source(_name, partial(load_regression, _stem), _size, _files(_stem)))
add_source(
    Source(
        "twitch_ptbr_views",
        load_twitch_views,
        replace(REGIONS["PTBR"], classes=0),
        (*twitch_files("PTBR"), _VIEWS),
    )
)
