"""The TAPE citation graphs (He et al., 2024), with the features that the PtS paper gave them."""

import pickle
from functools import partial
from pathlib import Path
from typing import Any

from nodehone.core.checks import checked_integers, checked_matrix, checked_vector
from nodehone.core.dataset import Dataset
from nodehone.data.parsing import parsing
from nodehone.data.source import RemoteFile, Size, Source, add_source

_COMMIT = "0d1f10bd0adda99ba50ea6fc912796f67fbea59b"
_URL = f"https://github.com/Prebenno/Propagate-Then-Sharpen/raw/{_COMMIT}/data"
_GRAPHS = {
    "cora_tape": ("cora-tag", Size(2_708, 5_278, 768, 7)),
    "pubmed_tape": ("pubmed-tag", Size(19_717, 44_324, 768, 3)),
    "tape_arxiv23": ("tape-arxiv23", Size(46_198, 38_863, 300, 40)),
}


def load_tape(path: str, downloads: Path) -> Dataset:
    """The file holds ``x``, ``y`` and ``edge_index``, in a dict or a PyG ``Data``.

    That may be the first item of a tuple, which is how PyG stores a processed data set.
    """
    with parsing(downloads / path, "a torch file of x, y and edge_index"):
        graph = _tensors_only(downloads / path)
        graph = graph[0] if isinstance(graph, tuple) else graph
        features = checked_matrix(graph["x"].to_dense(), "x", "[nodes, features]")
        labels = checked_integers(checked_vector(graph["y"], len(features), "y"), "y")
        return Dataset.of(features, labels, graph["edge_index"])


def _tensors_only(path: Path) -> Any:
    import torch
    from torch_geometric.data.data import Data, DataEdgeAttr, DataTensorAttr
    from torch_geometric.data.storage import GlobalStorage

    try:
        with torch.serialization.safe_globals([Data, DataEdgeAttr, DataTensorAttr, GlobalStorage]):
            return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        # Torch's own message advises turning the protection off.
        raise ValueError("it holds more than tensors, and loading it could run code") from error


for _name, (_folder, _size) in _GRAPHS.items():
    _megabytes = (4 * _size.nodes * _size.features + 32 * _size.edges) / 1e6
    _file = RemoteFile(f"tape/{_folder}/graph.pt", f"{_URL}/{_folder}/graph.pt", _megabytes)
    add_source(Source(_name, partial(load_tape, _file.path), _size, (_file,)))
