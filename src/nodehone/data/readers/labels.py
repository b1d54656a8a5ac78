"""Which column holds the labels, and each one's weight, time and group."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from nodehone.core.errors import InputError
from nodehone.core.target import UNLABELLED
from nodehone.core.threads import ignoring_warnings
from nodehone.core.types import Array, Floats, Ints
from nodehone.data.readers.cells import positions
from nodehone.data.readers.classes import MULTI_LABEL
from nodehone.data.readers.conventions import FACTS, MISSING
from nodehone.data.readers.matrix import matrix_of
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.reading import Reading, ask, option
from nodehone.data.readers.resolver import Resolver
from nodehone.data.readers.table import ENOUGH_ROWS, Column, Fits, truth_of

_DAY_AND_MONTH = r"^\D*(\d\d?)([./ -])(\d\d?)\2(\d{4}|\d\d)\b"
_HAS_YEAR = r"\d{4}|\w+[./ -]+\w+[., /-]+\d\d(?!:)"  # pandas would make one up


def take_labels(resolver: Resolver, fits: Sequence[Fits]) -> Column:
    """Of ``fits``, the first that any column passes chooses among those that the headings leave."""
    free, table = resolver.free or resolver.table.columns[-1:], resolver.table
    named = [c for c in free if c.headed("label") and not _names_nodes(c, resolver.ids)]
    others = [column for column in free if not column.headed("label", "class", "row")]
    found = resolver.chosen("label") or named or others
    if len(found) > (1 if found == free and not named else 2) and all(c.is_flag for c in found):
        if (marked := np.sum([column.mapped(truth_of) for column in found], axis=0)).max() == 1:
            raise InputError(f"{table.name} is one-hot; give it one column that names the class.")
        if len(found) > 2 and not any(map(fits[0], found)):  # of two, one may be a mask
            raise InputError(f"{table.place(int(marked.argmax()))} {MULTI_LABEL}")
    found = next(filter(None, ([*filter(fit, found)] for fit in fits if len(found) > 1)), found)
    found = [column for column in found if not column.headed(*FACTS)] or found or free
    left = [column for column in found if column not in resolver.taken]
    if labels := resolver.take("label", left, "the labels"):
        return labels
    raise InputError(f"{resolver.shown}, and none is left for the labels; name them in `columns`.")


def _names_nodes(column: Column, ids: Column | None) -> bool:
    """Gephi's ``Label`` is a name to display."""
    is_name = column.kind == "text" or bool(ids and column.examples == ids.examples)
    return is_name and column.distinct >= max(ENOUGH_ROWS, 0.8 * len(column.cells.drop_null()))


def by_node(values: Array, of_row: Ints, column: Column, nodes: Nodes) -> Array:
    """Each row's value at its node. A node may be repeated, but not with another value."""
    is_read = (of_row >= 0) & (of_row < len(nodes))
    blank = np.nan if values.dtype.kind == "f" else UNLABELLED
    rows, table = np.flatnonzero((values != blank) & ~np.isnan(values) & is_read), column.table
    gathered = np.full(len(nodes), blank, dtype=values.dtype)
    gathered[of_row[rows[::-1]]] = values[rows[::-1]]
    if (differs := gathered[of_row[rows]] != values[rows]).any():
        second = rows[differs.argmax()]
        first, node = rows[of_row[rows] == of_row[second]][0], nodes.ids[of_row[second]]
        doubt = f'{table.place(second)} labels the node "{node}" as "{column.cell(second)}", but'
        raise InputError(f'{doubt} {table.position(first)} as "{column.cell(first)}"; keep one.')
    return gathered


