"""An edge list."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from nodehone.core.checks import WEIGHT_RULE, as_numpy, checked_edge_weight, first_faulty_weight
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.types import Floats
from nodehone.data.readers.formats import array_beside, as_table, load, name_of
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.table import Column, Table, is_unnamed, key_of, listed

KEYS = ("edge_index", "edges")
WEIGHT_KEY = "edge_weight"
_WEIGHT = re.compile(r"(edge_?)?weights?(_(int|long|float|double))?|w")
_SUFFIX = r"_?(node)?_?(id|idx|index)?"
_SOURCE = re.compile(rf"(source|src|from|head|start|u|row){_SUFFIX}|(node|id)_?1")
_TARGET = re.compile(rf"(target|dst|dest|destination|to|tail|end|v|col){_SUFFIX}|(node|id)_?2")


@dataclass(frozen=True, eq=False)
class Edges:
    """The ids at the two ``ends`` of each edge; no columns if there are no edges."""

    name: str
    ends: list[Column]
    weights: Any = None

    def graph(self, nodes: Nodes, notes: list[str], *, directed: bool = False) -> Graph:
        pairs = np.array([nodes.find(column) for column in self.ends])
        graph = Graph.from_edge_index(
            pairs, len(nodes), edge_weight=self.weights, directed=directed
        )
        if graph.weights is not None:
            notes.append(
                f"{self.name}: the edges have weights from {graph.weights.min():g} to "
                f"{graph.weights.max():g}. One that is listed twice takes the larger."
            )
        return graph


def read_edges(source: Any, nodes: Nodes, notes: list[str], weights: Any = None) -> Edges:
    """``weights``, one for each edge as listed, overrule any that ``source`` holds."""
    name, own = name_of(source, "edges"), None
    content = load(source, name, KEYS, notes, pairs=True)
    if not isinstance(content, Table):
        if sparse.issparse(content) or content.shape == (len(nodes), len(nodes)) != (2, 2):
            content, own = _entries_of_adjacency(content, nodes, name)
        elif (own := array_beside(source, WEIGHT_KEY)) is not None:
            own = checked_edge_weight(own, content.size // 2, f"{name}: {WEIGHT_KEY}")
        if content.size == 0:
            return Edges(name, [])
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
    weighing = [c for c in table.find(_is_weight_name) if c not in ends and weights is None][:1]
    used = {*ends, *weighing, *table.find(is_unnamed)}
    if unused := [table.title(column) for column in range(table.width) if column not in used]:
        hint = "" if weighing or weights is not None else '; a column headed "weight" would count'
        notes.append(f"{name}: left out {', '.join(unused[:5])}{hint}.")
    if weighing:
        own = _weights_in(table, weighing[0])
    return Edges(name, [table.text(column) for column in ends], own if weights is None else weights)


def _is_weight_name(name: str) -> bool:
    return _WEIGHT.fullmatch(key_of(name)) is not None


def _weights_in(table: Table, column: int) -> Floats:
    weights = table.numbers([column])[:, 0]
    if (row := first_faulty_weight(weights)) is not None:
        found = "empty or NaN" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise InputError(f"{table.place(row)}: {table.title(column)} is {found}; {WEIGHT_RULE}.")
    return weights


def _entries_of_adjacency(matrix: Any, nodes: Nodes, name: str) -> tuple[Any, Floats]:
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
    entries = sparse.coo_array(matrix if sparse.issparse(matrix) else as_numpy(matrix, name) * 1.0)
    pairs, weights = np.stack(entries.coords), entries.data.astype(np.float64)
    if (at := first_faulty_weight(weights)) is not None:
        raise InputError(f"{name}{pairs[:, at].tolist()} is {weights[at]:g}; {WEIGHT_RULE}.")
    return np.array(nodes.names)[pairs] if nodes.named else pairs, weights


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
