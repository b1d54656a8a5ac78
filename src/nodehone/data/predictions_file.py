"""A file of predictions that were made elsewhere, in a data set's order of nodes and classes."""

from collections.abc import Mapping
from pathlib import Path

from nodehone.core.dataset import Dataset
from nodehone.core.errors import InputError
from nodehone.core.types import Floats, Options
from nodehone.data.own import own_names
from nodehone.data.readers.classes import both_classes, columns_named, without_prefix
from nodehone.data.readers.given import Contents, Given, read_given
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.predictions import Kind
from nodehone.data.readers.table import is_integer, listed


def read_readouts(
    path: Path, kind: Kind | None, dataset: Dataset, files: Mapping[str, Path], options: Options
) -> dict[str, Floats]:
    """As a backbone gives them. ``files`` and ``options`` are those of a user's own data set.

    Other data sets know their nodes and classes by number. What was assumed goes to the job's log.
    """
    ids, names = own_names(files, **options) if files else (None, None)
    found = read_given(Given(path, kind=kind, regression=dataset.is_regression))
    print(*found.warnings, *found.notes, sep="\n")
    values = found.values[_rows(found.nodes, ids or list(map(str, range(dataset.num_nodes))))]
    if not dataset.is_regression:
        values = values[:, _columns(found, names or list(map(str, range(dataset.num_classes))))]
    return {"logits" if found.kind in ("logits", "values") else "probs": values}


def _columns(found: Contents, classes: list[str]) -> list[int]:
    """Each class's column: by its heading, or else by its number."""
    source, headings = found.nodes.source, found.classes
    if len(headings) != len(classes):
        raise InputError(
            f"{source} has {len(headings)} columns of classes, but the data set has "
            f"{len(classes)} ({listed(classes)}); give each class a column."
        )
    if found.columns and len(found.columns) == 1:
        headings = both_classes(found.columns[0], classes) or headings
    for naming in (headings, without_prefix(headings)):
        if len(named := [c for c in columns_named(classes, naming) if c is not None]) == len(
            naming
        ):
            return named
    if not all(map(is_integer, without_prefix(headings))):
        raise InputError(
            f"{source} has the columns {listed(headings)}, but the data set's classes are "
            f"{listed(classes)}; rename the columns."
        )
    return list(range(len(classes)))


def _rows(nodes: Nodes, ids: list[str]) -> list[int]:
    if len(nodes) != len(ids):
        raise InputError(
            f"{nodes.source} has {len(nodes):,} rows, but the data set has {len(ids):,} nodes; "
            "give every node a row."
        )
    if not nodes.named and not all(text.isdecimal() for text in ids):
        raise InputError(f"{nodes.source} has no node ids; add a `node` column.")
    rows = list(map(nodes.number_of, ids)) if nodes.named else list(range(len(ids)))
    if -1 in rows:
        raise InputError(f'{nodes.source} has no row for the node "{ids[rows.index(-1)]}"; add it.')
    return rows
