"""A query's result for reading: rounded, and on a terminal fitted to its width."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from rich.cells import cell_len, set_cell_size

from nodehone.core.escapes import escaped
from nodehone.core.terminal import GAP, aligned

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

_ROWS_ON_A_TERMINAL = 200
_DIGITS, _MOST_DECIMALS = 4, 8
_LONG_TEXT = 30
_NULL = "NULL"
_FLOATS = ("double", "float")


@dataclass(frozen=True)
class _Column:
    name: str
    cells: list[str]
    is_text: bool

    @property
    def width(self) -> int:
        return max(map(cell_len, [self.name, *self.cells]))


def table_lines(relation: "DuckDBPyRelation", width: int | None) -> Iterator[str]:
    """Without a ``width``, every row and column."""
    texts = relation.project("COLUMNS(*)::VARCHAR")
    rows = (texts.limit(_ROWS_ON_A_TERMINAL + 1) if width else texts).fetchall()
    shown = rows[:_ROWS_ON_A_TERMINAL] if width else rows
    columns = [
        _column(name, kind.id, [row[place] for row in shown])
        for place, (name, kind) in enumerate(zip(relation.columns, relation.types, strict=True))
    ]
    notes = [f"The first {len(shown)} rows; a pipe gets them all."] * (len(rows) > len(shown))
    if width:
        columns = _fitted(columns, width, notes)
    lines = zip(*([column.name, *column.cells] for column in columns), strict=True)
    yield from aligned(list(lines), {n for n, column in enumerate(columns) if column.is_text})
    for note in notes if rows else ["No rows."]:
        yield from textwrap.wrap(note, width or len(note))


def _column(name: str, kind: str, values: Sequence[str | None]) -> _Column:
    present = [value for value in values if value is not None]
    if kind in _FLOATS:
        rounded = dict(zip(present, _rounded([*map(float, present)]), strict=True))
        cells = [_NULL if value is None else rounded[value] for value in values]
    else:
        cells = [_NULL if value is None else escaped(value) for value in values]
    is_number = kind in (*_FLOATS, "decimal") or kind.endswith(("int", "integer"))
    return _Column(escaped(name), cells, not is_number)


def _rounded(numbers: list[float]) -> list[str]:
    """The largest sets the decimals. A number that they would blur keeps two digits of its own."""
    finite = [abs(number) for number in numbers if math.isfinite(number)]
    most = max(0, _DIGITS - 1 - math.floor(math.log10(max(finite, default=1) or 1)))
    needed = (n for n in range(most) if all(round(number, n) == number for number in finite))
    decimals = min(next(needed, most), _MOST_DECIMALS)
    smallest = 10.0**-most if most <= _MOST_DECIMALS else math.inf
    return [
        f"{n:.{decimals}f}" if smallest <= abs(n) < 1e15 or not n else f"{n:.2g}" for n in numbers
    ]


def _fitted(columns: list[_Column], width: int, notes: list[str]) -> list[_Column]:
    """Give up what says least first: constant columns, the ends of long texts, the last columns."""

    def excess() -> int:
        return sum(column.width + len(GAP) for column in columns) - len(GAP) - width

    varying = [column for column in columns if len(set(column.cells)) != 1] or columns[:1]
    if excess() > 0 and len(varying) < len(columns):
        constant = (f"{c.name} = {c.cells[0]}" for c in columns if c not in varying)
        notes.append(f"In every row shown: {', '.join(constant)}.")
        columns = varying
    for place, column in sorted(enumerate(columns), key=lambda item: -item[1].width):
        columns[place] = _cut(column, max(column.width - excess(), min(_LONG_TEXT, width)))
    left_out: list[str] = []
    while excess() > 0 and len(columns) > 1:
        left_out.insert(0, columns.pop().name)
    if left_out:
        notes.append(f"No room for: {', '.join(left_out)}. Select fewer columns, or use a pipe.")
    return columns


def _cut(column: _Column, width: int) -> _Column:
    def cut(text: str) -> str:
        return text if cell_len(text) <= width else f"{set_cell_size(text, width - 1)}…"

    return replace(column, name=cut(column.name), cells=[*map(cut, column.cells)])
