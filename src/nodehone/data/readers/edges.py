"""An edge list, or an adjacency matrix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from nodehone.core.checks import WEIGHT_RULE, as_numpy, first_faulty_weight
from nodehone.core.errors import InputError, listed
from nodehone.core.types import Floats, Ints
from nodehone.data.readers.ends import ends_in, names_ends
from nodehone.data.readers.formats import as_table, load, name_of
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.table import Column, Table, is_unnamed, key_of
from nodehone.data.readers.text import adjacency_list_error

KEYS = ("edge_index", "edges")
WEIGHT_KEY = "edge_weight"
_WEIGHT = re.compile(r"(edge_?)?weights?(_(int|long|float|double))?|w")


@dataclass(frozen=True, eq=False)
class Edges:
    """The ids at the two ``ends`` of each edge, or else an adjacency matrix's ``pairs``.

    ``origin`` says where they come from.
    """

    name: str
    origin: str
    ends: Sequence[Column] = ()
    pairs: Ints | None = None
    weights: Any = None
    relation: str | None = None
    relations: tuple[Ints, list[str]] | None = None
    kind: str | None = None
    one_unit: bool = False

    @property
    def relation_names(self) -> list[str]:
        return self.relations[1] if self.relations else [self.relation or "edges"]

    def numbered(self, nodes: Nodes, reading: Reading) -> Ints:
        """[2, E], with -1 for an end that is dropped."""
        pairs = self.pairs
        if pairs is None:
            found = [nodes.listed.find(column, reading) for column in self.ends]
            pairs = np.array(found, np.int32).reshape(2, -1)
        return pairs if nodes.types is None else np.append(nodes.of_listed, -1)[pairs]


def read_links(source: Any, nodes: Nodes, reading: Reading) -> list[Edges]:
    """Each column beside the nodes' is a kind of context node, and a relation."""
    table = as_table(load(source, "links", ("links",), reading), name_of(source, "links"))
    table = table.below(0) if table.may_hold_header else table
    named = reading.named(table, "links")
    free = [c for c in range(table.width) if c not in (*named["ignore"], *table.find(is_unnamed))]
    if len(free) < 2 or not table.header:
        raise InputError(f"{table.name} needs a header such as account,device; add it.")
    ids = (named["node"] or [c for c in free if nodes.share_in(table.text(c)) >= 0.5] or free)[0]
    origin = f"{table.name}, with nodes in {table.title(ids)}"
    return [
        Edges(
            table.name,
            origin,
            [table.text(ids), table.text(c)],
            relation=table.header[c],
            kind=table.header[c],
        )
        for c in free
        if c != ids
    ]


def load_edges(source: Any, reading: Reading) -> Any:
    return load(source, "edges", KEYS, reading, long_rows=2)


def read_edges(source: Any, nodes: Nodes, reading: Reading, weights: Any = None) -> Edges:
    """``weights``, one for each edge as listed, overrule any that ``source`` holds."""
    name, content = name_of(source, "edges"), load_edges(source, reading)
    if isinstance(content, Table):
        return _from_table(content, nodes, reading, weights)
    if sparse.issparse(content) or content.shape == (len(nodes), len(nodes)) != (2, 2):
        pairs, own = _entries_of_adjacency(content, nodes, name)
        origin = f"{name}, an adjacency matrix"
        return Edges(name, origin, pairs=pairs, weights=own if weights is None else weights)
    if content.size == 0:
        return Edges(name, name)
    if content.ndim != 2 or 2 not in content.shape:
        raise InputError(f"{name} has shape {list(content.shape)}; pass [2, edges].")
    table = as_table(content.T if len(content) == 2 else content, name)
    return Edges(name, name, [table.text(0), table.text(1)], weights=weights)


def _from_table(table: Table, nodes: Nodes, reading: Reading, weights: Any) -> Edges:
    table = _under_header(table, nodes, reading)
    named = reading.named(table, "edges")
    if table.width <= 2 and _lists_nodes(table.sample(table.width - 1), nodes):
        raise adjacency_list_error(table.name)
    ends = ends_in(table, nodes, named)
    headed = [c for c in table.find(_is_weight_name) if c not in (*ends, *named["ignore"])]
    weighing = (named["weight"] or headed)[:1] if weights is None else []
    hint = "" if weighing or weights is not None else '; a column headed "weight" would count'
    headed = [c for c in table.find(_is_relation_name) if c not in (*ends, *named["ignore"])]
    typing = (named["relation"] or headed)[: reading.reads_types]
    kinds = table.text(typing[0]) if typing else None
    relations = (kinds.codes, kinds.values) if kinds and len(kinds.values) > 1 else None
    reading.note_unused(table, [*ends, *typing, *weighing, *named["ignore"]], hint)
    origin = f"{table.name}, {' and '.join(map(table.title, ends))}"
    if weighing:
        weights = _weights_in(table, weighing[0])
        origin += f", weighted by {table.title(weighing[0])}"
    return Edges(
        table.name,
        origin,
        list(map(table.text, ends)),
        weights=weights,
        relations=relations,
        one_unit=bool(relations),
    )


def _under_header(table: Table, nodes: Nodes, reading: Reading) -> Table:
    table = reading.under_header(
        table, "edges", lambda row: names_ends(row) and not all(map(nodes.could_be, row[:2]))
    )
    if not table.may_hold_header or table.position(0) == table.position(len(table) - 1):
        return table  # with the edges side by side, no line is one of them
    first = table.row(0)
    if _is_heading(first, nodes):
        reading.note(f"{table.place(0)} names no node, so it was taken as the header.")
        return table.below(0)
    if len(table) > 10 and first[:2] == [str(len(nodes)), str(len(table) - 1)]:
        reading.note(f"{table.place(0)} counts the nodes and the edges, so it was skipped.")
        return replace(table.below(0), header=None)
    reading.note(
        f"{table.place(0)} ({listed(first, 3)}) was read as an edge; remove it if it is a header "
        "or a count."
    )
    return table


def _is_heading(row: list[str], nodes: Nodes) -> bool:
    row_names = len(row) > 2 and is_unnamed(row[0])
    unknown = (
        not any(map(nodes.could_be, row[:2])) and sum(nodes.number_of(c) >= 0 for c in row) < 2
    )
    pandas_default = row[:2] == ["0", "1"] and max(map(nodes.number_of, row[:2])) < 0
    return row_names or unknown or pandas_default


def _lists_nodes(cells: list[str], nodes: Nodes) -> bool:
    lists = [re.findall(r"[^\s,;|\[\]{}'\"]+", cell) for cell in cells if nodes.number_of(cell) < 0]
    return 2 * sum(len(ids) > 1 and nodes.share_among(ids) == 1 for ids in lists) > len(cells)


def _is_relation_name(name: str) -> bool:
    return bool(re.fullmatch(r"relation(ship)?(_?type)?|rel|predicate|(edge_?)?type", key_of(name)))


def _is_weight_name(name: str) -> bool:
    return _WEIGHT.fullmatch(key_of(name)) is not None


def _weights_in(table: Table, column: int) -> Floats:
    weights = table.numbers([column])[:, 0]
    if (row := first_faulty_weight(weights)) is not None:
        found = "empty or NaN" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise InputError(f"{table.place(row)}: {table.title(column)} is {found}; {WEIGHT_RULE}.")
    return weights


def _entries_of_adjacency(matrix: Any, nodes: Nodes, name: str) -> tuple[Ints, Floats]:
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
    return pairs, weights
