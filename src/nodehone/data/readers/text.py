"""Text as a table. Its first lines tell the layout, Arrow parses it, and one row is the header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from nodehone.core.errors import InputError, listed
from nodehone.data.readers.cells import TEXT, is_counting, is_fractional, is_number, naturally
from nodehone.data.readers.conventions import MISSING, NODE_LISTS, TRUTHS, UNLIKELY, key_of, rank_of
from nodehone.data.readers.limits import MAX_COLUMNS, check_count
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.table import Columns, Table

_SEPARATORS = "\t;|, "  # a tie goes to the earlier; " " is any white space
_SAMPLE_LINES, _HEADER_WITHIN = 200, 20
_COMMENT = re.compile(r"^(#+|%+|//)([ \t].*)?$", re.M)  # "#tag" may be an id
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+(e[-+]?\d+)?", re.I)
# What networkx writes after each edge's ends.
_ATTRIBUTES = re.compile(r"(?<=[ \t,;|])\{('.*)?\}[ \t]*$", re.M)
_WEIGHT = re.compile(r"[{ ]'weight': (?:np\.\w+\()?([^,})]+)|$")
ADJACENCY_LIST = (
    "looks like an adjacency list, with a node and all its neighbours in one row; give one edge a "
    "row, under the header source,target, or pass a networkx graph."
)
Rows = list[tuple[int, list[str]]]  # each with the number of lines before it


def read_text(text: str, name: str, reading: Reading, long_rows: int, separator: str = "") -> Table:
    """Every row of the table, as text without surrounding spaces. Each line ends in ``\\n``.

    If there are just ``long_rows`` long rows, they are the columns: ``np.savetxt`` writes an
    ``edge_index`` so, and people a list.
    """
    if attributes := long_rows == 2 and _ATTRIBUTES.search(text, 0, 10_000):
        text = _ATTRIBUTES.sub(lambda found: next(_WEIGHT.finditer(found[0]))[1] or "1", text)
    head = [line.group() for line in islice(re.finditer(r".*\n", text), _SAMPLE_LINES)]
    separator, width = _layout_of(head, separator or _SEPARATORS)
    rows = list(_records(head, separator))
    first = next((n for n, (_, fields) in enumerate(rows) if _starts_table(fields, width)), 0)
    if not rows:
        found = "no table" if text.strip() else "nothing"
        raise InputError(f"{name} holds {found} in its first {_SAMPLE_LINES} lines; save it again.")
    short = _lacks_row_names(rows, head, width)
    start = rows[first][0] if short is None else short
    if start:
        reading.note(f"{name}: skipped {'line 1' if start == 1 else f'lines 1 to {start}'}.")
    if len(head) < _SAMPLE_LINES and (table := _transposed(rows[first:], long_rows, name)):
        return table
    check_count(width, name, MAX_COLUMNS, "columns")
    check_count(text.count("\n") * width, name)
    body = ("" if short is None else '""' + separator) + text[sum(map(len, head[:start])) :]
    try:
        table = _parsed(_tidied(body, separator), start, separator, width, name)
    except InputError:
        if long_rows == 2 and len({len(fields) for _, fields in rows[first:]}) > 3:
            raise InputError(f"{name} {ADJACENCY_LIST}") from None
        raise
    if attributes and len(table.arrays) == 3:
        return replace(table, header=["source", "target", "weight"])
    comment = [found[2] or "" for found in map(_COMMENT.match, head[:start][-1:]) if found]
    headings = (f for _, f in _records(comment, separator) if len(f) == len(table.arrays))
    return replace(table, comment=next(headings, None))


def _records(head: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is neither blank nor a comment, and how many lines come before it."""
    lines = ("" if _COMMENT.match(line) else line for line in head)
    if separator == " ":
        lines = (line.replace("\t", " ").rstrip() + "\n" for line in lines)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while (before := rows.line_num) < len(head):
        try:
            fields = [field.strip() for field in next(rows)]
        except csv.Error:  # its quotes make no sense with this separator
            fields = [head[before]]
        if any(field.strip(",;|") for field in fields):
            yield before, fields


