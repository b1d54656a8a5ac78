"""One graph from all that lists edges: several tables, relations, and links to other things."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nodehone.core.checks import checked_edge_weight, is_table
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.typed import checked_types, typed_graph
from nodehone.core.types import Ints
from nodehone.data.readers.edges import Edges, read_edges, read_links
from nodehone.data.readers.formats import array_beside, as_table, is_path, load, name_of
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.sources import Given
from nodehone.data.readers.table import natural_key


def sources_of(sources: Any, argument: str) -> dict[str, Any]:
    """One source, or several by name. The files of a list are named after themselves."""
    if isinstance(sources, Mapping) and sources and all(map(_holds_edges, sources.values())):
        return {str(name): source for name, source in sources.items()}
    if not (isinstance(sources, list | tuple) and sources and all(map(is_table, sources))):
        return {} if sources is None else {argument: sources}
    named = {
        Path(source).name.partition(".")[0] if is_path(source) else f"{argument} {number}": source
        for number, source in enumerate(sources, 1)
    }
    if len(named) < len(sources):
        raise InputError(
            f"Two files of `{argument}` have one name, which names a relation; rename one."
        )
    return named


def _holds_edges(source: Any) -> bool:
    if is_path(source):  # or it is a neighbour's id
        return Path(source).expanduser().exists() or bool(Path(source).suffix)
    return is_table(source) or len(getattr(source, "shape", ())) == 2 or hasattr(source, "edges")


def with_arrays_beside(given: Given) -> Given:
    """An archive of edges may hold their weights and types too."""
    sources = list(sources_of(given.edges, "edges").values())
    unset = [n for n in ("edge_weight", "edge_type", "node_type") if getattr(given, n) is None]
    if len(unset) < 3 and (
        len(sources) != 1 or (given.links is not None and "node_type" not in unset)
    ):
        raise InputError(
            "edge_weight, edge_type and node_type go with one list of `edges`; give each table a "
            "column for its weights, and pass either node_type or `links`."
        )
    found: dict[str, Any] = {
        name: array_beside(sources[0], name) for name in unset if len(sources) == 1
    }
    for name in ("edge_type", "node_type"):
        if (
            found.get(name) is not None
            and (names := array_beside(sources[0], f"{name}_names")) is not None
        ):
            found[name] = pd.Categorical.from_codes(found[name], pd.Index(names))
    return replace(given, **found)


def types_of(source: Any, argument: str, reading: Reading) -> tuple[Ints, list[str]]:
    """Each entry's type as a number, and each number's name. A node's type 0 is the predicted."""
    if isinstance(source, pd.Categorical):
        return source.codes, list(map(str, source.categories))
    table = as_table(load(source, argument, [argument], reading), name_of(source, argument))
    column, word = table.text(table.width - 1), "type" if argument == "node_type" else "relation"
    if not all(text.lstrip("-").isdigit() for text in column.values):
        return column.codes, column.values  # in the order in which they first occur
    numbers = np.union1d(values := checked_types(list(map(int, column.values)), argument), [0])
    return numbers.searchsorted(values)[column.codes], [f"{word} {n}" for n in numbers]


def read_parts(given: Given, nodes: Nodes, reading: Reading) -> list[Edges]:
    parts = []
    for name, source in (sources := sources_of(given.edges, "edges")).items():
        edges = read_edges(source, nodes.listed, reading, given.edge_weight)
        if given.edge_type is not None and reading.reads_types:
            edges = replace(edges, relations=types_of(given.edge_type, "edge_type", reading))
        named = len(sources) > 1 or given.links is not None or isinstance(given.edges, Mapping)
        parts.append(
            replace(edges, relation=name if len(sources) > 1 else "edges") if named else edges
        )
    for source in sources_of(given.links, "links").values():
        parts += read_links(source, nodes, reading)
    return parts


def graph_of(parts: list[Edges], nodes: Nodes, reading: Reading, **building: Any) -> Graph:
    """``building`` are keywords of :meth:`Graph.from_edge_index`."""
    kinds = sorted({part.kind for part in parts if part.kind})
    others = {k: Nodes.among(k, [p.ends[1] for p in parts if p.kind == k]) for k in kinds}
    sizes = nodes.context or {kind: len(each) for kind, each in others.items()}
    start = dict(zip(sizes, np.cumsum([len(nodes), *sizes.values()]).tolist(), strict=False))
    typed = any(part.relations or part.relation for part in parts)
    names = sorted({name for part in parts for name in part.relation_names}, key=natural_key)
    ends: Any
    pairs, weights, types = [], [], []
    for part in parts:
        if part.kind:
            other = others[part.kind].numbers_of(part.ends[1])
            other[other >= 0] += start[part.kind]
            ends = np.stack([nodes.find(part.ends[0], reading), other])
        else:
            ends = part.numbered(nodes, reading)
        count = ends.shape[1]
        kept = slice(None) if ends.min(initial=0) >= 0 else (ends >= 0).all(axis=0)
        pairs.append(ends[:, kept])
        if count and not pairs[-1].size and reading.options.drop_unknown:
            raise InputError(
                f"{part.name}: `drop_unknown` would leave no edge, since each has an end that is "
                f"not in {nodes.source}; check that the two files use the same ids."
            )
        if any(each.weights is not None for each in parts):
            own = np.ones(count) if part.weights is None else part.weights
            weights.append(checked_edge_weight(own, count)[kept])
        if typed:
            codes = part.relations[0] if part.relations else np.zeros(count, np.int8)
            if len(codes) != count:
                raise InputError(
                    f"edge_type has {len(codes):,} entries; pass one for each of {count:,} edges."
                )
            types.append(
                np.array(list(map(names.index, part.relation_names)), np.int32)[codes[kept]]
            )
    ends, weight, edge_type = (
        np.hstack(x) if len(x) > 1 else next(iter(x), None) for x in (pairs, weights, types)
    )
    node_type = np.repeat(range(len(sizes) + 1), [len(nodes), *sizes.values()]) if sizes else None
    graph, _ = typed_graph(
        ends,
        len(nodes),
        edge_type=edge_type,
        node_type=node_type,
        relation_names=names,
        type_names=["", *sizes],
        edge_weight=weight,
        **building,
    )
    if weight is not None and parts[0].one_unit and len(parts) == 1:
        merged = Graph.from_edge_index(ends, graph.num_nodes, edge_weight=weight, **building)
        graph = replace(merged, relations=graph.relations, context=graph.context)
    _report(graph, parts, weight, reading)
    return graph


def _report(graph: Graph, parts: list[Edges], weights: Any, reading: Reading) -> None:
    origin = "; ".join(dict.fromkeys(part.origin for part in parts))
    if graph.weights is not None:
        reading.note(
            f"{parts[0].name}: the edges have weights from {weights[weights > 0].min():g} to "
            f"{weights.max():g}. One that is listed twice takes the larger."
        )
    count = graph.num_predicted
    if 2 * (alone := int((graph.degree[:count] == 0).sum())) > count:
        reading.warnings.append(
            f"{alone:,} of the {count:,} nodes have no edge. Check that the ends of the "
            f"edges are in {origin}; `columns` can name others."
        )
    reading.count("edges", graph.num_edges, origin)
    if graph.relations:
        each = (f"{name} ({part.num_edges:,})" for name, part in graph.relations.items())
        reading.count("relations", len(graph.relations), ", ".join(each))
    if graph.context:
        each = (f"{kind} ({size:,})" for kind, size in graph.context.items())
        reading.count("context nodes", sum(graph.context.values()), ", ".join(each))
