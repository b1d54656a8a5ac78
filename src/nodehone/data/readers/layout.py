"""What a text file's first lines tell: the separator, the width, and where the table starts."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from nodehone.core.errors import InputError
from nodehone.data.readers.table import is_counting, is_number

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = "\t;|, "  # a tie goes to the earlier; " " is any white space
COMMENT = re.compile(r"(#+|%+|//)(\s|$)")  # "#tag" may be an id
SAMPLE_LINES = 200
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+(e[-+]?\d+)?", re.I)


def head_of(text: str) -> list[str]:
    return [line.group() for line in islice(re.finditer(r".*\n", text), SAMPLE_LINES)]


def _rows(lines: Iterable[str], separator: str) -> "Reader":
    if separator == " ":
        lines = (line.replace("\t", " ").rstrip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def records(head: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is neither blank nor a comment, and how many lines come before it."""
    lines = ("" if COMMENT.match(line) else line for line in head)
    rows = _rows(lines, separator)
    while (before := rows.line_num) < len(head):
        try:
            fields = [field.strip() for field in next(rows)]
        except csv.Error:  # its quotes make no sense with this separator
            fields = [head[before]]
        if any(field.strip(",;|") for field in fields):
            yield before, fields


def layout_of(head: list[str], separators: str = SEPARATORS) -> tuple[str, int]:
    """The separator and the number of columns that these first lines agree on best."""
    best, best_merit = ("," if "," in separators else separators[0], 1), (0.5, 0)
    for separator in separators:
        rows = [fields for _, fields in records(head, separator)]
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


def first_row(head: list[str], separator: str, width: int, name: str) -> int:
    """How many lines are blank, comments or titles. A line of numbers is never a title."""
    for number, fields in records(head, separator):
        filled = list(filter(None, fields))
        if filled and all(map(is_number, filled)):
            return number
        full = len(fields) == width or len(filled) == width or len(filled) > max(2, width / 2)
        if full and (len(filled) >= min(2, width) or (filled and not fields[0])):
            return number
    found = "no table" if any(map(str.strip, head)) else "nothing"
    raise InputError(f"{name} holds {found} in its first {SAMPLE_LINES} lines; export it again.")


def lacks_row_names(head: list[str], separator: str, width: int) -> int | None:
    """The line of a header that is one field short, as R's ``write.table`` leaves it."""
    rows = list(records(head, separator))
    full = next((n for n, (_, fields) in enumerate(rows) if len(fields) == width), 0)
    if not full or len(rows[full - 1][1]) != width - 1 or not all(rows[full - 1][1]):
        return None
    line, body = rows[full - 1][0], [fields for _, fields in rows[full:]]
    quoted = head[line].startswith('"') and head[rows[full][0]].startswith('"')
    named = quoted or (width > 2 and body[0][0] == "1" and is_counting([row[0] for row in body]))
    is_title = line + 1 < rows[full][0] or all(map(is_number, rows[full - 1][1]))
    return line if named and any(row[-1] for row in body) and not is_title else None