class Fact:
    """The labels' weights, times or groups: in a ``source`` of their own, or beside the labels.

    Unless that table holds the labels ``alone``, a column headed ``weight`` may be a feature.
    """

    def __init__(self, role: str, source: Any, labels: Resolver, nodes: Nodes, alone: bool) -> None:
        self.role, self.nodes, self.rows = role, nodes, labels
        fitting = [c for c in labels.free if c.rank(role) <= (1 if alone else 0) and c.key != "w"]
        own = labels if source is None else Resolver(source, f"label_{role}", nodes, labels.reading)
        if own is not labels:
            # Without ids, it has a row for each node, or else for each row of the labels.
            has_ids, fitting = own.take_ids(nodes.overlap, len(nodes)), own.free
            self.rows = labels if not has_ids and own.table.rows == labels.table.rows else own
            is_full = self.rows is labels and own.table.rows == len(nodes)
            if is_full and (labels.nodes_of_rows(nodes) != nodes.of_row).any():
                raise InputError(f"{own.table.name} may follow the labels or not; give it ids.")
        self.own, self.column = own, (column := own.take(role, fitting))
        form = labels.reading.options.date_format or ""
        self.is_date = role == "time" and bool(column and (not column.is_numeric or "%" in form))

    def of(self, column: Column, index: Ints, trained: Ints) -> Array:
        """For the labelled nodes ``index``. The ``trained`` need no weight, and came first."""
        role, nodes, reading = self.role, self.nodes, self.own.reading
        reading.count(f"with a {role}", len(index), column.origin)
        of_row = self.rows.nodes_of_rows(nodes)
        if role == "group":  # a label without a group is its own
            codes = positions(column.ids, Nodes.among(role, [column.without_missing()]).ids)
            codes = by_node(codes, of_row, column, nodes)[index]
            return np.unique(np.where(codes < 0, -1 - index, codes), return_inverse=True)[1]
        cells = _seconds(column, reading) if self.is_date else matrix_of([column], gaps=True)
        values = by_node(cells.ravel().astype(np.float64), of_row, column, nodes)[index]
        values[np.isnan(values) & np.isin(index, trained)] = np.fmin.reduce(values, initial=np.inf)
        if (faulty := ~np.isfinite(values) | ((role == "weight") & (values <= 0))).any():
            node, value = nodes.ids[index[faulty][0]], values[faulty][0]
            found = f'"{node}" is {"empty" if np.isnan(value) else value}'
            doubt = f"{column.origin}: the {role} of the labelled node {found}; correct it"
            raise ask(doubt, {"leaving the column out": self.own.option("ignore", column)})
        return values


def tell_of_other_facts(labels: Resolver, lacking: Sequence[str]) -> None:
    """Name each column that could be a time or a group which the labels are ``lacking``."""
    for column in labels.free:
        role = "time" if column.is_date or column.headed("time") else "group"
        repeats = column.is_discrete and 2 < column.distinct < column.table.rows
        if role in lacking and (role == "time" or repeats):
            told = labels.reading.warnings if column.is_date else labels.reading.notes
            way = labels.option(role, column)
            told.append(f"{column.origin} may be each label's {role}; if it is, give {way}")


def _seconds(column: Column, reading: Reading) -> Floats:
    """Each row's date as seconds since 1970, or NaN. One without a time zone is in UTC."""
    texts, form = pd.Series(column.values), reading.options.date_format or ""
    parts = texts.str.extract(_DAY_AND_MONTH).dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    ways = {f"the {unit} first": f"`date_format` {unit}-first" for unit in ("day", "month")}
    if parts[3].str.len().max() == 2 and parts[3].nunique() > 2 * max(first.nunique(), 6):
        ways["the year first"] = option("date_format", parts[1].iloc[0].join(["%y", "%m", "%d"]))
    elif "%" not in form and (first > 12).any() != (second > 12).any():
        form = "day-first" if first.max() > 12 else "month-first"
        reading.schema.options["date_format"] = form
    if form not in ("day-first", "month-first") and "%" not in form and (first != second).any():
        text = texts[parts.index[first != second][0]]
        raise ask(f'{column.place(text)}: "{text}" may have the day or the month first', ways)
    dates = pd.Series(pd.NaT, texts.index, "datetime64[us, UTC]")
    # pandas infers one format from the first date, and is slow where each has its own.
    for each in [form] if "%" in form else ["ISO8601", None, "mixed"]:
        left = texts[dates.isna() & texts.str.contains(r"\d" if "%" in form else _HAS_YEAR)]
        with ignoring_warnings(UserWarning), suppress(ValueError):
            found = pd.to_datetime(left, "coerce", form == "day-first", utc=True, format=each)
            dates[left.index] = found.dt.as_unit("us")
    faulty, codes = dates.isna() & ~texts.str.lower().isin(["", *MISSING]), column.encoded[1]
    column.refuse(faulty[codes], "which is no date; correct it, or give `date_format`, as %d/%m/%Y")
    return np.asarray((dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds())[codes]