def _layout_of(head: list[str], separators: str) -> tuple[str, int]:
    """The separator and the number of columns that these first lines agree on best."""
    best, best_merit = ("," if "," in separators else separators[0], 1), (0.5, 0)
    for separator in separators:
        rows = [fields for _, fields in _records(head, separator)]
        body = rows[(len(rows) - 1) // 2 :]  # titles and export details come first
        if all(_is_part_of_fields(separator, row) for row in body):
            continue
        width, count = Counter(map(len, body)).most_common(1)[0]
        merit = (count / len(body), sum(len(row) == width for row in rows))
        if width > 1 and merit > best_merit:
            best, best_merit = (separator, width), merit
            if separator == "\t" and count == len(body):
                break
    return best


def _is_part_of_fields(separator: str, row: list[str]) -> bool:
    if separator == ",":  # as decimal commas, between spaces
        with_commas = [field for field in ",".join(row).split() if "," in field]
        return len(with_commas) > 1 and all(map(_DECIMAL_COMMA.fullmatch, with_commas))
    return separator == " " and any(field.endswith((",", ";", "|")) for field in row)


def _starts_table(fields: list[str], width: int) -> bool:
    """A title fills few fields, and a line of numbers is never one."""
    filled = list(filter(None, fields))
    full = width in (len(fields), len(filled)) or len(filled) > max(2, width / 2)
    return all(map(is_number, filled)) or (full and (len(filled) >= min(2, width) or not fields[0]))


def _lacks_row_names(rows: Rows, head: list[str], width: int) -> int | None:
    """The line of a header that is one field short, as R's ``write.table`` leaves it."""
    full = next((n for n, (_, fields) in enumerate(rows) if len(fields) == width), 0)
    (line, header), body = rows[full - 1], [fields for _, fields in rows[full:]]
    if not full or len(header) != width - 1 or not all(header) or line + 1 < rows[full][0]:
        return None
    quoted = head[line].startswith('"') and head[line + 1].startswith('"')
    named = quoted or (width > 2 and body[0][0] == "1" and is_counting([row[0] for row in body]))
    return line if named and any(r[-1] for r in body) and not all(map(is_number, header)) else None


def _transposed(found: Rows, long_rows: int, name: str) -> Table | None:
    rows = [list(filter(None, fields)) for _, fields in found]
    numbers = [cell.lstrip("VX") for cell in rows[0]]  # pandas' headings, or R's
    if len(rows) == long_rows + 1 and len(numbers) > 4 and is_counting(numbers):
        rows = [row[-len(numbers) :] for row in rows[1:]]
    if len(rows) != long_rows or len(set(map(len, rows))) != 1 or len(rows[0]) <= long_rows**2:
        return None
    lines = np.full(len(rows[0]), found[-long_rows][0] + 1)
    return Table(name, [pa.array(row, TEXT) for row in rows], lines=lines)


def _tidied(text: str, separator: str) -> str:
    """Without the spaces that Arrow would take for empty fields, or that hide an opening quote."""
    text = text.replace("\t", " ") if separator == " " else text
    if any(mark in text for mark in (("  ", "\n ") if separator == " " else (' "',))):
        text = re.sub(rf'(?<![^{re.escape(separator)}\n]) *("[^"]*(?:""[^"]*)*")?', r"\1", text)
    return text.lstrip(" ").replace(" \n", "\n") if separator == " " else text


def _parsed(text: str, skipped: int, separator: str, width: int, name: str) -> Table:
    """Without blank rows, comments and empty columns."""
    odd: dict[int, list[str]] = {}  # the rows that do not have `width` fields

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd[row.number - 1] = next(_records([row.text], separator), (0, [""] * width))[1]
        return "skip"

    names, quoted, data = list(map(str, range(width))), '"' in text, text.encode()
    parsing = arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=quoted)
    parsing.ignore_empty_lines, parsing.invalid_row_handler = False, set_aside
    rows = arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=2**28)
    as_text = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT))
    parsed = arrow_csv.read_csv(pa.BufferReader(data), rows, parsing, as_text)
    columns = [column.combine_chunks() for column in parsed.columns]
    if odd:
        places = np.delete(np.arange(len(parsed) + len(odd)), list(odd))
        order = np.argsort(np.append(places, list(odd)))
        added = (pa.array(cells, TEXT) for cells in zip_longest(*odd.values(), names))
        columns = [pa.concat_arrays(two).take(order) for two in zip(columns, added, strict=False)]
    lines = skipped + 1 + np.arange(len(columns[0]))
    if quoted and text.count("\n") != len(lines):
        breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in columns)
        lines += np.cumsum(breaks) - breaks
    for row, fields in odd.items():
        if len(fields) < width or any(fields[width:]):
            shown, count = " ".join(" ".join(fields).split())[:60], len(fields)
            raise InputError(
                f'{name}, line {lines[row]} ("{shown}") has {count} field{"s" * (count > 1)}, but '
                f"the table has {width} columns; correct it, and quote text that holds a separator."
            )
    if str(columns[-1][-1]).endswith("\n") and not text.endswith('"\n'):
        raise InputError(f"{name}, line {lines[-1]} opens a quote that is never closed; close it.")
    columns = [pc.if_else(pc.equal(c, ""), None, c) for c in map(pc.utf8_trim_whitespace, columns)]
    # A lone "#" among other fields is a heading.
    after = r"(\s|$)" if separator == " " or width == 1 else r"\s"
    comments = pc.match_substring_regex(columns[0], rf"^(#+|%+|//){after}").fill_null(False)
    kept = np.any([np.asarray(c.is_valid()) for c in columns], axis=0) & ~np.asarray(comments)
    columns = columns if kept.all() else [column.filter(kept) for column in columns]
    return Table(name, [c for c in columns if c.null_count < len(c)], lines=lines[kept])


