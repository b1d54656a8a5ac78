"""A query's result for reading: rounded, and on a terminal fitted to its width by rich."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nodehone.core.escapes import escaped
from nodehone.core.terminal import GAP, aligned

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

_ROWS_ON_A_TERMINAL = 200
_DIGITS, _MOST_DECIMALS = 4, 8
_LONG_TEXT = 30
_FLOATS = ("double", "float")


def table_lines(relation: "DuckDBPyRelation", width: int | None) -> Iterable[str]:
    """Without a ``width``, every row and column."""
    texts, kinds = relation.project("COLUMNS(*)::VARCHAR"), [kind.id for kind in relation.types]
    rows = (texts.limit(_ROWS_ON_A_TERMINAL + 1) if width else texts).fetchall()
    shown = rows[:_ROWS_ON_A_TERMINAL] if width else rows
    columns = {
        n: [escaped(name), *_cells([row[n] for row in shown], kinds[n])]
        for n, name in enumerate(relation.columns)
    }
    numeric = (*_FLOATS, "decimal", "int", "integer")
    left = {n for n, kind in enumerate(kinds) if not kind.endswith(numeric)}
    notes = [f"The first {len(shown)} rows; a pipe gets them all."] * (len(rows) > len(shown))
    notes += ["No rows."] * (not rows)
    if width:
        return _fitted(columns, left, width, notes)
    return [*aligned(list(zip(*columns.values(), strict=True)), left), *notes]


def _cells(values: Sequence[str | None], kind: str) -> list[str]:
    present = [value for value in values if value is not None]
    texts = iter(_rounded([*map(float, present)]) if kind in _FLOATS else map(escaped, present))
    return ["NULL" if value is None else next(texts) for value in values]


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


def _fitted(
    columns: dict[int, list[str]], left: set[int], width: int, notes: list[str]
) -> list[str]:
    """Give up what says least first: constant columns, the ends of long texts, the last columns."""
    widths = {n: max(map(cell_len, column)) for n, column in columns.items()}

    def too_wide(longest: int) -> bool:
        return sum(min(widths[n], longest) + len(GAP) for n in columns) - len(GAP) > width

    constant = [n for n, (_, *cells) in columns.items() if len(set(cells)) == 1]
    if too_wide(width + 1) and (constant := constant[len(constant) == len(columns) :]):
        values = ", ".join(" = ".join(columns.pop(n)[:2]) for n in constant)
        notes.append(f"In every row shown: {values}.")
    left_out: list[str] = []
    while too_wide(_LONG_TEXT) and len(columns) > 1:
        left_out.insert(0, columns.popitem()[1][0])
    if left_out:
        notes.append(f"No room for: {', '.join(left_out)}. Select fewer columns, or use a pipe.")

    table = Table(box=None, pad_edge=False, show_header=False)
    for n in columns:  # rich narrows only the columns that it may wrap
        table.add_column(justify="left" if n in left else "right", no_wrap=widths[n] <= _LONG_TEXT)
    for row in zip(*columns.values(), strict=True):
        table.add_row(*(Text(cell, no_wrap=True, overflow="ellipsis") for cell in row))
    console = Console(width=width, color_system=None)
    with console.capture() as captured:
        console.print(table, *map(Text, notes), sep="\n")
    return [line.rstrip() for line in captured.get().splitlines()]
