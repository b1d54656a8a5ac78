"""A table of labels."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from nodehone.core.errors import InputError, listed
from nodehone.core.types import Array, Bools, Ints
from nodehone.data.readers.classes import is_missing, multi_label_error
from nodehone.data.readers.formats import as_table, load, name_of
from nodehone.data.readers.headings import (
    is_label_name,
    is_node_name,
    is_prediction_name,
    is_split_name,
)
from nodehone.data.readers.ids import as_option, id_column, is_row_name, two_readings
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.splits import Marks, holds_truths, marked_by, parts_in
from nodehone.data.readers.table import ENOUGH_ROWS, Column, Table, is_number, is_unnamed, key_of

_KEYS = ("y", "labels", "label", "node_labels")
FACTS = ("weight", "time", "group")
_HEADINGS = {
    "weight": r"((label|sample|sampling)_?)?weight",
    "time": r"(label_?)?(time|timestamp|date|datetime)|label+ed_(at|on)",
    "group": r"(label_?)?group(_?id)?",
    "audit": r"(is_?|in_?)?audit(ed|_?mask)?",
}
# Whether a column could be the labels.
Fits = Callable[[Column], bool]


@dataclass(frozen=True, eq=False)
class LabelTable:
    """The columns of a labels file. Without ``ids`` it has a row for each node."""

    table: Table
    ids: Column | None
    label_column: int
    parts: dict[str, Marks]
    facts: dict[str, int]

    @property
    def labels(self) -> Column:
        return self.table.text(self.label_column)

    @property
    def used(self) -> set[int]:
        """The columns of the labels and of the split."""
        marking = (marks.column.number for marks in self.parts.values())
        return {self.label_column, *marking, *self.facts.values()}

    @property
    def origin(self) -> str:
        ids = f"nodes in {self.ids.title}" if self.ids else "a row for each node"
        return f"{self.table.name}, {self.table.title(self.label_column)}, with {ids}"

    def nodes(self, nodes: Nodes, reading: Reading) -> Ints:
        """The node in each row, or -1 for one that is dropped."""
        return nodes.find(self.ids, reading) if self.ids else nodes.by_position(self.table, reading)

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
        blank = self.labels.where(lambda text: is_missing(text) and not is_number(text))
        filled = self.table.without_cells(self.label_column, blank)
        targets = filled.numbers([self.label_column])[:, 0].astype(np.float64)
        if np.isinf(targets).any():
            place = self.table.place(int(np.isinf(targets).argmax()))
            raise InputError(f"{place}: the label is infinite; correct it, or leave it empty.")
        return targets

    def only(self, rows: Bools) -> Self:
        """With the labels of all other rows blanked, so that they are never read."""
        blanked = self.table if rows.all() else self.table.without_cells(self.label_column, ~rows)
        return replace(self, table=blanked)

    def part(self, part: str, of_row: Ints) -> Ints:
        """The nodes that the table gives to ``train``, ``val`` or ``test``."""
        rows = self.parts[part].rows if part in self.parts else False
        return np.unique(of_row[rows & (of_row >= 0)]).astype(np.int64)


def load_labels(source: Any, reading: Reading) -> Any:
    return load(source, "labels", _KEYS, reading)


def read_labels(
    source: Any, nodes: Nodes | None, reading: Reading, fits: Sequence[Fits], alone: bool = False
) -> LabelTable:
    """Without ``nodes``, the first row may be mistaken for a header, which does for planning.

    Of ``fits``, the first that any column passes chooses among columns that the headings leave.
    Unless the table is of the labels ``alone``, a column headed ``weight`` may be a feature.
    """
    table = as_table(load_labels(source, reading), name_of(source, "labels"))
    table = reading.under_header(
        table, "labels", lambda row: _is_header(row) and not (nodes and nodes.could_be(row[0]))
    )
    if nodes is not None:
        table = below_heading(table, nodes, reading)
    elif table.may_hold_header and not any(_recurring(table)):
        titled = len(table) >= ENOUGH_ROWS or any(map(is_label_name, table.row(0)))
        table = table.below(0) if titled else table
    named = reading.named(table, "labels")
    facts = {role: named[role][0] for role in _HEADINGS if named[role]}
    taken = {*named["node"], *named["label"], *named["ignore"], *facts.values()}
    parts = parts_in(table, named["split"], taken)
    taken |= {marks.column.number for marks in parts.values()}
    free = [column for column in range(table.width) if column not in taken]
    several = len(free) + len(named["label"]) > 1
    ids = named["node"] or (ids_among(table, free, nodes, "labels") if several else [])
    rest = [column for column in free if column not in ids]
    headed = {
        role: column
        for role, pattern in _HEADINGS.items()
        for column in rest
        if table.header and re.fullmatch(pattern, key_of(table.header[column]))
    }
    others = [column for column in rest if column not in headed.values()] or rest
    label = named["label"][0] if named["label"] else _label_column(table, others, ids, fits)
    facts = {role: c for role, c in headed.items() if alone and c != label} | facts
    if "audit" in facts:
        parts["audit"] = marked_by(table.text(facts.pop("audit")))
    found = LabelTable(table, table.text(ids[0]) if ids else None, label, parts, facts)
    hint = "; if one is each label's time or group, name it in `columns`, as in time=HEADING"
    reading.note_unused(table, [*taken, *ids, *found.used], hint if alone else "")
    blanks = {text.casefold() for text in reading.options.unlabelled}
    return found.only(found.labels.where(lambda text: text.casefold() not in blanks))


def _is_header(row: list[str]) -> bool:
    if any(map(is_node_name, row)):
        return True
    known = [is_label_name(n) or is_split_name(n) for n in row]
    return all(known) or (any(known) and is_unnamed(row[0]))


def below_heading(table: Table, nodes: Nodes, reading: Reading) -> Table:
    """Take the first row as a header of unknown names, if it cannot be data."""
    if not table.may_hold_header:
        return table
    first, recurs = table.row(0), _recurring(table)
    numbered = table.width > 1 and first == list(map(str, range(table.width)))  # as by pandas
    if table.width == 1 and len(table) - len(nodes) in (0, 1):
        heading = len(table) > len(nodes)
    elif numbered:
        heading = recurs[0] or nodes.number_of("0") < 0
    else:
        data = (table.width > 1 and any(recurs)) or holds_truths(table, 0)
        heading = not first[0] or not (data or nodes.could_be(first[0]))
    if heading:
        reading.note(f"{table.place(0)} ({listed(first)}) was taken as the header.")
    elif numbered:
        reading.note(
            f"{table.place(0)} ({listed(first)}) was read as data; remove it if it is a header."
        )
    return table.below(0) if heading else table


def _recurring(table: Table) -> list[bool]:
    """Whether each cell of the first row occurs again in its column, as a heading would not."""
    cells = enumerate(table.row(0))
    return [bool(cell and (table.text(n).codes == 0).sum() > 1) for n, cell in cells]


def ids_among(table: Table, free: list[int], nodes: Nodes | None, argument: str) -> list[int]:
    """The column of node ids, in a table that need not have every node; or none."""

    def match(column: Column) -> float:
        return nodes.share_in(column) if nodes else np.nan

    named = [c for c in table.find(is_node_name) if c in free]
    others = sorted(set(free).difference(table.find(is_label_name)))
    columns = [table.text(c) for c in others if c in named or not _repeats(table.sample(c))]
    columns = [c for c in columns if c.number in named or not nodes or match(c) >= 0.5]
    # A node may have two rows, but labels repeat far more.
    most = max((column.variety for column in columns), default=0)
    fitting = [c.number for c in columns if c.variety >= (0.5 if c.number in named else 0.9) * most]
    if not fitting:
        by_position = (
            nodes and len(table) == len(nodes) and others and _repeats(table.sample(others[0]))
        )
        return [] if by_position else others[:1]
    if len(free) == 2 and not {*named, *table.find(is_row_name)} - {*table.find(is_unnamed)}:
        return fitting[:1]
    partial = nodes is not None and len(table) < len(nodes)
    return [id_column(table, fitting, match, argument, partial=partial)]


def _repeats(sample: list[str]) -> bool:
    return 2 * len(set(sample)) <= len(sample)


def _label_column(table: Table, free: list[int], ids: list[int], fits: Sequence[Fits]) -> int:
    if len(free) == 1:
        return free[0]
    named = [c for c in table.find(is_label_name) if c in free]
    # Gephi's `Label` is a name to display.
    classes = [c for c in named if not _names_nodes(table, c, ids)]
    no_label = [*named, *table.find(is_prediction_name), *table.find(is_row_name)]
    others = [c for c in free if c not in no_label]
    candidates = classes or others or named
    flags = [c for c in candidates if holds_truths(table, c)]
    if flags == candidates and len(flags) > (1 if flags == free and not classes else 2):
        raise _flags_error(table, flags)
    if len(candidates) > 1 or (named and not classes):
        passing = ([c for c in candidates if fit(table.text(c))] for fit in fits)
        candidates = (
            next((found for found in passing if found), []) or classes or named or candidates
        )
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        found = listed(table.header) if table.header else "no header"
        raise InputError(
            f"{table.name} has {found}, and no column is left for the labels; give it the columns "
            "node and label, or name them with `columns`."
        )
    example = as_option(table, "label", candidates[-1])
    raise two_readings(table, "the labels", list(map(table.title, candidates)), example)


def _flags_error(table: Table, flags: list[int]) -> InputError:
    marked = np.sum([marked_by(table.text(c)).rows for c in flags], axis=0)
    if marked.max() > 1:
        return multi_label_error(table.place(int(marked.argmax())))
    return InputError(
        f"{table.name} is one-hot, with a column of 0 and 1 for each class; give it one column "
        "that names each node's class."
    )


def _names_nodes(table: Table, column: int, ids: list[int]) -> bool:
    sample = table.sample(column)
    is_text = not any(map(is_number, sample)) or any(sample == table.sample(c) for c in ids)
    return is_text and len(table) >= ENOUGH_ROWS and table.text(column).variety > 0.8
