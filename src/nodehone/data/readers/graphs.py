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
from nodehone.core.typed import typed_graph
from nodehone.core.types import Ints, Options
from nodehone.data.readers.cells import naturally, positions
from nodehone.data.readers.conventions import BESIDE_EDGES
from nodehone.data.readers.edges import Edges, read_edges, read_links, types_in
from nodehone.data.readers.formats import is_path, load, opened_archive
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.resolver import Resolver
from nodehone.data.readers.sources import Given


def sources_of(sources: Any) -> dict[str, Any]:
    """One source, or several by name. The files of a list are named after themselves."""
    if isinstance(sources, Mapping) and sources and all(map(_holds_edges, sources.values())):
        return {str(name): source for name, source in sources.items()}
    if not (isinstance(sources, list | tuple) and sources and all(map(is_table, sources))):
        return {} if sources is None else {"edges": sources}
    names = [Path(source).name.partition(".")[0] if is_path(source) else "" for source in sources]
    names = [k if names.count(k) == 1 and k else f"relation {n}" for n, k in enumerate(names)]
    return dict(zip(names, sources, strict=True))


def _holds_edges(source: Any) -> bool:
    if is_path(source):  # or it is a neighbour's id
        return Path(source).expanduser().exists() or bool(Path(source).suffix)
    return is_table(source) or len(getattr(source, "shape", ())) == 2 or hasattr(source, "edges")


def with_arrays_beside(given: Given) -> Given:
    """An archive of edges may hold their weights and types too, and one of labels a mask."""
    sources = list(sources_of(given.edges).values())
    with opened_archive(sources[0] if len(sources) == 1 else None) as archive:
        unset = [key for key in BESIDE_EDGES if getattr(given, key) is None]
        found = {key: archive[key]() for key in unset if key in archive}
        for key in [key for key in found if f"{key}_names" in archive]:
            found[key] = pd.Categorical.from_codes(found[key], archive[f"{key}_names"]())
    is_open = given.train is None and given.roles is None
    with opened_archive(given.labels if is_open else None) as archive:
        if "train_mask" in archive and (mask := archive["train_mask"]()).ndim == 1:
            found["train"] = mask
    given = replace(given, **found)
    if len(sources) != 1 and any(getattr(given, key) is not None for key in BESIDE_EDGES):
        raise InputError("edge_weight, edge_type and node_type need one list of `edges`; pass one.")
    if given.links is not None and given.node_type is not None:
        raise InputError("node_type and `links` both give context nodes; pass one of them.")
    return given


def types_of(source: Any, word: str, reading: Reading) -> tuple[Ints, list[str]]:
    """See :func:`types_in`. Of names, the first that occurs is the type 0."""
    if isinstance(source, pd.Categorical) and source.codes.min(initial=0) >= 0:
        return source.codes, list(map(str, source.categories))
    return types_in(load(source, f"each {word}", reading).columns[-1], word)


def read_parts(given: Given, nodes: Nodes | None, ids: str | None, reading: Reading) -> list[Edges]:
    """The nodes' ids are headed ``ids``. Each of several sources is a relation."""
    sources, links, parts = sources_of(given.edges), sources_of(given.links), []
    for name, source in sources.items():
        key = f"edges/{name}" if len(sources) > 1 else "edges"
        edges = read_edges(source, key, nodes and nodes.listed, reading, given.edge_weight is None)
        edges.weights = edges.weights if given.edge_weight is None else given.edge_weight
        if given.edge_type is not None and not reading.is_old:
            edges.relations = types_of(given.edge_type, "relation", reading)
        if not edges.relations and (len(sources) > 1 or links):
            edges.relations = 0, [key.removeprefix("edges/")]
        parts.append(edges)
    for number, source in enumerate(links.values()):
        key = f"links/{number}" if len(links) > 1 else "links"
        parts += read_links(Resolver(source, key, nodes, reading), nodes, ids)
    return parts


def nodes_among(parts: list[Edges], labels: Any, reading: Reading) -> Nodes:
    """With neither predictions nor features: the labels' rows, or all ids that are mentioned."""
    if not parts:
        raise InputError("No predictions, features or edges say which nodes there are; pass one.")
    if matrix := parts[0].matrix:
        return Nodes.counted(matrix.table.name, matrix.table.rows)
    nodes = Nodes.among("the edges and labels", ends := [c for p in parts for c in p.mentions])
    if labels is None:
        return nodes
    if ids := (resolver := Resolver(labels, "labels", nodes, reading)).take_ids(nodes.overlap):
        return Nodes.among(nodes.source, [*ends, ids])
    return Nodes.counted(resolver.table.name, resolver.table.rows)


