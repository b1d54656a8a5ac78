"""Features, of which none may be a label, a split, a row number or a prediction."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from nodehone.core.checks import LARGEST, checked_sparse
from nodehone.core.dataset import labelled
from nodehone.core.errors import InputError, listed
from nodehone.core.graph import Sparse
from nodehone.core.types import Array, Bools, Floats
from nodehone.data.readers.formats import load
from nodehone.data.readers.matrix import (
    Match,
    Matrix,
    is_beside,
    is_whole,
    read_matrix,
    under_header,
)
from nodehone.data.readers.nodes import Nodes, check_once
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.table import ENOUGH_ROWS, Table, is_number, key_of

KEYS = ("x", "features", "node_features", "node_feat")
# These head the labels in one data set and a feature in the next, so the cells decide.
_MAY_BE_FEATURES = ("class", "category", "seed", "epoch")


def read_features(
    source: Any,
    reading: Reading,
    match: Match,
    taken: Collection[int] = (),
    argument: str = "features",
    wanted: list[str] | None = None,
) -> Matrix:
    """``wanted`` are the headings that a chain was fitted on. They choose and order the columns."""
    if isinstance(table := load(source, argument, KEYS, reading), Table) and reading.reads_types:
        source = _with_levels(table, reading, taken, argument, fitted=wanted is not None) or source
    choose = partial(_columns_headed, wanted) if wanted else _feature_columns
    matrix = read_matrix(source, argument, KEYS, reading, match, choose, taken)
    if wanted and matrix.names is None:
        reading.note(
            f"{matrix.table.name} has no headings; its columns were taken as the chain's features "
            f"{listed(wanted, 5)}, in that order."
        )
    return matrix


def _with_levels(
    table: Table, reading: Reading, taken: Collection[int], argument: str, *, fitted: bool
) -> Table | None:
    """With a further column of 0 and 1 for each level of each category."""
    table = under_header(table, argument, reading)
    columns, header = list(table.columns), list(table.header or ())
    skipped = {*taken, *reading.named(table, argument)["ignore"]}
    for number, heading in enumerate(table.header or ()):
        if fitted and heading not in reading.levels:
            continue
        if not fitted:
            if (
                number in skipped
                or is_beside(table, number)
                or any(map(is_number, table.sample(number)))
            ):
                continue
            found = sorted(filter(None, table.text(number).values))
            if not 1 < len(found) <= min(100, len(table) / 2):
                continue
            reading.levels[heading] = found
        for level in reading.levels[heading]:
            columns.append(pa.array(table.text(number).where(level.__eq__).astype(np.float32)))
            header.append(f"{heading}={level}")
        header[number] = ""
    return replace(table, columns=columns, header=header) if len(columns) > table.width else None


def _columns_headed(wanted: list[str], table: Table, numeric: list[int]) -> list[int]:
    if not table.header:
        return _feature_columns(table, numeric)
    places = defaultdict(list)
    for column, heading in enumerate(table.header):
        places[heading].append(column)
    if missing := list(Counter(wanted) - Counter(table.header)):
        raise InputError(
            f"{table.name} lacks the feature {listed(missing, 5)}, which the chain was fitted on; "
            "add or rename that column, or fit the chain again."
        )
    return [places[heading].pop(0) for heading in wanted]


def _feature_columns(table: Table, numeric: list[int]) -> list[int]:
    keys = list(map(key_of, table.header or [""] * table.width))
    kept = [c for c in numeric if keys[c] in _MAY_BE_FEATURES or not is_beside(table, c)]
    return [c for c in kept if keys[c] != "confidence" and not _counts_rows(table, c)]


def _counts_rows(table: Table, column: int) -> bool:
    last = table.columns[column][-1].as_py()
    may = len(table) >= ENOUGH_ROWS and str(last) in (str(len(table)), str(len(table) - 1))
    return may and is_whole(table, column) and table.text(column).counts_rows


def in_node_order(
    matrix: Matrix,
    nodes: Nodes,
    reading: Reading,
    labels: Array | None = None,
    what: str = "features",
) -> tuple[Floats | Sparse, list[str] | None]:
    """The finite values and their headings, less any column that gives the ``labels`` away."""
    rows = _row_of_each_node(matrix, nodes, reading)
    if labels is not None and matrix.columns:
        known = labelled(labels)[:5000]
        leaks = _repeat_labels(np.asarray(matrix.values[rows[known]]), labels[known])
        matrix = _without(matrix, leaks, reading) if leaks.any() else matrix
    values = matrix.values
    if isinstance(values, np.ndarray):
        faulty = np.abs(values) > LARGEST if what == "features" else ~(np.abs(values) <= LARGEST)
        matrix.refuse(faulty, "every feature must be a finite number within ±1e38")
    else:
        checked_sparse(values, matrix.table.name, gaps=True)
    reading.count(what, values.shape[1], matrix.origin)
    return values[rows], matrix.names


def _row_of_each_node(matrix: Matrix, nodes: Nodes, reading: Reading) -> Array:
    if matrix.ids is None and nodes.types is not None and len(matrix.table) == len(nodes.types):
        return np.argsort(nodes.of_listed)
    if matrix.ids is None:
        return np.argsort(nodes.by_position(matrix.table, reading))
    of_row = nodes.find(matrix.ids, reading)
    check_once(of_row, matrix.table, nodes.names)
    if len(missing := np.setdiff1d(nodes.of_row, of_row)):
        raise InputError(
            f'{matrix.table.name} has no row for the node "{nodes.names[missing[0]]}" of '
            f"{nodes.source}; give one row for each node."
        )
    return np.argsort(of_row)[-len(nodes) :]  # dropped rows come first


def _repeat_labels(values: Floats, labels: Array) -> Bools:
    """The columns that equal the values, or are the same within each class but not for all."""
    none = np.zeros(values.shape[1], dtype=bool)
    if labels.dtype.kind == "f":
        equal = np.isclose(values, labels[:, None], rtol=1e-5, atol=0).all(axis=0)
        return none | (equal & (len(labels) >= ENOUGH_ROWS))
    groups = [values[labels == c] for c in np.flatnonzero(np.bincount(labels) >= ENOUGH_ROWS / 2)]
    if len(groups) < 2:
        return none
    steady = np.logical_and.reduce([(group == group[0]).all(axis=0) for group in groups])
    return np.asarray(steady & (np.ptp([group[0] for group in groups], axis=0) > 0))


def _without(matrix: Matrix, leaks: Bools, reading: Reading) -> Matrix:
    table, kept = matrix.table, np.flatnonzero(~leaks).tolist()
    titles = ", ".join(table.title(matrix.columns[n]) for n in np.flatnonzero(leaks)[:5])
    if not kept:
        raise InputError(f"{table.name} holds nothing but the labels, in {titles}; add features.")
    reading.note(f"{table.name}: left out {titles}, as the labels can be read from there.")
    return replace(
        matrix,
        values=matrix.values[:, kept],
        names=matrix.names and [matrix.names[n] for n in kept],
        columns=[matrix.columns[n] for n in kept],
    )
