"""Columns that remember where they came from, so that a message can name the line."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nodehone.core.errors import InputError
from nodehone.core.text import plain_integer
from nodehone.core.types import Bools, Floats, Ints

# Marks for thousands, each with the decimals that tell it from a decimal mark.
_GROUPED = {
    mark: rf"\d{{1,3}}({mark}\d{{3}})+{decimals}"
    for mark, decimals in {",": r"\.\d+", r"\.": r",\d+", "[\u00a0\u202f]": r"([.,]\d+)?"}.items()
}
_PLAIN = r"(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf|infinity"
_NUMBER = re.compile(rf"[-+−]?({'|'.join([_PLAIN, *_GROUPED.values()])})", re.A | re.I)
_ID_NAME = re.compile(r"(node|vertex)s?_?(id|idx|index|name)?s?|(\w+_)?ids?|idx|index")
_THOUSANDS = r"^[-+]?[1-9]\d{0,2},\d{3}$"
_HEADER_WITHIN = 20  # rows
ENOUGH_ROWS = 20  # for a pattern in a column to be no accident


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def is_integer(text: str) -> bool:
    return re.fullmatch(r"-?\d{1,18}", plain_integer(text), re.A) is not None


def is_fractional(text: str) -> bool:
    return is_number(text) and not (is_integer(text) or text.lstrip("+-−").isdigit())


def is_counting(texts: Sequence[str]) -> bool:
    """Whether they run 0, 1, 2, ... or 1, 2, 3, ..."""
    start = int(texts[0] == "1") if texts else 0
    return all(plain_integer(text) == str(n) for n, text in enumerate(texts, start))


def key_of(name: str) -> str:
    """A column's name without its letter case, spaces and punctuation."""
    return re.sub(r"\W+", "_", name.casefold()).strip("_")


def is_id_name(name: str) -> bool:
    return _ID_NAME.fullmatch(key_of(name)) is not None


def is_unnamed(name: str) -> bool:
    """Whether pandas or R would head a column of row names so."""
    return re.fullmatch(r"|unnamed: 0(\.\d+)?|\.\.\.1", name, re.I) is not None


def natural_key(text: str) -> tuple[bool, int, str]:
    """Sorts whole numbers by value, and other text after them."""
    return (not text.isdigit(), len(text) if text.isdigit() else 0, text)


def _text_of(value: object) -> str:
    if type(value) is str and value.isascii():
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", str(value))


@dataclass(frozen=True, eq=False)
class Column:
    """A column as text: row ``i`` holds ``values[codes[i]]``. An empty cell is ``""``."""

    table: "Table"
    number: int
    values: list[str]
    codes: Ints

    @property
    def title(self) -> str:
        return self.table.title(self.number)

    @property
    def variety(self) -> float:
        """The number of distinct values for each row."""
        return len(self.values) / len(self.codes)

    @property
    def counts_rows(self) -> bool:
        return self.variety == 1 and is_counting(self.values)

    def where(self, matches: Callable[[str], bool]) -> Bools:
        """The rows whose cells match."""
        return np.array(list(map(matches, self.values)), dtype=bool)[self.codes]

    def place(self, code: int) -> str:
        """Where ``values[code]`` first occurs."""
        return self.table.place(int(np.argmax(self.codes == code)))

    def as_written(self) -> list[str]:
        """``values``, as whole numbers if every one is a whole number spelt as a float."""
        if all(plain_integer(value) != value for value in self.values if value):
            return list(map(plain_integer, self.values))
        return self.values


