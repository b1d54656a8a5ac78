"""Data sets, splits and noise fields as array files."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.graph import Graph, Sparse
from nodehone.core.roles import Split
from nodehone.core.types import Array, Options
from nodehone.data.corruption import NoiseField
from nodehone.store.arrays import ArrayFile, grouped, write_arrays


def _split_arrays(split: Split) -> dict[str, Array]:
    return {"train": split.train, "val": split.val, "test": split.test, **split.extra}


def _split_from(arrays: dict[str, Array]) -> Split:
    return Split(arrays.pop("train"), arrays.pop("val"), arrays.pop("test"), arrays)


def write_split(path: Path, split: Split) -> None:
    write_arrays(path, "split", _split_arrays(split).items())


def read_split(path: Path) -> Split:
    return _split_from(dict(ArrayFile(path, "split")))


def _graph_arrays(graph: Graph) -> list[tuple[str, Array]]:
    structure = [("indptr", graph.indptr), ("indices", graph.indices)]
    return structure + grouped("edges", graph.edge_values)


def _graph_from(arrays: Mapping[str, Array]) -> Graph:
    weights, outgoing = (arrays.get(f"edges/{name}") for name in ("weights", "outgoing"))
    return Graph(arrays["indptr"], arrays["indices"], weights=weights, outgoing=outgoing)


def graph_arrays(graph: Graph) -> list[tuple[str, Array]]:
    """With its relations. :func:`types_of` gives what the header must hold of it."""
    arrays = _graph_arrays(graph)
    for number, relation in enumerate(graph.relations.values()):
        arrays += grouped(f"relations/{number}", dict(_graph_arrays(relation)))
    return arrays


def types_of(graph: Graph) -> Options:
    return {"relations": list(graph.relations), "context": dict(graph.context)}


def graph_in(file: ArrayFile) -> Graph:
    relations = {
        name: _graph_from(file.group(f"relations/{number}"))
        for number, name in enumerate(file.header.get("relations", ()))
    }
    return replace(_graph_from(file), relations=relations, context=file.header.get("context", {}))


def feature_arrays(features: Array | Sparse) -> list[tuple[str, Array]]:
    """The header must hold their ``shape``."""
    if isinstance(features, np.ndarray):
        return [("features", features)]
    parts = {"data": features.data, "indices": features.indices, "indptr": features.indptr}
    return grouped("features", parts)


def features_in(file: ArrayFile) -> Array | Sparse:
    if not (parts := file.group("features")):
        return file["features"]
    csr = (parts["data"], parts["indices"], parts["indptr"])
    return Sparse(csr, shape=tuple(file.header["shape"]))


def write_dataset(path: Path, dataset: Dataset) -> None:
    features, graph = dataset.features, dataset.graph
    arrays = [("labels", dataset.labels), *graph_arrays(graph), *feature_arrays(features)]
    arrays += grouped("attributes", dataset.attributes)
    for kind, splits in dataset.supplied.items():
        for number, split in enumerate(splits):
            arrays += grouped(f"supplied/{kind}/{number}", _split_arrays(split))
    counts = {kind: len(splits) for kind, splits in dataset.supplied.items()}
    shape = list(map(int, features.shape))
    write_arrays(path, "data set", arrays, shape=shape, supplied=counts, **types_of(graph))


def read_dataset(path: Path, *, supplied: bool = False) -> Dataset:
    """Only the split stage needs the ``supplied`` splits, so the others skip them."""
    file = ArrayFile(path, "data set")
    splits = {
        kind: [_split_from(file.group(f"supplied/{kind}/{number}")) for number in range(count)]
        for kind, count in file.header["supplied"].items()
        if supplied
    }
    attributes = file.group("attributes")
    return Dataset(features_in(file), file["labels"], graph_in(file), splits, attributes)


def write_noise_field(path: Path, field: NoiseField) -> None:
    write_arrays(
        path,
        "noise field",
        field.arrays.items(),
        corruption=field.kind,
        options=field.options,
        seed=field.seed,
        fingerprint=field.fingerprint,
    )


def read_noise_field(path: Path) -> NoiseField:
    file = ArrayFile(path, "noise field")
    header = file.header
    return NoiseField(
        header["corruption"], header["options"], header["seed"], dict(file), header["fingerprint"]
    )
