"""Text files as tables: finding the separator, and where the table starts."""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nodehone.core.errors import InputError
from nodehone.data.readers.limits import check_values
from nodehone.data.readers.table import Table, is_number

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = ("\t", ";", "|", ",", " ")  # a tie goes to the earlier; " " is any white space
_SAMPLE_LINES = 200
_BATCH_CELLS = 2**18
_COMMENT = re.compile(r"(#+|%+|//)(\s|$)")  # "#tag" may be an id
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+(e[-+]?\d+)?", re.I)


def _rows(lines: Iterable[str], separator: str, *, strict: bool = False) -> "Reader":
    if separator == " ":
        lines = (line.replace("\t", " ").rstrip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _records(head: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is neither blank nor a comment, and how many lines come before it."""
    lines = ("" if _COMMENT.match(line) else line for line in head)
    rows = _rows(lines, separator, strict=True)
    while (before := rows.line_num) < len(head):
        try:
            fields = [field.strip() for field in next(rows)]
        except csv.Error:  # its quotes make no sense with this separator
            fields = [head[before]]
        if any(field.strip(",;|") for field in fields):
            yield before, fields


def layout_of(head: list[str]) -> tuple[str, int]:
    """The separator and the number of columns that these first lines agree on best."""
    best, best_merit = (",", 1), (0.5, 0)
    for separator in _SEPARATORS:
        rows = [fields for _, fields in _records(head, separator)]
        body = rows[(len(rows) - 1) // 2 :]  # titles and export details come first
        if not body or _is_part_of_fields(separator, body):
            continue
        width, count = Counter(map(len, body)).most_common(1)[0]
        merit = (count / len(body), sum(len(row) == width for row in rows))
        if width > 1 and merit > best_merit:
            best, best_merit = (separator, width), merit
            if separator == "\t" and count == len(body):
                break
    return best


def _is_part_of_fields(separator: str, rows: list[list[str]]) -> bool:
    if separator == ",":
        return all(_is_spaced_with_decimal_commas(",".join(row)) for row in rows)
    return separator == " " and all(any(f.endswith((",", ";", "|")) for f in row) for row in rows)


def _is_spaced_with_decimal_commas(line: str) -> bool:
    with_commas = [field for field in line.split() if "," in field]
    return len(with_commas) > 1 and all(map(_DECIMAL_COMMA.fullmatch, with_commas))


def read_head(file: TextIO) -> list[str]:
    return list(islice(file, _SAMPLE_LINES))


def read_text(file: TextIO, name: str, notes: list[str], *, pairs: bool = False) -> Table:
    """Every row of the table, as text without surrounding spaces.

    With ``pairs``, two long rows are the two columns, as ``np.savetxt`` writes an ``edge_index``.
    """
    head = read_head(file)
    if any("\0" in line for line in head):
        raise InputError(f"{name} holds NUL bytes, so it is not UTF-8 text; save it as UTF-8.")
    separator, width = layout_of(head)
    start = _first_row(head, separator, width, name)
    if start:
        above = "line 1" if start == 1 else f"lines 1 to {start}"
        notes.append(f"{name}: skipped {above}, above the table.")
    batches, lines, cells = [], array("q"), []
    for line, row in _body(chain(head[start:], file), start, separator, width, name):
        lines.append(line)
        cells += row
        if len(cells) >= _BATCH_CELLS:
            check_values(len(lines) * width, name)
            batches.append(_trimmed(cells))
            cells = []
    if not lines:
        raise InputError(f"{name} holds no table; export it again.")
    flat = pa.concat_arrays([*batches, _trimmed(cells)])
    del batches
    if pairs and len(lines) == 2 and width > 4:
        return Table(name, [flat[:width], flat[width:]], lines=np.full(width, lines[0]))
    columns = [flat.take(np.arange(first, len(flat), width)) for first in range(width)]
    while (
        len(columns) > 1 and not pc.any(pc.not_equal(columns[-1], "")).as_py()
    ):  # a separator ends each line
        columns.pop()
    comment = [
        _COMMENT.sub("", line, 1) for line in head[start - 1 : start] if _COMMENT.match(line)
    ]
    headings = (fields for _, fields in _records(comment, separator) if len(fields) == len(columns))
    return Table(name, columns, lines=np.array(lines), comment=next(headings, None))


def _trimmed(cells: list[str]) -> pa.Array:
    return pc.utf8_trim_whitespace(pa.array(cells, pa.large_string()))


def _first_row(head: list[str], separator: str, width: int, name: str) -> int:
    """How many lines are blank, comments or titles. A line of numbers is never a title."""
    for number, fields in _records(head, separator):
        filled = list(filter(None, fields))
        if filled and all(map(is_number, filled)):
            return number
        full = len(fields) == width or len(filled) == width or len(filled) > max(2, width / 2)
        if full and (len(filled) >= min(2, width) or (filled and not fields[0])):
            return number
    found = "no table" if any(map(str.strip, head)) else "nothing"
    raise InputError(f"{name} holds {found} in its first {_SAMPLE_LINES} lines; export it again.")


def _body(
    lines: Iterable[str], skipped: int, separator: str, width: int, name: str
) -> Iterator[tuple[int, list[str]]]:
    rows, line = _rows(lines, separator), skipped + 1
    try:
        for row in rows:
            first = row[0] if row else ""
            usual = len(row) == width and first[:1].isalnum()
            if usual or _holds_data(row, separator):
                yield line, row if usual else _fitted(row, width, f"{name}, line {line}")
            line = skipped + rows.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: {error}; look for an unclosed quote.") from None


def _holds_data(row: list[str], separator: str) -> bool:
    if not any(map(str.strip, row)):
        return False
    return not _COMMENT.match(row[0]) or (separator != " " and len(row) > 1 and " " not in row[0])


def _fitted(row: list[str], width: int, place: str) -> list[str]:
    if len(row) < width or any(map(str.strip, row[width:])):
        shown = " ".join(" ".join(row).split())[:60]
        raise InputError(
            f'{place} ("{shown}") has {len(row)} field{"s" * (len(row) > 1)}, but the table has '
            f"{width} columns; correct or remove the line, and quote text that holds a separator."
        )
    return row[:width]