def with_header(table: Table, nodes: Nodes | None, argument: str, reading: Reading) -> Table:
    """It is the row above the data with a known heading, or a first row unlike the others."""
    are_edges = argument == "edges"
    roles = ("source", "target") if are_edges else ("node", "label", "split")
    said = {key_of(name) for _, name in reading.options.pairs}

    def known(row: list[str]) -> bool:
        keys = set(map(key_of, _words(row))) - TRUTHS.keys()
        return any(key in said or rank_of(key, *roles) < UNLIKELY for key in keys)

    above = []
    for row in map(table.row, range(min(table.rows, _HEADER_WITHIN))):
        measured = any(map(is_fractional, row)) and not known(row[:1])
        if not _words(row) or measured or (nodes and nodes.share(row[:1] + _words(row))):
            break
        above.append(known(row))
    first, place = table.row(0), f"{table.place(0)} ({listed(table.row(0), 4)})"
    if any(above) and (len(first) > 1 or argument in NODE_LISTS):
        if number := above.index(True):
            reading.note(f"{table.place(number)} is the header; the rows above were skipped.")
        return table.below(number)
    if table.comment and known(table.comment):
        return replace(table, header=table.comment)
    if table.rows > 1 and table.position(0) == table.position(table.rows - 1):
        return table  # its columns were written as rows
    is_corner = not first[0] and table.arrays[0].null_count == 1  # row names
    if is_corner or _is_numbered(table, nodes, are_edges) or (above and _is_unlike(table, nodes)):
        if argument not in ("predictions", "features"):  # whose headings the summary shows
            reading.note(f"{place} was taken as the header.")
        return table.below(0)
    if are_edges and table.rows > 10 and first[:2] == [f"{len(nodes or ())}", f"{table.rows - 1}"]:
        reading.note(f"{place} counts the nodes and the edges, so it was skipped.")
        return replace(table.below(0), header=None)
    if are_edges or first[:2] in (["0", "1"], ["0"]):
        reading.note(f"{place} was read as data; remove it if it is a header or a count.")
    return table


def _words(row: list[str]) -> list[str]:
    return [cell for cell in row if cell and not is_number(cell) and cell.casefold() not in MISSING]


def _is_numbered(table: Table, nodes: Nodes | None, are_edges: bool) -> bool:
    """Whether the first row is the 0, 1, 2, ... of a data frame whose columns have no names."""
    row = table.row(0)
    numbers = naturally(list(filter(is_number, row)))
    counts = numbers and all(map(str.isdigit, numbers)) and is_counting(numbers)
    if not counts or (numbers == ["1"] and (len(row) > 1 or not nodes)):
        return False
    if are_edges:
        return nodes is not None and not nodes.share(row[:2])
    if nodes is None:
        below = (cell for c in table.columns if c.cell(0) in numbers for cell in c.examples)
        return any(is_number(cell) and not cell.isdigit() for cell in below)
    if len(row) == 1 or table.rows - len(nodes) in (0, 1):
        return table.rows == len(nodes) + 1
    return not nodes.share(row[:1]) or _recurs(row[0], table.columns[:1])


def _is_unlike(table: Table, nodes: Nodes | None) -> bool:
    """Whether the words of the first row stand above numbers, or occur nowhere else."""
    if len(row := table.row(0)) == 1 and nodes and table.rows - len(nodes) in (0, 1):
        return table.rows > len(nodes)
    if any(column.is_numeric and _words([column.cell(0)]) for column in table.columns):
        return True
    if not nodes and any(map(is_number, row)):
        return False
    return not any(word.lower() in TRUTHS or _recurs(word, table.columns) for word in _words(row))


def _recurs(cell: str, columns: Columns) -> bool:
    return sum(pc.equal(column.cells, cell).true_count for column in columns) > 1
