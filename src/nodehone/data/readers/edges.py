"""One source of edges: a list of them, an adjacency matrix, or links to things that nodes share."""

import re
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from nodehone.core.checks import WEIGHT_RULE, checked_edge_weight
from nodehone.core.errors import InputError
from nodehone.core.typed import MOST_RELATIONS
from nodehone.core.types import Ints
from nodehone.data.readers.cells import TEXT, is_integer, is_number, positions
from nodehone.data.readers.formats import load
from nodehone.data.readers.matrix import matrix_of, refuse_values
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.resolver import Resolver
from nodehone.data.readers.table import Column, Columns, Table
from nodehone.data.readers.text import ADJACENCY_LIST

_ENDS = ("source", "target")


@dataclass(eq=False)
class Edges:
    """The ids at the two ``ends`` of each edge, and the ``origin`` that the summary gives.

    Attributes:
        matrix: An adjacency matrix without ids, whose ``ends`` are its rows and columns.
        relations: Each edge's relation as a number, or one for all, and each number's name.
        kind: The type of the context nodes at the second end, if those are such.
    """

    origin: str
    ends: Columns
    weights: Any = None
    matrix: Resolver | None = None
    relations: tuple[Any, list[str]] | None = None
    kind: str = ""

    @property
    def mentions(self) -> Columns:
        return () if self.matrix else self.ends[: 1 if self.kind else 2]


def read_edges(source: Any, name: str, nodes: Nodes | None, reading: Reading, weigh: bool) -> Edges:
    """Unless it is to ``weigh`` them, it reads no column of weights."""
    table, ids = _as_matrix(load(source, "edges", reading))
    resolver = Resolver(table, name, nodes, reading)
    if len((table := resolver.table).columns) == 1 and table.columns[0].is_vector:
        return _from_matrix(resolver, ids)
    ends = _take_ends(resolver, nodes)
    titles = f", {ends[0].title} and {ends[1].title}" if table.header or resolver.free else ""
    edges = Edges(table.name + titles, ends, _weights(resolver) if weigh else None)
    if weigh and edges.weights is None:
        reading.hints[table] = '; a column headed "weight" would count'
    kinds = [c for c in resolver.free if c.headed("relation") and _names_relations(c)]
    if not reading.is_old and (relation := resolver.take_optional("relation", kinds)):
        edges.relations = types_in(relation, "relation")
    return edges


def _as_matrix(table: Table) -> tuple[Table, list[pa.Array]]:
    """A square table as one column of vectors, and the ids in its first column and its header."""
    excess, body = table.rows + bool(table.header) - len(table.columns), table
    first = table.header or (table.row(0) if len(table.columns) > 4 else [])
    if len(first) < 5 or abs(excess) > 1 or not all(c.is_numeric for c in table.columns[1:]):
        return table, []
    has_names = excess < 0 or (excess == 0 and not is_number(first[0]))
    body = table.below(0) if not table.header and excess + has_names == 1 else table
    ids = body.arrays[:has_names] + ([pa.array(first[has_names:], TEXT)] if body.header else [])
    if len(first) - has_names != body.rows or _headed_ends(body.columns):
        return table, []
    return Table(table.name, [np.nan_to_num(matrix_of(body.columns[has_names:]))]), ids


def _from_matrix(resolver: Resolver, ids: list[pa.Array]) -> Edges:
    name, matrix = resolver.table.name, resolver.table.arrays[0]
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{name} has shape {list(matrix.shape)}; pass [2, edges], or a square.")
    entries = sparse.coo_array(matrix * 1.0 if isinstance(matrix, np.ndarray) else matrix)
    weights = checked_edge_weight(entries.data, entries.nnz, f"{name}: entry")
    ends = [ids[n].take(entries.coords[n]) if ids else pa.array(entries.coords[n]) for n in (0, -1)]
    resolver.assign("source", resolver.table.columns)
    origin = f"{name}, an adjacency matrix"
    return Edges(origin, Table(name, ends).columns, weights, None if ids else resolver)


def _weights(resolver: Resolver) -> Any:
    headed = [column for column in resolver.free if column.headed("weight")]
    if column := resolver.take_optional("weight", headed):
        weights = matrix_of([column])
        refuse_values([column], weights, ~(np.isfinite(weights) & (weights >= 0)), WEIGHT_RULE)
    return weights[:, 0] if column else None


def _names_relations(column: Column) -> bool:
    is_gephis = {"Directed", "Undirected"} >= set(column.examples)
    return column.is_discrete and not is_gephis and 1 < column.distinct <= MOST_RELATIONS