@dataclass(frozen=True, eq=False)
class Table:
    """A text file's table has ``lines``, and no ``header`` until a reader has found one.

    Attributes:
        lines: The line of the file on which each row starts.
        comment: The fields of a comment just above the first row, which may be the header.
    """

    name: str
    columns: list[pa.Array]
    header: list[str] | None = None
    lines: Ints | None = None
    comment: list[str] | None = None
    _texts: dict[int, tuple[list[str], Ints]] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def may_hold_header(self) -> bool:
        return self.header is None and self.lines is not None

    def position(self, row: int) -> str:
        return f"row {row}" if self.lines is None else f"line {self.lines[row]}"

    def place(self, row: int) -> str:
        return f"{self.name}, {self.position(row)}"

    def title(self, column: int) -> str:
        named = self.header and self.header[column]
        return f'column "{named}"' if named else f"column {column + 1}"

    def row(self, row: int) -> list[str]:
        return [_text_of(column[row].as_py()) for column in self.columns]

    def sample(self, column: int) -> list[str]:
        """Up to 50 filled cells from all over the column."""
        rows = np.arange(len(self)) if len(self) < 50 else np.arange(50) * (len(self) - 1) // 49
        return list(filter(None, self.cells(column, rows)))

    def cells(self, column: int, rows: Ints) -> list[str]:
        return list(map(_text_of, self.columns[column].take(rows).to_pylist()))

    def find(self, matches: Callable[[str], bool]) -> list[int]:
        """The columns whose names match."""
        return [number for number, name in enumerate(self.header or ()) if matches(name)]

    def column_called(self, name: str) -> int | None:
        """The column with this heading, however it is spelt, or else with this number from 1."""
        found = self.find(name.__eq__) or self.find(lambda h: "" != key_of(h) == key_of(name))
        if not found and name.isdecimal() and 0 < int(name) <= self.width:
            return int(name) - 1
        return found[0] if found else None

    def below(self, row: int) -> Self:
        """The table of which ``row`` is the header."""
        if row + 1 == len(self):
            raise InputError(f"{self.name} has a header but no rows below it; export it again.")
        columns = [column[row + 1 :] for column in self.columns]
        lines = None if self.lines is None else self.lines[row + 1 :]
        return replace(self, columns=columns, header=self.row(row), lines=lines)

    def under_header(
        self, is_header: Callable[[list[str]], bool], note: Callable[[str], None]
    ) -> Self:
        """The table below the first row that ``is_header``, if there is one near the top."""
        if not self.may_hold_header:
            return self
        for row in range(min(len(self), _HEADER_WITHIN)):
            if is_header(cells := self.row(row)):
                if row:
                    note(f"{self.place(row)} is the header; the rows above were skipped.")
                return self.below(row)
            if all(map(is_number, cells)):
                break
        if self.comment and is_header(self.comment):
            return replace(self, header=self.comment)
        return self

    def without_cells(self, column: int, rows: Bools) -> Self:
        """The table with these cells of ``column`` emptied."""
        columns = list(self.columns)
        columns[column] = pc.if_else(rows, None, columns[column])
        return replace(self, columns=columns)

    def text(self, column: int) -> Column:
        if column not in self._texts:
            encoded = pc.dictionary_encode(self.columns[column], null_encoding="encode")
            values = list(map(_text_of, encoded.dictionary.to_pylist()))
            self._texts[column] = values, encoded.indices.to_numpy()
        return Column(self, column, *self._texts[column])

    def numbers(self, columns: Sequence[int]) -> Floats:
        """These columns as floats, with NaN where they are empty. They may have decimal commas."""
        stacked, with_commas = [], False
        texts: dict[int, pa.Array] = {}
        for column in columns:
            cells = self.columns[column]
            try:
                kept = cells.type == pa.float32()
                numbers = cells if kept else pc.cast(cells, pa.float64(), safe=False)
            except pa.ArrowException:
                cells = self._ungrouped(column)
                numbers = pc.cast(pc.replace_substring(cells, ",", "."), pa.float64())
                with_commas = with_commas or pc.any(pc.match_substring(cells, ",")).as_py()
            texts |= {column: cells} if cells.type == pa.large_string() else {}
            stacked.append(numbers.to_numpy(zero_copy_only=False))
        for column, cells in texts.items() if with_commas else ():
            cause = "but other numbers have a comma; use one decimal mark, and none for thousands"
            self._refuse_first(pc.match_substring(cells, "."), column, cause)
        return np.stack(stacked, axis=1)

    def _ungrouped(self, column: int) -> pa.Array:
        """The column's numbers as text, less the marks that can only set off thousands."""
        cells = pc.replace_substring(pc.cast(self.columns[column], pa.large_string()), "−", "-")
        cells = pc.if_else(pc.equal(cells, ""), "nan", cells).fill_null("nan")
        valid = pc.match_substring_regex(cells, f"^({_NUMBER.pattern}|nan)$", ignore_case=True)
        self._refuse_first(pc.invert(valid), column, "which is not a number; correct it")
        for mark, pattern in _GROUPED.items():
            grouped = pc.match_substring_regex(cells, f"^[-+]?{pattern}$")
            cells = pc.if_else(grouped, pc.replace_substring_regex(cells, mark, ""), cells)
        commas = pc.match_substring(cells, ",")
        doubtful = pc.match_substring_regex(cells, _THOUSANDS)
        if doubtful.equals(commas) and not pc.all(commas).as_py():
            cause = "whose comma may mark decimals or thousands; save it with decimal points"
            self._refuse_first(commas, column, cause)
        return cells

    def _refuse_first(self, faulty: pa.Array, column: int, cause: str) -> None:
        if (row := pc.index(faulty, True).as_py()) >= 0:
            found = self.row(row)[column]
            raise InputError(f'{self.place(row)}: {self.title(column)} holds "{found}", {cause}.')
