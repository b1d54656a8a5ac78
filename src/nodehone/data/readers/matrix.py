"""A row of numbers for each node: predictions or features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from nodehone.core.checks import as_numpy
from nodehone.core.errors import InputError
from nodehone.core.graph import Sparse
from nodehone.core.types import Floats
from nodehone.data.readers.formats import load, name_of
from nodehone.data.readers.nodes import Nodes, check_once
from nodehone.data.readers.table import (
    Column,
    Table,
    is_fractional,
    is_id_name,
    is_integer,
    is_number,
    is_unnamed,
    key_of,
)

FEATURE_KEYS = ("x", "features", "node_features")
# Often saved beside predictions or features, and never one of them.
_BESIDE = {
    *("label", "labels", "y", "y_true", "true_label", "target", "split", "fold"),
    *("pred", "prediction", "predicted", "y_pred", "confidence"),
    *("train_mask", "val_mask", "test_mask"),
}


@dataclass(frozen=True, eq=False)
class Matrix:
    """``values`` in the order of the rows. An array has no ``ids`` and no column ``names``."""

    table: Table
    values: Floats | Sparse
    ids: Column | None = None
    names: list[str] | None = None

    def nodes(self) -> Nodes:
        if self.ids is None:
            return Nodes.of_rows(self.table.name, len(self.table))
        return Nodes.of_ids(self.ids)

    def title(self, column: int) -> str:
        return f'column "{self.names[column]}"' if self.names else f"value {column + 1}"

    def refuse(self, faulty: Any, cause: str) -> None:
        """Raise an error that names the first of the ``faulty`` values, if there is one."""
        if faulty.any():
            row, column = divmod(int(faulty.argmax()), faulty.shape[1])
            value = self.values[row, column]
            found = "empty or NaN" if np.isnan(value) else f"{value:g}"
            raise InputError(f"{self.table.place(row)}: {self.title(column)} is {found}; {cause}.")


def read_matrix(
    source: Any, argument: str, keys: Sequence[str], notes: list[str], wanted: Sequence[str] = ()
) -> Matrix:
    """Columns named in ``wanted`` are the values; without them, every column of numbers is."""
    name = name_of(source, argument)
    content = load(source, name, keys, notes)
    if isinstance(content, Table):
        return _from_table(_under_header(content, notes), notes, wanted)
    if not sparse.issparse(content):
        content = as_numpy(content, name)
        content = content[:, None] if content.ndim == 1 else content
    if content.ndim != 2 or 0 in content.shape:
        raise InputError(f"{name} has shape {list(content.shape)}; pass one row for each node.")
    values = content if content.dtype == np.float32 else content.astype(np.float64, copy=False)
    return Matrix(Table(name, [range(values.shape[0])]), values)


def read_features(source: Any, notes: list[str]) -> Matrix:
    features = read_matrix(source, "features", FEATURE_KEYS, notes)
    values = features.values
    if isinstance(values, np.ndarray):
        features.refuse(~np.isfinite(values), "every feature must be a finite number")
    elif not np.isfinite(values.data).all():
        raise InputError(f"{features.table.name} holds NaN or infinite values; replace them.")
    return features


def in_node_order(matrix: Matrix, nodes: Nodes, notes: list[str]) -> Floats | Sparse:
    """The values of a table that did not define ``nodes``, but has a row for each."""
    if matrix.ids is None:
        of_row = nodes.by_position(matrix.table, notes)
    else:
        of_row = nodes.find(matrix.ids)
        check_once(of_row, matrix.table, nodes.names)
        if len(missing := np.setdiff1d(nodes.of_row, of_row)):
            raise InputError(
                f'{matrix.table.name} has no row for the node "{nodes.names[missing[0]]}" of '
                f"{nodes.source}; give one row for each node."
            )
    return matrix.values[np.argsort(of_row)]


def _under_header(table: Table, notes: list[str]) -> Table:
    table = table.under_header(
        lambda row: any(map(is_id_name, row)) and not any(map(is_fractional, row)), notes
    )
    if not table.may_hold_header or len(table) == 1:
        return table
    first, last = table.row(0), table.row(len(table) - 1)
    if any(map(is_fractional, first)):
        return table
    words = any(not is_number(top) and is_number(end) for top, end in zip(first, last, strict=True))
    # A data frame without column names is saved under 0, 1, 2, ...
    numbered = first[0 if is_number(first[0]) else 1 :]
    counts = any(numbered == [str(n + start) for n in range(len(numbered))] for start in (0, 1))
    floats = not all(cell.isdigit() for cell in last[len(first) - len(numbered) :])
    counted = counts and floats and (len(numbered) > 2 or any("." in cell for cell in last))
    return table.below(0) if words or counted else table


def _from_table(table: Table, notes: list[str], wanted: Sequence[str]) -> Matrix:
    samples = [table.sample(column) for column in range(table.width)]
    textual = [2 * sum(map(is_number, sample)) < len(sample) for sample in samples]
    id_column = _id_column(table, samples, textual, notes)
    others = [column for column in range(table.width) if column != id_column]
    header = table.header or [""] * table.width
    if table.header:
        others = [column for column in others if not is_unnamed(header[column]) or column > 0]
    folded = {name.casefold() for name in wanted}
    kept = [column for column in others if header[column].casefold() in folded]
    if not wanted or len(kept) < len(folded):
        kept = [
            column
            for column in others
            if not textual[column] and not _is_beside(header[column], samples[column])
        ]
    if not kept:
        raise InputError(
            f"{table.place(0)} has no column of numbers; give each node a row of numbers, "
            "separated by commas, semicolons, tabs or spaces."
        )
    if unused := [table.title(column) for column in others if column not in kept]:
        notes.append(f"{table.name}: left out {', '.join(unused[:5])}.")
    return Matrix(
        table,
        table.numbers(kept),
        None if id_column is None else table.text(id_column),
        [header[column] for column in kept] if table.header else None,
    )


def _is_beside(name: str, sample: list[str]) -> bool:
    key = key_of(name)
    return key in _BESIDE and (key == "confidence" or all(map(is_integer, sample)))


def _id_column(
    table: Table, samples: list[list[str]], textual: list[bool], notes: list[str]
) -> int | None:
    """One that is named so; else one of distinct texts; else a first of distinct whole numbers."""
    whole = [not any(map(is_fractional, sample)) for sample in samples]
    named = [column for column in table.find(is_id_name) if whole[column] or textual[column]]
    if named:
        return min(named, key=lambda column: "node" not in table.title(column).casefold())
    distinct = [len(set(sample)) > max(2, 0.9 * len(sample)) for sample in samples]
    guesses = [column for column in range(table.width) if textual[column] and distinct[column]]
    if not guesses and table.header and is_unnamed(table.header[0]):
        return 0
    if not guesses and table.width > 1 and (textual[0] or (whole[0] and distinct[0])):
        guesses = [0]
    if not guesses:
        return None
    if not table.header or not is_unnamed(table.header[guesses[0]]):
        notes.append(f"{table.name}: {table.title(guesses[0])} was taken as the node ids.")
    return guesses[0]
