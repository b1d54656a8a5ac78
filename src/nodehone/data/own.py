"""A data set made from the user's own files."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from nodehone.core.dataset import UNLABELLED, Dataset
from nodehone.core.errors import InputError
from nodehone.core.roles import Split
from nodehone.core.types import Array
from nodehone.data.npz import describe_npz, load_npz
from nodehone.data.readers import edges
from nodehone.data.readers.classes import classes_among
from nodehone.data.readers.formats import rough_shape
from nodehone.data.readers.labels import LabelTable, read_labels
from nodehone.data.readers.limits import MAX_CLASSES
from nodehone.data.readers.matrix import FEATURE_KEYS, read_features
from nodehone.data.source import Size

_SEPARATE = ("edges_file", "features_file", "labels_file")
# The keys of a data set's config entry that name files.
FILE_KEYS = ("file", *_SEPARATE)


def describe_own(
    files: Mapping[str, Path], *, regression: bool = False, directed: bool = False
) -> tuple[Size, int]:
    """The size and the number of supplied splits, found cheaply enough to plan with."""
    if set(files) == {"file"}:
        return describe_npz(files["file"], regression=regression)
    if set(files) != set(_SEPARATE):
        raise InputError(
            f"it names {', '.join(files)}; give either `file`, or all of {', '.join(_SEPARATE)}."
        )
    nodes, features = (*rough_shape(files["features_file"], FEATURE_KEYS), 1)[:2]
    pairs = max(rough_shape(files["edges_file"], edges.KEYS))
    labels = read_labels(files["labels_file"], None, [])
    classes = 0 if regression else len(_classes(labels)[0])
    return Size(nodes, pairs, features, classes), int(labels.split is not None)


def load_own(
    files: Mapping[str, Path], *, regression: bool = False, directed: bool = False
) -> Dataset:
    """Read the files. The keywords are the options of the data set's config entry.

    What the readers assumed is printed, and so goes to the job's log.
    """
    if "file" in files:
        return load_npz(files["file"], regression=regression, directed=directed)
    notes: list[str] = []
    features = read_features(files["features_file"], notes)
    nodes = features.nodes()
    links = edges.read_edges(files["edges_file"], nodes, notes)
    labels = read_labels(files["labels_file"], nodes, notes)
    nodes = nodes.counted_as([*links.ends, labels.ids], notes)
    of_row = labels.nodes(nodes, notes)
    values, blank = (labels.targets(), np.nan) if regression else (_classes(labels)[1], UNLABELLED)
    dataset = Dataset.of(
        features.values[np.argsort(nodes.of_row)],
        labels.by_node(values, of_row, nodes, blank),
        links.graph(nodes, notes, directed=directed),
    )
    if labels.split is not None:
        train, val, test = (labels.part(part, of_row) for part in ("train", "val", "test"))
        dataset.supplied["public"] = [Split(train, val, test)]
    for note in notes:
        print(note)
    return dataset


def _classes(labels: LabelTable) -> tuple[list[str], Array]:
    names, classes = classes_among(labels.table.text(labels.label_column))
    if not 2 <= len(names) <= MAX_CLASSES:
        raise InputError(
            f"{labels.table.name} holds {len(names):,} distinct labels, but there must be from 2 "
            f"to {MAX_CLASSES:,} classes; if the labels are values, set `regression: true`."
        )
    return names, classes
