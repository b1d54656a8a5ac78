"""Which input defines the nodes, and which node each of its rows is."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nodehone.core.errors import InputError
from nodehone.data.readers.cells import TEXT
from nodehone.data.readers.edges import Edges
from nodehone.data.readers.formats import load
from nodehone.data.readers.graphs import sources_of, types_of
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.resolver import Resolver
from nodehone.data.readers.sources import Given
from nodehone.data.readers.table import Column, Columns


def mentioned(given: Given, reading: Reading) -> Callable[[Column], float]:
    """How much of the ids that the edges and labels mention a column holds."""

    @cache
    def overlap(column: Column) -> float:
        tables = [load(source, "edges", reading) for source in sources_of(given.edges).values()]
        tables += [] if given.labels is None else [load(given.labels, "labels", reading)]
        others = [c for t in tables if t.name != column.table.name for c in t.columns[:20]]
        samples = [list(set(other.examples[1:])) for other in others if other.is_discrete]
        # Labels and weights repeat far more than ids do.
        most = min(max(map(len, samples), default=0), column.table.rows)
        shares = sorted(Nodes("", column.ids).share(s) for s in samples if 2 * len(s) > most)
        return float(np.mean(shares[-2:])) if shares else np.nan

    return overlap


def nodes_of_rows(resolver: Resolver, ids: Column | None, given: Given) -> Nodes:
    """The nodes that a table's rows are. Without ``ids``, ``order`` may borrow another input's."""
    name, count, reading = resolver.table.name, resolver.table.rows, resolver.reading
    if ids and not ids.counts_rows:
        return Nodes.of(ids)
    order = reading.setting(resolver.name, "order", "ids", "labels", "edges")
    if order in (None, "ids"):
        return Nodes.of(ids) if ids else Nodes.counted(name, count)
    ids = resolver.ids = None
    if order == "labels" and given.labels is not None:
        ids = Resolver(given.labels, "labels", None, reading).take_ids(mentioned(given, reading))
    elif order == "edges" and given.edges is not None:
        ids = load(given.edges, "edges", reading).listed_nodes
    if ids is None or ids.table.rows != count:
        raise InputError(f"The {order} list no {count:,} nodes for {name} to follow; give it ids.")
    return replace(Nodes.of(ids), source=name, named=False)


def with_types(nodes: Nodes | None, given: Given, reading: Reading) -> Nodes:
    """The predicted nodes are those of type 0, in the order of their rows."""
    types, names = types_of(given.node_type, "type", reading)
    if not nodes or (given.predictions is None and not nodes.named):
        nodes = Nodes.counted("node_type", int(np.sum(types == 0)))
    if len(nodes) not in (count := np.sum(types == 0), len(types)):
        raise InputError(f"node_type gives {count:,} nodes the type 0, and not {len(nodes):,}.")
    context = np.argsort(types, kind="stable")[len(nodes) :]
    ids = list(map(str, context if given.n_id is None else given.n_id[context]))
    return replace(nodes, types=types, type_names=names, context_ids=ids) if ids else nodes


def nodes_mentioned(parts: list[Edges], given: Given, reading: Reading) -> Nodes:
    """With neither predictions nor features: the labels' rows, or all ids that are mentioned."""
    if not parts:
        raise InputError("No predictions, features or edges say which nodes there are; pass one.")
    if matrix := parts[0].matrix:
        return Nodes.counted(matrix.table.name, matrix.table.rows)
    nodes = Nodes.among("the edges and labels", ends := [c for p in parts for c in p.mentions])
    if given.labels is None:
        return nodes
    if ids := (labels := Resolver(given.labels, "labels", nodes, reading)).take_ids(nodes.overlap):
        return Nodes.among(nodes.source, [*ends, ids])
    return Nodes.counted(labels.table.name, labels.table.rows)


def counted_as(nodes: Nodes, mentions: Columns, reading: Reading) -> Nodes:
    """Row numbers start at 1 if the last of them is mentioned and 0 is not."""
    may_shift = nodes.is_counted and nodes.types is None
    columns = [column for column in mentions if may_shift and column.ids.type != TEXT]
    ends = {end for column in columns for end in pc.min_max(column.ids).as_py().values()}
    if 0 not in ends and len(nodes) in ends:
        reading.note(f"{nodes.source} has no node ids; its rows are nodes 1 to {len(nodes)}.")
        return replace(nodes, of_rows=pa.array(np.arange(len(nodes)) + 1))
    if 0 not in ends and any(column.table.lines is not None for column in columns):
        reading.note(f"{nodes.source} has no node ids; if its first row is not node 0, add them.")
    return nodes
