"""The Amazon and Coauthor graphs (Shchur et al., 2018); CoraFull, Cora-ML and DBLP."""

from functools import partial
from pathlib import Path

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.graph import Sparse
from nodehone.data.source import RemoteFile, Size, Source, add_source

_URL = "https://github.com/shchur/gnn-benchmark/raw/master/data/npz"
_GRAPH2GAUSS_URL = "https://github.com/abojchevski/graph2gauss/raw/master/data"


def _hosted(name: str) -> RemoteFile:
    return RemoteFile(f"gnn-benchmark-repacked/{name}.npz", f"{_URL}/{name}.npz")


def _of_graph2gauss(name: str) -> RemoteFile:
    return RemoteFile(f"graph2gauss/{name}.npz", f"{_GRAPH2GAUSS_URL}/{name}.npz")


_GRAPHS = {
    "photo": (_hosted("amazon_electronics_photo"), Size(7_650, 119_081, 745, 8)),
    "computers": (_hosted("amazon_electronics_computers"), Size(13_752, 245_861, 767, 10)),
    "coauthor_cs": (_hosted("ms_academic_cs"), Size(18_333, 81_894, 6_805, 15)),
    "coauthor_physics": (_hosted("ms_academic_phy"), Size(34_493, 247_962, 8_415, 5)),
    "cora_full": (_of_graph2gauss("cora"), Size(19_793, 63_421, 8_710, 70)),
    "cora_ml": (_of_graph2gauss("cora_ml"), Size(2_995, 8_158, 2_879, 7)),
    "dblp": (_of_graph2gauss("dblp"), Size(17_716, 52_867, 1_639, 4)),
}


def load_sparse_npz(path: str, downloads: Path) -> Dataset:
    """Word counts become 0 or 1, as in PyG."""
    with np.load(downloads / path, allow_pickle=False) as archive:
        adjacency, counts = (
            Sparse(
                (archive[f"{key}_data"], archive[f"{key}_indices"], archive[f"{key}_indptr"]),
                shape=tuple(archive[f"{key}_shape"]),
            )
            for key in ("adj", "attr")
        )
        return Dataset.of(counts > 0, archive["labels"], np.stack(adjacency.nonzero()))


for _name, (_file, _size) in _GRAPHS.items():
    add_source(Source(_name, partial(load_sparse_npz, _file.path), _size, (_file,)))
