"""A data set made from the user's own files."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.errors import InputError
from nodehone.core.escapes import escaped
from nodehone.core.options import options_for
from nodehone.core.roles import Split
from nodehone.core.target import UNLABELLED
from nodehone.core.types import Array
from nodehone.data.readers import edges, features
from nodehone.data.readers.classes import classes_among
from nodehone.data.readers.evidence import match_with
from nodehone.data.readers.formats import are_same, rough_shape
from nodehone.data.readers.graphs import graph_of, read_parts
from nodehone.data.readers.labels import LabelTable, read_labels
from nodehone.data.readers.limits import MAX_CLASSES, within_memory
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.reading import Reading, ReadingOptions
from nodehone.data.readers.sources import Given
from nodehone.data.readers.splits import PARTS
from nodehone.data.readers.table import Column, is_fractional
from nodehone.data.readers.values import holds_numbers
from nodehone.data.source import Size
from nodehone.study.own_files.npz import describe_npz, load_npz

_SEPARATE = ("edges_file", "features_file", "labels_file")
# The keys of a data set's config entry that name files.
FILE_KEYS = ("file", *_SEPARATE, "links_file")

Texts = list[str | int] | str | int


@within_memory()
def describe_own(
    files: Mapping[str, Path], *, regression: bool = False, directed: bool = False, **options: Any
) -> tuple[Size, int]:
    """The size and the number of supplied splits, found cheaply enough to plan with."""
    if set(files) == {"file"}:
        return describe_npz(files["file"], regression=regression)
    if set(files) - {"links_file"} != set(_SEPARATE):
        raise InputError(
            f"it names {', '.join(files)}; give either `file`, or all of {', '.join(_SEPARATE)}."
        )
    reading = Reading(ReadingOptions.of(**options))
    nodes, width = (*rough_shape(files["features_file"], "features", features.KEYS, reading), 1)[:2]
    pairs = max(rough_shape(files["edges_file"], "edges", edges.KEYS, reading))
    labels = _label_table(files, None, reading, regression)
    classes = 0 if regression else len(_classes(labels)[0])
    return Size(nodes, pairs, width, classes), int(_has_split(labels))


@within_memory()
def load_own(
    files: Mapping[str, Path],
    *,
    regression: bool = False,
    directed: bool = False,
    columns: dict[str, Texts] | None = None,
    drop_unknown: bool = False,
    unlabelled: Texts | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read the files. The keywords are the options of the data set's config entry.

    What was read and assumed is printed, and so goes to the job's log.
    """
    if "file" in files:
        return load_npz(files["file"], regression=regression, directed=directed)
    reading = Reading(ReadingOptions.of(**options_for(ReadingOptions.of, locals())))
    dataset = _read_tables(files, reading, regression, directed)[0]
    print(reading.summary, *map(escaped, [*reading.warnings, *reading.all_notes()]), sep="\n")
    return dataset


def own_names(
    files: Mapping[str, Path], *, regression: bool = False, directed: bool = False, **options: Any
) -> tuple[list[str] | None, list[str] | None]:
    """The ids of the data set's nodes and the names of its classes, in its order, if it has any."""
    if "file" in files:
        return None, None
    reading = Reading(ReadingOptions.of(**options))
    _, nodes, classes = _read_tables(files, reading, regression, directed)
    return nodes.names if nodes.named else None, classes


def _read_tables(
    files: Mapping[str, Path], reading: Reading, regression: bool, directed: bool
) -> tuple[Dataset, Nodes, list[str] | None]:
    match = match_with([partial(edges.load_edges, files["edges_file"], reading)])
    taken: set[int] = set()
    if are_same(files["features_file"], files["labels_file"]):
        taken = _label_table(files, None, reading, regression).used
    matrix = features.read_features(files["features_file"], reading, match, taken)
    nodes = matrix.nodes()
    links = read_parts(
        Given(None, files["edges_file"], links=files.get("links_file")), nodes, reading
    )
    table = _label_table(files, nodes, reading, regression)
    reading.check_all_found()
    nodes = nodes.counted_as([*links[0].ends, table.ids], reading)
    of_row = table.nodes(nodes, reading)
    table = table.only(of_row >= 0)
    classes, values = (None, table.targets()) if regression else _classes(table)
    labels = table.by_node(values, of_row, nodes, np.nan if regression else UNLABELLED)
    reading.count("nodes", len(nodes), matrix.origin_of_nodes)
    rows, _ = features.in_node_order(matrix, nodes, reading, labels)
    dataset = Dataset.of(rows, labels, graph_of(links, nodes, reading, directed=directed))
    if _has_split(table):
        train, val, test = (table.part(part, of_row) for part in PARTS)
        dataset.supplied["public"] = [Split(train, val, test)]
    reading.count("labels", len(dataset.labelled), table.origin)
    return dataset, nodes, classes


def _label_table(
    files: Mapping[str, Path], nodes: Nodes | None, reading: Reading, regression: bool
) -> LabelTable:
    fits = holds_numbers if regression else _holds_categories
    return read_labels(files["labels_file"], nodes, reading, [fits])


def _holds_categories(column: Column) -> bool:
    few = 1 < len(column.values) <= MAX_CLASSES and column.variety <= 0.5
    return few and not any(map(is_fractional, column.values))


def _has_split(labels: LabelTable) -> bool:
    return labels.parts.keys() >= set(PARTS)


def _classes(labels: LabelTable) -> tuple[list[str], Array]:
    names, classes = classes_among(labels.labels)
    if not 2 <= len(names) <= MAX_CLASSES:
        raise InputError(
            f"{labels.table.name} holds {len(names):,} distinct labels, but there must be from 2 "
            f"to {MAX_CLASSES:,} classes; if the labels are values, set `regression: true`."
        )
    return names, classes
