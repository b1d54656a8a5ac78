"""Text as a table. Arrow parses it; this keeps each row's line, and names a line that is faulty."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from nodehone.core.errors import InputError
from nodehone.core.types import Ints
from nodehone.data.readers.layout import (
    COMMENT,
    SAMPLE_LINES,
    SEPARATORS,
    first_row,
    head_of,
    lacks_row_names,
    layout_of,
    records,
)
from nodehone.data.readers.limits import MAX_COLUMNS, check_count, check_values
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.table import Table, is_counting

# What networkx writes after each edge's ends.
_ATTRIBUTES = re.compile(r"(?<=[ \t,;|])\{('.*)?\}[ \t]*$", re.M)
_WEIGHT = re.compile(r"[{ ]'weight': (?:np\.\w+\()?([^,})]+)")
_NOT_DATA = pa.array(["", "#", "%", "/"], pa.large_string())  # how such a row may start


def read_text(
    text: str, name: str, reading: Reading, *, long_rows: int = 0, separators: str = SEPARATORS
) -> Table:
    """Every row of the table, as text without surrounding spaces. Each line ends in ``\\n``.

    If there are just ``long_rows`` long rows, they are the columns: ``np.savetxt`` writes an
    ``edge_index`` so, and people a list.
    """
    head = head_of(text)
    if long_rows == 2 and (attributes := any(map(_ATTRIBUTES.search, head))):
        head = head_of(text := _ATTRIBUTES.sub(_weight_among, text))
    separator, width = layout_of(head, separators)
    short = lacks_row_names(head, separator, width)
    start = first_row(head, separator, width, name) if short is None else short
    if start:
        above = "line 1" if start == 1 else f"lines 1 to {start}"
        reading.note(f"{name}: skipped {above}, above the table.")
    if len(head) < SAMPLE_LINES and (
        transposed := _transposed(head, start, separator, long_rows, name)
    ):
        return transposed
    check_count(width, MAX_COLUMNS, "columns", name)
    check_values(text.count("\n") * width, name)
    body = ("" if short is None else '""' + separator) + text[sum(map(len, head[:start])) :]
    try:
        table = _parsed(_tidied(body, separator), start, separator, width, name)
    except InputError:
        if long_rows == 2 and len({len(row) for _, row in records(head[start:], separator)}) > 3:
            raise adjacency_list_error(name) from None
        raise
    if long_rows == 2 and attributes and table.width == 3:
        return replace(table, header=["source", "target", "weight"])
    comment = [COMMENT.sub("", line, 1) for line in head[start - 1 : start] if COMMENT.match(line)]
    headings = (fields for _, fields in records(comment, separator) if len(fields) == table.width)
    return replace(table, comment=next(headings, None))


def adjacency_list_error(name: str) -> InputError:
    return InputError(
        f"{name} looks like an adjacency list, with a node and all its neighbours in one row; "
        "give one edge a row, under the header source,target, or pass a networkx graph."
    )


def _weight_among(attributes: re.Match[str]) -> str:
    weight = _WEIGHT.search(attributes.group())
    return weight[1] if weight else "1"


def _transposed(
    head: list[str], start: int, separator: str, long_rows: int, name: str
) -> Table | None:
    found = [(start + line + 1, fields) for line, fields in records(head[start:], separator)]
    rows = [list(filter(None, fields)) for _, fields in found]
    numbers = [cell.lstrip("VX") for cell in rows[0]]  # pandas' headings, or R's
    if len(rows) == long_rows + 1 and len(numbers) > 4 and is_counting(numbers):
        rows = [row[-len(numbers) :] for row in rows[1:]]
    if len(rows) != long_rows or len(set(map(len, rows))) != 1 or len(rows[0]) <= long_rows**2:
        return None
    columns = [pa.array(row, pa.large_string()) for row in rows]
    return Table(name, columns, lines=np.full(len(rows[0]), found[-long_rows][0]))


def _tidied(text: str, separator: str) -> str:
    """Without the spaces that Arrow would take for empty fields, or that hide an opening quote."""
    if separator == " ":
        text = text.replace("\t", " ")
    if any(mark in text for mark in (("  ", "\n ") if separator == " " else (' "',))):
        field = rf'(?<![^{re.escape(separator)}\n]) *("[^"]*(?:""[^"]*)*")?'
        text = re.sub(field, r"\1", text)
    return text.lstrip(" ").replace(" \n", "\n") if separator == " " else text


def _parsed(text: str, skipped: int, separator: str, width: int, name: str) -> Table:
    odd: dict[int, list[str]] = {}  # comments, and rows with empty fields to spare
    faults: list[InputError] = []

    def sort_out(row: csv.InvalidRow) -> str:
        fields = next(records([row.text], separator), (0, [""] * width))[1]
        if len(fields) >= width and not any(fields[width:]):
            odd[row.number - 1] = fields[:width]
            return "skip"
        line = skipped + 1 + text.count("\n", 0, max(0, f"\n{text}".find(f"\n{row.text}\n")))
        faults.append(_ragged(fields, row.actual_columns, width, f"{name}, line {line}"))
        return "error"

    names, quoted = list(map(str, range(width))), '"' in text
    data = text.encode()
    try:
        parsed = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                column_names=names, use_threads=False, block_size=min(len(data) + 1, 2**28)
            ),
            csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=sort_out,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        if faults:
            raise faults[0] from None
        raise
    columns = [column.combine_chunks() for column in parsed.columns]
    if odd:
        places = np.delete(np.arange(len(parsed) + len(odd)), list(odd))
        order = np.argsort(np.append(places, list(odd)))
        added = (pa.array(cells, pa.large_string()) for cells in zip(*odd.values(), strict=True))
        columns = [pa.concat_arrays(two).take(order) for two in zip(columns, added, strict=True)]
    lines = skipped + 1 + np.arange(len(columns[0]))
    if quoted and text.count("\n") != len(lines):
        breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in columns)
        lines += np.cumsum(breaks) - breaks
    if columns[-1][-1].as_py().endswith("\n") and not text.endswith('"\n'):
        raise InputError(f"{name}, line {lines[-1]} opens a quote that is never closed; close it.")
    return _filled(list(map(pc.utf8_trim_whitespace, columns)), lines, separator, name)


def _filled(columns: list[pa.Array], lines: Ints, separator: str, name: str) -> Table:
    """Without blank rows, comments and empty columns."""
    if pc.any(pc.is_in(pc.utf8_slice_codeunits(columns[0], 0, 1), _NOT_DATA)).as_py():
        blank = np.logical_and.reduce([np.asarray(pc.equal(column, "")) for column in columns])
        # A lone "#" among other fields is a heading.
        after = r"(\s|$)" if separator == " " or len(columns) == 1 else r"\s"
        comment = np.asarray(pc.match_substring_regex(columns[0], rf"^(#+|%+|//){after}"))
        kept = ~(blank | comment)
        columns, lines = [column.filter(kept) for column in columns], lines[kept]
    columns = [c for c in columns if len(c) and (c[0].as_py() or pc.max(c).as_py())]
    if not columns:
        raise InputError(f"{name} holds no table; export it again.")
    return Table(name, columns, lines=lines)


def _ragged(fields: list[str], count: int, width: int, place: str) -> InputError:
    shown = " ".join(" ".join(fields).split())[:60]
    return InputError(
        f'{place} ("{shown}") has {count} field{"s" * (count > 1)}, but the table has {width} '
        "columns; correct or remove the line, and quote text that holds a separator."
    )
