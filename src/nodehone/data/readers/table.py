"""A table, and the profile of each column: its heading, its type, and how varied it is."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nodehone.core.dataset import dense
from nodehone.core.errors import InputError
from nodehone.core.text import plain_integer
from nodehone.core.types import Array, Floats, Ints
from nodehone.data.readers.cells import TEXT, as_ids, is_fractional, is_number, is_range, text_of
from nodehone.data.readers.conventions import MISSING, TRUTHS, UNLIKELY, key_of, rank_of

ENOUGH_ROWS = 20  # for a pattern in a column to be no accident
_SAMPLE_ROWS = 128
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}( .*|T.*)?")


@dataclass(frozen=True, eq=False)
class Table:
    """A text file's table has ``lines``, and no ``header`` until that is found.

    Attributes:
        arrays: Each column's cells, as an Arrow array, or as a matrix if each holds a vector.
        lines: The line of the file on which each row starts.
        comment: The fields of a comment just above the first row, which may be the header.
        listed_nodes: For the edges of a graph object, its nodes in its own order.
    """

    name: str
    arrays: list[Any]
    header: list[str] | None = None
    lines: Ints | None = None
    comment: list[str] | None = None
    listed_nodes: "Column | None" = None

    @property
    def rows(self) -> int:
        return int(self.arrays[0].shape[0] if self.columns[0].is_vector else len(self.arrays[0]))

    @cached_property
    def columns(self) -> list["Column"]:
        return [Column(self, number, cells) for number, cells in enumerate(self.arrays)]

    def position(self, row: int) -> str:
        return f"row {row}" if self.lines is None else f"line {self.lines[row]}"

    def place(self, row: int) -> str:
        return f"{self.name}, {self.position(row)}"

    def row(self, row: int) -> list[str]:
        return [column.cell(row) for column in self.columns]

    def below(self, row: int) -> Self:
        """The table of which ``row`` is the header."""
        if row + 1 == self.rows:
            raise InputError(f"{self.name} has a header but no rows below it; export it again.")
        lines = None if self.lines is None else self.lines[row + 1 :]
        arrays = [cells[row + 1 :] for cells in self.arrays]
        return replace(self, arrays=arrays, header=self.row(row), lines=lines)


class Column:
    """A column and its profile, which is made once. An empty cell is null.

    Attributes:
        examples: Some filled cells from all over the column, as text.
        variety: The number of distinct examples for each example.
        kind: What most hold: whole, fraction, truth or text; or else vector or empty.
    """

    def __init__(self, table: Table, number: int, cells: Any) -> None:
        self.table, self.number, self.cells = table, number, cells
        self.heading = table.header[number] if table.header else None
        self.key = None if self.heading is None else key_of(self.heading)
        self.title = f'column "{self.heading}"' if self.heading else f"column {number + 1}"
        self.origin = f"{table.name}, {self.title}" if len(table.arrays) > 1 else table.name
        self.is_vector = not isinstance(cells, pa.Array)
        self.width: int = cells.shape[1] if self.is_vector else 1
        filled = pa.nulls(0) if self.is_vector else cells.drop_null()
        self.examples = list(map(text_of, filled.take(_spread(len(filled))).to_pylist()))
        self.variety = len(distinct := set(self.examples)) / max(len(self.examples), 1)
        self.is_flag = bool(distinct) and None not in map(truth_of, distinct)
        self.kind = "vector" if self.is_vector else self._kind()
        self.is_date = self.kind == "text" and all(map(_DATE.fullmatch, distinct))
        self.is_numeric = self.kind in ("whole", "fraction")
        self.is_discrete = self.kind in ("whole", "text", "truth")

    def _kind(self) -> str:
        texts = [text for text in self.examples if text.casefold() not in MISSING] or self.examples
        if texts and 2 * sum(map(is_number, texts)) >= len(texts):
            return "fraction" if any(map(is_fractional, set(texts))) else "whole"
        return "truth" if self.is_flag else "text" if texts else "empty"

    def rank(self, *roles: str) -> int:
        return rank_of(self.key, *roles)

    def headed(self, *roles: str) -> bool:
        return self.rank(*roles) < UNLIKELY

    @cached_property
    def distinct(self) -> int:
        return int(pc.count_distinct(self.cells).as_py())

    @cached_property
    def counts_rows(self) -> bool:
        return self.kind == "whole" and self.examples[0] in ("0", "1") and is_range(self.ids)

    @cached_property
    def probe(self) -> Floats:
        """The numbers in some rows, which are the same for all columns, or NaN if it has gaps."""
        rows = _spread(self.table.rows)
        if self.is_vector or self.cells.null_count:
            return dense(self.cells[rows]) if self.is_vector else np.full((len(rows), 1), np.nan)
        texts = [text.replace(",", ".").replace("−", "-") for text in self.examples]
        return np.asarray(pd.to_numeric(np.array(texts), "coerce"), float)[:, None]

    @cached_property
    def ids(self) -> pa.Array:
        if self.is_vector:
            raise InputError(f"{self.origin} holds a vector in each row; give one value a row.")
        return as_ids(self.cells)

    @cached_property
    def encoded(self) -> tuple[list[str], Ints]:
        """The distinct cells as text, 12 for 12.0 if all are so, and which one each row holds."""
        found = (self.ids if self.is_vector else self.cells).dictionary_encode("encode")
        values = list(map(text_of, found.dictionary.to_pylist()))
        if all(plain_integer(value) != value for value in values if value):
            values = list(map(plain_integer, values))
        codes, distinct = pd.factorize(np.array(values, object))  # two spellings may now be one
        return distinct.tolist(), codes.astype(np.int32)[found.indices.to_numpy()]

    @property
    def values(self) -> list[str]:
        return self.encoded[0]

    def mapped(self, function: Callable[[str], Any], dtype: Any = bool) -> Array:
        """A ``function`` of each row's cell."""
        return np.array(list(map(function, self.values)), dtype)[self.encoded[1]]

    def cell(self, row: int) -> str:
        return text_of(self.cells[row].as_py())

    def place(self, value: str) -> str:
        """Where one of ``values`` first occurs."""
        return self.table.place(int(self.mapped(value.__eq__).argmax()))

    def holding(self, cells: Any) -> "Column":
        return Column(self.table, self.number, cells)

    def without_missing(self, words: Sequence[str] = MISSING) -> "Column":
        """With words such as NULL as empty cells."""
        blank = pc.is_in(pc.utf8_lower(self.cells.cast(TEXT)), pa.array(words, TEXT))
        return self.holding(pc.if_else(blank, None, self.cells))

    def refuse(self, faulty: Any, cause: str) -> None:
        """Raise an error that names the first of the ``faulty`` rows, if there is one."""
        if (row := pc.index(pa.array(faulty), True).as_py()) >= 0:
            found = f'{self.title} holds "{self.cell(row)}"'
            raise InputError(f"{self.table.place(row)}: {found}, {cause}.")


Columns = Sequence[Column]
Fits = Callable[[Column], bool]  # whether a column could have some role


def truth_of(text: str) -> bool | None:
    return TRUTHS.get(plain_integer(text).casefold())


def _spread(count: int) -> Ints:
    return np.linspace(0, count - 1, min(count, _SAMPLE_ROWS)).astype(np.int64)
