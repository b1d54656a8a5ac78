"""Labels, and lists of nodes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.types import Array, Bools, Ints
from nodehone.data.readers.classes import is_missing
from nodehone.data.readers.formats import as_table, load, name_of
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.table import (
    Column,
    Table,
    is_id_name,
    is_number,
    is_unnamed,
    key_of,
    listed,
)

_KEYS = ("y", "labels", "label", "node_labels")
_LABEL_NAMES = (
    *("label", "labels", "class", "y", "y_true", "true_label", "target", "category"),
    *("class_id", "label_id", "class_name"),
)
_SPLIT_NAMES = ("split", "role", "part", "subset")
_PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
    **dict.fromkeys(("", "none", "unlabelled", "unlabeled"), ""),
}
_TRUTH = {"1": True, "true": True, "0": False, "false": False}


@dataclass(frozen=True, eq=False)
class LabelTable:
    """The columns of a labels file. Without ``ids`` it has a row for each node."""

    table: Table
    ids: Column | None
    label_column: int
    split: Column | None

    def nodes(self, nodes: Nodes, notes: list[str]) -> Ints:
        """The node in each row."""
        return nodes.by_position(self.table, notes) if self.ids is None else nodes.find(self.ids)

    def by_node(self, values: Array, of_row: Ints, nodes: Nodes, blank: float) -> Array:
        """Each row's value at its node. A node may be repeated, but not with another label."""
        rows = np.flatnonzero((values != blank) & ~np.isnan(values))
        gathered = np.full(len(nodes), blank, dtype=values.dtype)
        gathered[of_row[rows[::-1]]] = values[rows[::-1]]
        if len(clashes := rows[gathered[of_row[rows]] != values[rows]]):
            second, node = clashes[0], of_row[clashes[0]]
            first = rows[of_row[rows] == node][0]
            now, before = (self.table.row(row)[self.label_column] for row in (second, first))
            raise InputError(
                f'{self.table.place(second)} labels the node "{nodes.names[node]}" as "{now}", but '
                f'{self.table.position(first)} as "{before}"; keep one label for each node.'
            )
        return gathered

    def targets(self) -> Array:
        """Each row's label as a value, with NaN for none."""
        column = self.table.text(self.label_column)
        blank = np.array([is_missing(text) and not is_number(text) for text in column.values])
        filled = self.table.without_cells(self.label_column, blank[column.codes])
        targets = filled.numbers([self.label_column])[:, 0].astype(np.float64)
        if np.isinf(targets).any():
            place = self.table.place(int(np.isinf(targets).argmax()))
            raise InputError(f"{place}: the label is infinite; correct it, or leave it empty.")
        return targets

    def only(self, rows: Bools) -> Self:
        """With the labels of all other rows blanked, so that they are never read."""
        return replace(self, table=self.table.without_cells(self.label_column, ~rows))

    def part(self, part: str, of_row: Ints) -> Ints:
        """The nodes that the `split` column gives to ``train``, ``val`` or ``test``."""
        if self.split is None:
            return of_row[:0]
        for code, value in enumerate(self.split.values):
            if value.casefold() not in _PARTS:
                raise InputError(
                    f'{self.split.place(code)}: the split is "{value}"; write train, val or '
                    "test, or leave it empty."
                )
        chosen = np.array([_PARTS[value.casefold()] == part for value in self.split.values])
        return np.unique(of_row[chosen[self.split.codes]])


def _is_label_name(name: str) -> bool:
    return key_of(name) in _LABEL_NAMES


def _is_node_name(name: str) -> bool:
    return is_id_name(name) and not _is_label_name(name)


def _is_labels_header(row: list[str]) -> bool:
    if any(map(_is_node_name, row)):
        return True
    known = [_is_label_name(name) or key_of(name) in _SPLIT_NAMES for name in row]
    return sum(known) == len(row) or (any(known) and is_unnamed(row[0]))


def read_labels(source: Any, nodes: Nodes | None, notes: list[str]) -> LabelTable:
    """Without ``nodes``, a header of unusual names is not recognised."""
    name = name_of(source, "labels")
    table = as_table(load(source, name, _KEYS, notes), name).under_header(
        lambda row: _is_labels_header(row) and not (nodes and nodes.could_be(row[0])), notes
    )
    if nodes is not None:
        table = _below_heading(table, nodes, notes)
    split = table.find(lambda name: key_of(name) in _SPLIT_NAMES)[:1]
    if not table.header and table.width == 3 and _holds(table, 2, _PARTS.__contains__):
        split = [2]
    free = [column for column in range(table.width) if column not in split]
    ids = table.find(_is_node_name)[:1]
    if ids and len(free) > 2:
        free = [column for column in free if column not in table.find(is_unnamed)]
    labels = table.find(_is_label_name)
    if not ids and len(free) > 1:
        ids = [column for column in free if column not in labels][:1]
    labels = labels or [column for column in free if column not in ids]
    if len(labels) != 1:
        found = listed(table.header) if table.header else f"{table.width} columns and no header"
        raise InputError(
            f"{name} has {found}, so the labels cannot be told; give it the columns node and "
            "label, with one class a row."
        )
    first_of = [table.text(columns[0]) if columns else None for columns in (ids, split)]
    return LabelTable(table, first_of[0], labels[0], first_of[1])


def read_node_list(source: Any, argument: str, nodes: Nodes, notes: list[str]) -> Column | Ints:
    """A column of node ids; or, from a mask with an entry for each node, the nodes themselves."""
    name = name_of(source, argument)
    keys = (f"{argument}_mask", f"{argument}_index", f"{argument}_idx", argument)
    table = as_table(load(source, name, keys, notes), name)
    table = table.under_header(
        lambda row: any(map(is_id_name, row)) and not nodes.could_be(row[0]), notes
    )
    table = _below_heading(table, nodes, notes)
    named = table.find(is_id_name)
    free = [column for column in range(table.width) if column not in table.find(is_unnamed)]
    if len(free) > 1 and any(_holds(table, column, _is_flag) for column in free[1:]):
        raise InputError(
            f"{name} has {table.width} columns, one of which marks rows; list only the ids of "
            "the nodes meant, or give one mask."
        )
    column = table.text((named or free or [0])[0])
    flags = [_TRUTH.get(value.casefold()) for value in column.as_written()]
    if None in flags or (len(table) <= 2 and all(map(nodes.could_be, column.values))):
        return column
    return np.sort(nodes.by_position(table, notes)[np.array(flags)[column.codes]])


def _is_flag(text: str) -> bool:
    return text in _TRUTH or text in _PARTS


def _holds(table: Table, column: int, expected: Callable[[str], bool]) -> bool:
    return all(expected(text.casefold()) for text in table.sample(column))


def _below_heading(table: Table, nodes: Nodes, notes: list[str]) -> Table:
    """Take the first row as a header of unknown names, if it cannot be data."""
    if not table.may_hold_header:
        return table
    first = table.row(0)
    if table.width == 1 and len(table) - len(nodes) in (0, 1):
        heading = len(table) > len(nodes)
    else:
        recurs = table.width > 1 and (table.text(1).codes == 0).sum() > 1
        heading = not (recurs or nodes.could_be(first[0]) or first[0].casefold() in _TRUTH)
    if heading:
        notes.append(f"{table.place(0)} ({listed(first)}) was taken as the header.")
    return table.below(0) if heading else table