def numbered(part: Edges, nodes: Nodes, reading: Reading) -> Ints:
    """The ends that are no links' things, as nodes, with -1 for one that is dropped."""
    if part.matrix:
        of_row = part.matrix.nodes_of_rows(nodes).astype(np.int32)
        return np.stack([of_row[np.asarray(end.cells)] for end in part.ends])
    ends = np.stack([nodes.listed.find(end, reading) for end in part.mentions])
    if ends.min(initial=0) < 0 and (ends < 0).any(axis=0).all():
        raise InputError(f"{part.origin}: `drop_unknown` would leave no edge; check the ids.")
    return ends if nodes.types is None else np.append(nodes.of_listed, -1)[ends]


def read_graph(parts: list[Edges], nodes: Nodes, reading: Reading, building: Options) -> Options:
    """The graph, and its context nodes' ids. ``building`` are keywords of ``typed_graph``."""
    # Reading the setting marks it as used, also if an earlier model's graph is taken.
    order = any(p.matrix for p in parts) and reading.setting("edges", "order", "ids", "rows")
    key = "graph", len(nodes), order
    graph, context_ids = reading.once("edges", key, lambda: _build(parts, nodes, reading, building))
    origin = "; ".join(dict.fromkeys(part.origin for part in parts))
    if 2 * (alone := int((graph.degree[: graph.num_predicted] == 0).sum())) > graph.num_predicted:
        found = f"{alone:,} of the {graph.num_predicted:,} nodes have no edge"
        reading.warnings.append(f"{found} in {origin}; `columns` can name other ends.")
    weighted = "" if graph.weights is None else ", with weights"
    reading.count("edges", graph.num_edges, origin + weighted)
    if graph.relations:
        reading.count("relations", len(graph.relations), ", ".join(graph.relations))
    if graph.context:
        reading.count("context nodes", sum(graph.context.values()), ", ".join(graph.context))
    return {"graph": graph, "context_ids": context_ids or None}


def _build(parts: list[Edges], nodes: Nodes, reading: Reading, building: Options) -> Any:
    kinds = sorted({part.kind for part in parts} - {""})
    things = [Nodes.among(k, [p.ends[1] for p in parts if p.kind == k]).ids for k in kinds]
    sizes = [len(nodes), *map(len, things)] if nodes.types is None else np.bincount(nodes.types)
    names = naturally([*{*kinds, *(name for p in parts if p.relations for name in p.relations[1])}])
    pairs, weights, types = [], [], []
    for part in parts:
        ends, count = numbered(part, nodes, reading), len(part.ends[0].cells)
        if part.kind:
            other = positions(part.ends[1].ids, things[at := kinds.index(part.kind)])
            ends = np.vstack([ends, np.where(other < 0, -1, other + sum(sizes[: at + 1]))])
        kept = slice(None) if ends.min(initial=0) >= 0 else (ends >= 0).all(axis=0)
        pairs.append(ends[:, kept])
        if any(each.weights is not None for each in parts):
            own = np.ones(count) if part.weights is None else part.weights
            weights.append(checked_edge_weight(own, count)[kept])
        if names:
            codes, own = part.relations or (0, [part.kind])
            codes = np.array(list(map(names.index, own)), np.int16)[codes]
            types.append(codes if codes.size not in (1, count) else np.resize(codes, count)[kept])
    edges = np.hstack(pairs) if len(pairs) > 1 else pairs[0]
    weight, edge_type = (np.hstack(each) if each else None for each in (weights, types))
    typing: Options = {"edge_type": edge_type, "node_type": np.repeat(range(len(sizes)), sizes)}
    typing |= {"relation_names": names, "type_names": nodes.type_names or ["", *kinds]}
    graph = typed_graph(edges, len(nodes), edge_weight=weight, **typing, **building)[0]
    if weights and names and len(parts) == 1 and parts[0].ends[0].heading:  # a column has one unit
        merged = Graph.from_edge_index(edges, graph.num_nodes, edge_weight=weight, **building)
        graph = replace(merged, relations=graph.relations, context=graph.context)
    _note_changes(graph, edges, weight, reading)
    return graph, [str(thing) for ids in things for thing in ids.to_pylist()] or nodes.context_ids


def _note_changes(graph: Graph, ends: Any, weights: Any, reading: Reading) -> None:
    if not graph.relations and ends.shape[1] not in (graph.num_edges, 2 * graph.num_edges):
        arcs = np.sort(ends[0].astype(np.int64) * graph.num_nodes + ends[1])
        if repeats := np.count_nonzero(arcs[1:] == arcs[:-1]):
            reading.note(f"The graph: merged {repeats:,} repeats of edges, at the largest weight.")
    if graph.weights is not None:
        span = f"from {weights[weights > 0].min():g} to {weights.max():g}"
        reading.note(f"The graph: the edges have weights {span}.")
