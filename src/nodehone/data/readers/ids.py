"""Which column of a table holds its node ids."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from nodehone.core.errors import InputError
from nodehone.data.readers.table import Column, Table, is_id_name, is_unnamed, key_of

# What a heading suggests, from the likeliest to hold the ids to the least likely.
_NODE, _ID, _OTHER, _ROW = range(4)
_ROW_NAME = re.compile(r"index|idx|level_0|row(_?(id|no|num|number))?")
_AS_GOOD = 0.8  # of the best match


def is_row_name(name: str) -> bool:
    return is_unnamed(name) or _ROW_NAME.fullmatch(key_of(name)) is not None


def two_readings(table: Table, what: str, readings: Sequence[str], example: str) -> InputError:
    return InputError(
        f"{table.name}: {what} may be in {readings[0]}, or in {readings[1]}; say which with "
        f"`columns`, as in {example}."
    )


def as_option(table: Table, role: str, column: int) -> str:
    """How a user would give ``column`` this role."""
    return f"{role}={(table.header and table.header[column]) or column + 1}"


def id_column(
    table: Table,
    candidates: Sequence[int],
    match: Callable[[Column], float],
    argument: str,
    *,
    partial: bool = False,
) -> int:
    """The candidate whose cells ``match`` the other inputs. Among equals, the headings decide.

    A ``partial`` table lacks some nodes, so a column that runs 0, 1, 2, ... numbers its rows.
    """
    if len(candidates) == 1:
        return candidates[0]
    columns = sorted(map(table.text, candidates), key=_hint)
    matches = list(map(match, columns))
    if not max(matches) > 0:
        return columns[0].number
    columns = [c for c, m in zip(columns, matches, strict=True) if m >= _AS_GOOD * max(matches)]
    if partial:
        columns = [c for c in columns if _hint(c) == _NODE or not c.counts_rows] or columns
    best = columns[0]
    for other in columns[1:]:
        hints = _hint(best), _hint(other)
        # An `id` that just counts may be a database's own key.
        outranks = hints[0] == _NODE or (hints[0] == _ID and hints[1] == _ROW)
        outranks |= hints[0] == _ID and not best.counts_rows
        if not (outranks and hints[0] < hints[1]) and not _same(best, other):
            example = as_option(table, f"{argument}.node", best.number)
            raise two_readings(table, "the node ids", [best.title, other.title], example)
    return best.number


def _hint(column: Column) -> int:
    if not column.table.header:
        return _OTHER
    name = column.table.header[column.number]
    if is_row_name(name):
        return _ROW
    if not is_id_name(name):
        return _OTHER
    return _NODE if re.search("node|vertex", name, re.I) else _ID


def _same(first: Column, second: Column) -> bool:
    return first.as_written() == second.as_written() and np.array_equal(first.codes, second.codes)
