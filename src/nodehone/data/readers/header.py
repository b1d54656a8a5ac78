"""Which row of a text file is its header."""

from dataclasses import replace

import pyarrow.compute as pc

from nodehone.core.errors import listed
from nodehone.data.readers.cells import is_counting, is_fractional, is_number, naturally
from nodehone.data.readers.conventions import MISSING, NODE_LISTS, TRUTHS, UNLIKELY, key_of, rank_of
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.table import Columns, Table

_WITHIN = 20  # rows


def with_header(table: Table, nodes: Nodes | None, argument: str, reading: Reading) -> Table:
    """It is the row above the data with a known heading, or a first row unlike the others."""
    are_edges = argument == "edges"
    roles = ("source", "target") if are_edges else ("node", "label", "split")
    said = {key_of(name) for _, name in reading.options.columns}

    def known(row: list[str]) -> bool:
        keys = set(map(key_of, _words(row))) - TRUTHS.keys()
        return any(key in said or rank_of(key, *roles) < UNLIKELY for key in keys)

    above = []
    for row in map(table.row, range(min(table.rows, _WITHIN))):
        measured = any(map(is_fractional, row)) and not known(row[:1])
        if not _words(row) or measured or (nodes and nodes.has(row[0], *_words(row)[:9])):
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
        return nodes is not None and not nodes.has(*row[:2])
    if nodes is None:
        below = (cell for c in table.columns if c.cell(0) in numbers for cell in c.examples)
        return any(is_number(cell) and not cell.isdigit() for cell in below)
    if len(row) == 1 or table.rows - len(nodes) in (0, 1):
        return table.rows == len(nodes) + 1
    return not nodes.has(row[0]) or _recurs(row[0], table.columns[:1])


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
