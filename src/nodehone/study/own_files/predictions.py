"""A file of predictions that were made elsewhere, in a data set's order of nodes and classes."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from nodehone.core.context import with_context
from nodehone.core.dataset import Dataset
from nodehone.core.errors import InputError, listed
from nodehone.core.problem import Problem
from nodehone.core.types import Floats, Ints, Options
from nodehone.data.readers.classes import are_numbered, both_classes, in_order_of
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.predictions import Kind
from nodehone.data.readers.sources import Given
from nodehone.study.own_files.dataset import own_names


def read_readouts(
    path: Path, kind: Kind | None, dataset: Dataset, files: Mapping[str, Path], options: Options
) -> dict[str, Floats]:
    """As a backbone gives them. ``files`` and ``options`` are those of a user's own data set.

    Other data sets know their nodes and classes by number. What was assumed goes to the job's log.
    """
    ids, names = own_names(files, **options) if files else (None, None)
    found = read_problem(Given(path, kind=kind, regression=dataset.target.is_values))
    print(*found.warnings, *found.notes, sep="\n")
    values = found.output[
        _rows(found, ids or list(map(str, range(dataset.graph.num_predicted))), path.name)
    ]
    values = with_context(values, dataset.graph)
    if found.target.is_values:
        return {"logits": values}
    columns = _columns(found, names or list(dataset.target.classes), path.name)
    return {"logits" if found.is_logits else "probs": values[:, columns]}


def _columns(found: Problem, classes: list[str], source: str) -> list[int]:
    """Each class's column: by its heading, or else by its number."""
    headings, written = list(found.classes), found.layout.headings
    if len(headings) != len(classes):
        raise InputError(
            f"{source} has {len(headings)} columns of classes, but the data set has "
            f"{len(classes)} ({listed(classes)}); give each class a column."
        )
    if written and len(written) == 1:
        headings = both_classes(written[0], classes) or headings
    if order := in_order_of(headings, classes):
        return list(map(order.index, range(len(order))))
    if not are_numbered(headings):
        raise InputError(
            f"{source} has the columns {listed(headings)}, but the data set's classes are "
            f"{listed(classes)}; rename the columns."
        )
    return list(range(len(classes)))


def _rows(found: Problem, ids: list[str], source: str) -> Ints:
    if found.num_nodes != len(ids):
        raise InputError(
            f"{source} has {found.num_nodes:,} rows, but the data set has {len(ids):,} nodes; "
            "give every node a row."
        )
    if not found.ids and not all(text.isdecimal() for text in ids):
        raise InputError(f"{source} has no node ids; add a `node` column.")
    rows = found.numbers_of(ids) if found.ids else np.arange(len(ids))
    if rows.min() < 0:
        raise InputError(f'{source} has no row for the node "{ids[rows.argmin()]}"; add it.')
    return rows
