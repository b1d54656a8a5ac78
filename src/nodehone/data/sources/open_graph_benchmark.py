"""ogbn-arxiv and ogbn-products (Hu et al., 2020), and arxiv-year (Lim et al., 2021).

The archives are fetched like any other file and parsed by ``ogb``'s reader. Its data set classes
are avoided: they prompt on standard input, and cannot load their own cache under torch 2.6.
"""

import sys
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.roles import Split
from nodehone.core.types import Ints
from nodehone.data.parsing import parsing
from nodehone.data.source import RemoteFile, Size, Source, add_source

_URL = "http://snap.stanford.edu/ogb/data/nodeproppred"
_ARCHIVES = {
    name: RemoteFile(f"ogb/{name}.zip", f"{_URL}/{name}.zip", megabytes)
    for name, megabytes in {"arxiv": 80, "products": 1_500}.items()
}
_SIZES = {
    "arxiv": Size(169_343, 1_166_243, 128, 40),
    "products": Size(2_449_029, 61_859_012, 100, 47),
}
_SPLITS = {"arxiv": "time", "products": "sales_ranking"}
_ATTRIBUTES = {"arxiv": ["year"], "products": []}
_YEAR_CLASSES = 5


def load_ogb(name: str, downloads: Path) -> Dataset:
    """The graph with its official split. Citations lose their direction."""
    path = downloads / _ARCHIVES[name].path
    with parsing(path, f"the archive of ogbn-{name}"), TemporaryDirectory() as temporary:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(temporary)
        root = Path(temporary, name)
        graph = _read_graph(root / "raw", _ATTRIBUTES[name])
        train, val, test = (
            np.sort(_column(root / "split" / _SPLITS[name] / f"{part}.csv.gz"))
            for part in ("train", "valid", "test")
        )
        return Dataset.of(
            graph["node_feat"],
            _column(root / "raw" / "node-label.csv.gz"),
            graph["edge_index"],
            supplied={"public": [Split(train, val, test)]},
            attributes={key: graph[f"node_{key}"].ravel() for key in _ATTRIBUTES[name]},
        )


def load_arxiv_year(downloads: Path) -> Dataset:
    """The classes are the fifths of the years of publication; a year is never divided."""
    arxiv = load_ogb("arxiv", downloads)
    year = arxiv.attributes["year"]
    cuts = np.quantile(year, np.arange(1, _YEAR_CLASSES) / _YEAR_CLASSES)
    labels = np.searchsorted(cuts, year, side="right")
    return replace(arxiv, labels=labels, supplied={}, attributes={})


def _read_graph(folder: Path, attributes: list[str]) -> dict[str, Any]:
    sys.modules["outdated"] = None  # type: ignore[assignment]  # or importing ogb goes online
    from ogb.io.read_graph_raw import read_csv_graph_raw

    files = [f"node_{key}" for key in attributes]
    (graph,) = read_csv_graph_raw(str(folder), additional_node_files=files)
    return graph


def _column(path: Path) -> Ints:
    return np.loadtxt(path, dtype=np.int64, ndmin=1)


for _name, _size in _SIZES.items():
    _load, _files = partial(load_ogb, _name), (_ARCHIVES[_name],)
    add_source(Source(f"ogbn_{_name}", _load, _size, _files, {"public": 1}, exchangeable=False))

_by_year = replace(_SIZES["arxiv"], classes=_YEAR_CLASSES)
add_source(Source("arxiv_year", load_arxiv_year, _by_year, (_ARCHIVES["arxiv"],)))