def types_in(column: Column, word: str) -> tuple[Ints, list[str]]:
    """Each row's type as a number, and each number's name. Whole numbers keep their order."""
    if not all(map(is_integer, column.values)):
        return column.encoded[1], [value or f"no {word}" for value in column.values]
    numbers = sorted({0, *map(int, column.values)}, key=abs)
    return column.mapped(lambda v: numbers.index(int(v)), int), [f"{word} {n}" for n in numbers]


def _take_ends(resolver: Resolver, nodes: Nodes | None) -> Columns:
    """The user's choice, else the two columns that hold nodes and have no rival."""
    table, width = resolver.table, len(resolver.table.columns)
    free = table.columns if width == 2 and not resolver.taken else resolver.free
    share = {c: nodes.overlap(c) if nodes else float(c.is_discrete) for c in table.columns}
    last = table.columns[-1]
    parts = re.findall(r"[^\s,;|\[\]{}'\"]+", " ".join(last.examples))
    if width <= 2 and (last.is_vector or (nodes and share[last] < 0.5 and nodes.share(parts) == 1)):
        raise InputError(f"{table.name} {ADJACENCY_LIST}")
    # A likely end holds nodes, and is not headed as something else.
    held = [c for c in free if share[c] == 1 or (share[c] >= 0.5 and not c.counts_rows)]
    plain = [c for c in free if not c.headed("row", "no end", "weight", "relation", "time")]
    likely = [column for column in plain if column in held]
    usual = _headed_ends(free) or (plain if len(plain) > 1 else free)[:2]  # if none holds nodes
    if is_chosen := any(map(resolver.chosen, _ENDS)):
        ends = (resolver.take(end, [c for c in likely if c in resolver.free]) for end in _ENDS)
        usual = [column for column in ends if column]
    if len(usual) < 2:
        raise InputError(f"{resolver.shown}; give each edge two node ids, each in its own column.")
    if is_chosen:
        return usual
    # Weights and relations that are small numbers pass for nodes too, but for few of them.
    likely = [c for c in likely if c in usual or 4 * c.variety >= max(o.variety for o in likely)]
    pair = (headed := _headed_ends(held)) or (likely[:2] if len(likely) > 1 else usual)
    # Unless the headings are sure, a column that names as many nodes as an end is its rival.
    weaker, is_sure = min(pair, key=lambda c: c.variety), not sum(map(Column.rank, pair, _ENDS))
    varied = [c for c in likely if c not in pair and 2 * c.variety >= weaker.variety]
    rivals = [c for c in varied if not is_sure and share[c] >= min(map(share.__getitem__, pair))]
    if nodes and rivals:
        reach = {c: positions(c.ids, nodes.ids).max() for c in (weaker, *rivals)}
        rivals = [column for column in rivals if reach[column] >= 0.9 * reach[weaker]]
    if nodes and width > 4 and width - len(nodes) in (0, 1) and not headed:
        raise InputError(f"{table.name} is like an adjacency matrix; give each node a row too.")
    if rivals and not table.header and table.rows == len(nodes or ()) == pair[0].distinct:
        raise InputError(f"{table.name} {ADJACENCY_LIST}")
    if len(rivals) > (1 if headed else 0):
        pairs = combinations(sorted([*pair, *rivals[:2]], key=lambda column: column.number), 2)
        what = "the ends of the edges"
        raise resolver.refusal(what, [{"source": [a], "target": [b]} for a, b in pairs])
    return [resolver.take(end, [column]) or column for end, column in zip(_ENDS, pair, strict=True)]


def _headed_ends(columns: Columns) -> list[Column]:
    best = [min(columns, key=lambda c: c.rank(end)) for end in _ENDS] if columns else []
    return best if all(map(Column.headed, best, _ENDS)) else []


def read_links(resolver: Resolver, nodes: Nodes | None, heading: str | None) -> list[Edges]:
    """The nodes are under their own ``heading``, or else first. Each other column is a type."""
    free = [c for c in resolver.free if c.key and not (c.is_vector or c.is_date or c.headed("row"))]
    columns = [c for c in free if c.kind in ("whole", "text") or c.ids.type != TEXT]
    held = [c for c in columns if not nodes or nodes.overlap(c) >= 0.5] or columns
    sure = [c for c in columns if c.heading == heading or c.rank("node") == 0]
    ids = resolver.take("node", sure or (held[:1] if held[:1] == columns[:1] else held))
    weights = _weights(resolver)
    things = resolver.chosen("link") or [column for column in columns if column in resolver.free]
    if not (ids and things):
        raise InputError(f"{resolver.shown}; give it a header such as account,device.")
    resolver.assign("link", things)
    each = Edges(f"{ids.table.name}, with nodes in {ids.title}", [], weights)
    return [replace(each, ends=[ids, c.without_missing()], kind=str(c.heading)) for c in things]
