"""An edge list."""

import re
from typing import Any

import numpy as np
from scipy import sparse

from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.data.readers.formats import as_table, load, name_of
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.table import Column, Table, is_unnamed, key_of, listed

KEYS = ("edge_index", "edges")
_SUFFIX = r"_?(node)?_?(id|idx|index)?"
_SOURCE = re.compile(rf"(source|src|from|head|start|u|row){_SUFFIX}|(node|id)_?1")
_TARGET = re.compile(rf"(target|dst|dest|destination|to|tail|end|v|col){_SUFFIX}|(node|id)_?2")


def read_edges(source: Any, nodes: Nodes, notes: list[str]) -> list[Column]:
    """The ids at the two ends of each edge; no columns if there are no edges."""
    name = name_of(source, "edges")
    content = load(source, name, KEYS, notes, pairs=True)
    if not isinstance(content, Table):
        if sparse.issparse(content) or content.shape == (len(nodes), len(nodes)) != (2, 2):
            content = _pairs_of_adjacency(content, nodes, name)
        if content.size == 0:
            return []
        if content.ndim != 2 or 2 not in content.shape:
            raise InputError(f"{name} has shape {list(content.shape)}; pass [2, edges].")
        content = content.T if len(content) == 2 else content
    table = as_table(content, name).under_header(
        lambda row: bool(_named_ends(row)) and not all(map(nodes.could_be, row[:2])), notes
    )
    if table.may_hold_header and _is_heading(table.row(0), nodes):
        notes.append(f"{table.place(0)} names no node, so it was taken as the header.")
        table = table.below(0)
    ends = _ends(table, nodes)
    used = {*ends, *table.find(is_unnamed)}
    if unused := [table.title(column) for column in range(table.width) if column not in used]:
        notes.append(f"{name}: left out {', '.join(unused[:5])}; edges have no weights here.")
    return [table.text(column) for column in ends]


def graph_of(ends: list[Column], nodes: Nodes) -> Graph:
    return Graph.from_edge_index([nodes.find(column) for column in ends], len(nodes))


def _pairs_of_adjacency(matrix: Any, nodes: Nodes, name: str) -> Any:
    if matrix.shape != (len(nodes), len(nodes)):
        raise InputError(
            f"{name} is an adjacency matrix of shape {list(matrix.shape)}, but {nodes.source} has "
            f"{len(nodes):,} nodes; give it one row and one column for each."
        )
    if (np.diff(nodes.of_row) < 0).any():
        raise InputError(
            f"{name} is an adjacency matrix, and the ids of {nodes.source} are out of order, so "
            "its rows may follow either; pass a list of edges."
        )
    pairs = np.stack(matrix.nonzero())
    return np.array(nodes.names)[pairs] if nodes.named else pairs


def _named_ends(header: list[str]) -> tuple[int, int] | None:
    keys = list(map(key_of, header))
    sources, targets = (
        [column for column, key in enumerate(keys) if pattern.fullmatch(key)]
        for pattern in (_SOURCE, _TARGET)
    )
    return (sources[0], targets[0]) if sources and targets else None


def _is_heading(row: list[str], nodes: Nodes) -> bool:
    row_names = len(row) > 2 and is_unnamed(row[0])
    unknown = not any(map(nodes.could_be, row[:2]))
    pandas_default = row[:2] == ["0", "1"] and max(map(nodes.number_of, row[:2])) < 0
    return row_names or unknown or pandas_default


def _ends(table: Table, nodes: Nodes) -> tuple[int, int]:
    if table.header and (named := _named_ends(table.header)):
        return named
    first = 1 if table.width > 2 and table.header and is_unnamed(table.header[0]) else 0
    if table.width < 2:
        raise InputError(
            f"{table.place(0)} has one column ({listed(table.row(0))}); give each edge two node "
            "ids, separated by a comma, a semicolon, a tab or spaces."
        )
    if table.width > 4 and table.width - len(nodes) in (0, 1):
        raise InputError(
            f"{table.name} has a column for each node, like an adjacency matrix; save one edge "
            "a row, under the header source,target."
        )
    return first, first + 1
