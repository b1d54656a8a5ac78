"""A user's inputs, read together into one numbering of nodes and classes."""

import gc
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nodehone.core.checks import is_table
from nodehone.core.dataset import labelled
from nodehone.core.errors import InputError
from nodehone.core.escapes import escaped
from nodehone.core.outputs import checked_output, checked_readouts
from nodehone.core.problem import Layout, Problem
from nodehone.core.roles import NO_NODES, Labels
from nodehone.core.target import UNLABELLED, Target
from nodehone.core.types import Array, Ints, Options
from nodehone.data.readers import evidence, graphs
from nodehone.data.readers.cells import TEXT, naturally
from nodehone.data.readers.conventions import FACTS
from nodehone.data.readers.features import in_order, read_features
from nodehone.data.readers.formats import load
from nodehone.data.readers.labels import Fact, by_node, take_labels, tell_of_other_facts
from nodehone.data.readers.limits import within_memory
from nodehone.data.readers.matrix import headings_of
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.output import ModelOutput, Output
from nodehone.data.readers.pyg import unpacked
from nodehone.data.readers.reading import Cache, Reading, ask
from nodehone.data.readers.resolver import Resolver
from nodehone.data.readers.scores import widened
from nodehone.data.readers.sources import Fitted, Given
from nodehone.data.readers.splits import read_node_list, take_marks
from nodehone.data.readers.table import Column


def read_problem(given: Given, chain: Fitted | None = None) -> Problem:
    """Read all that is given. With a ``chain``, read it as that chain's inputs were read.

    Nodes and classes are sorted by name, so the order of rows and columns changes no result.
    """
    (problem,) = read_problems(given, [given.predictions], chain)
    return problem


def read_problems(given: Given, models: Iterable[Any], chain: Fitted | None) -> Iterator[Problem]:
    """A problem for the predictions of each of the ``models``. The edges are read once."""
    edges = Cache()
    with within_memory():
        given = graphs.with_arrays_beside(unpacked(given))
        for predictions in models:
            yield _Inputs(replace(given, predictions=predictions), chain, edges).problem()
    edges.clear()
    if pa.total_allocated_bytes() > 2**26:  # tables and their columns refer to each other
        gc.collect()
        pa.default_memory_pool().release_unused()


class _Inputs:
    """All columns of ids get their roles first, since only then is it known what the rows are."""

    def __init__(self, given: Given, chain: Fitted | None, edges: Cache) -> None:
        self.given, self.chain, self.output = given, chain, Output(given, chain)
        self.reading = reading = Reading(given.options, chain and chain.input_schema, edges)
        self.tables: dict[str, Resolver] = {}
        nodes, embeddings = self._define_nodes(), given.readouts.get("embeddings")
        self.untrained = isinstance(given.train, str) and given.train == "none"
        lists = {"train": None if self.untrained else given.train, "stopped": given.stopped}
        lists |= {"test": given.test, "audit": given.audit, **(given.roles or {})}
        sources = {"labels": given.labels, "features": given.features, **lists}
        sources["embeddings"] = embeddings if is_table(embeddings) else None
        others = [k for k, v in sources.items() if v is not None and k not in self.tables]
        self.tables |= {name: Resolver(sources[name], name, nodes, reading) for name in others}
        self.lists = {k: read_node_list(v, nodes) for k, v in self.tables.items() if k in lists}
        self.marks = self._take_marks()
        for name in [name for name in others if name not in lists]:
            self.tables[name].take_ids(nodes.overlap, len(nodes))
        mentions = [each.ids for each in self.tables.values() if each.ids]
        mentions += [column for part in self.parts for column in part.mentions]
        self.nodes = replace(nodes.counted_as(mentions, reading), by_rows=given.as_arrays)

    def _define_nodes(self) -> Nodes:
        """They are the rows of the predictions, or of the features, or else all that are named."""
        given, reading, nodes, ids = self.given, self.reading, None, None
        self.has_model = given.predictions is not None
        name = "predictions" if self.has_model else "features"
        if (source := getattr(given, name)) is not None:
            self.tables[name] = resolver = Resolver(source, name, None, reading)
            wide = widened(resolver) if self.has_model else []
            ids = wide[0] if wide else resolver.take_ids(cache(self._overlap))
            nodes = self._nodes_of_rows(resolver, ids)
            if self.has_model:
                self.output = ModelOutput(given, self.chain, resolver, wide[1:])
        if given.node_type is not None:
            types, names = graphs.types_of(given.node_type, "type", reading)
            if not (nodes and (self.has_model or nodes.named)):
                nodes = Nodes.counted("node_type", int(np.sum(types == 0)))
            nodes = nodes.with_types(types, names, given.n_id)
        self.parts = graphs.read_parts(given, nodes, ids.heading if ids else None, reading)
        nodes = nodes or graphs.nodes_among(self.parts, given.labels, reading)
        origin = f", {ids.title}" if ids else ", a row each" if nodes.is_counted else ""
        reading.count("nodes", len(nodes), nodes.source + origin)
        return nodes

    def _overlap(self, column: Column) -> float:
        """How much of the ids that the edges and labels mention a column holds, or NaN."""
        sources = [(source, "edges") for source in graphs.sources_of(self.given.edges).values()]
        sources += [] if self.given.labels is None else [(self.given.labels, "labels")]
        tables = [load(source, argument, self.reading) for source, argument in sources]
        others = [c for t in tables if t.name != column.table.name for c in t.columns[:20]]
        samples = [list(set(other.examples[1:])) for other in others if other.is_discrete]
        # Labels and weights repeat far more than ids do.
        most = min(max(map(len, samples), default=0), column.table.rows)
        shares = sorted(Nodes("", column.ids).share(s) for s in samples if 2 * len(s) > most)
        return float(np.mean(shares[-2:])) if shares else np.nan

    def _nodes_of_rows(self, resolver: Resolver, ids: Column | None) -> Nodes:
        """Rows without ``ids`` are numbered, unless ``order`` borrows another input's."""
        given, reading, table = self.given, self.reading, resolver.table
        if ids and not ids.counts_rows:
            return Nodes.of(ids)
        order = reading.setting(resolver.name, "order", "ids", "labels", "edges")
        if order in (None, "ids"):
            return Nodes.of(ids) if ids else Nodes.counted(table.name, table.rows)
        ids = resolver.ids = None
        if order == "labels" and given.labels is not None:
            ids = Resolver(given.labels, "labels", None, reading).take_ids(self._overlap)
        elif order == "edges" and given.edges is not None:
            ids = load(given.edges, "edges", reading).listed_nodes
        if ids is None or ids.table.rows != table.rows:
            raise InputError(f"The {order} list no node for each row of {table.name}; give it ids.")
        return replace(Nodes.of(ids), source=table.name, named=False)

    def _take_marks(self) -> Options:
        """If the labels mark no training nodes, the predictions or the features may."""
        given, marks = self.given, Options()
        asks = given.train is None and given.roles is None and "labels" in self.tables
        for name in [name for name in ("labels", "predictions", "features") if name in self.tables]:
            insist = asks and "train" not in marks and not (given.as_dataset or self.reading.is_old)
            if name == "labels" or insist or self.tables[name].named["split"]:
                marks = take_marks(self.tables[name], insist=insist) | marks
        return {} if given.as_arrays else marks

    def _roles(self) -> dict[str, Ints]:
        roles = {role: marks.nodes(self.nodes) for role, marks in self.lists.items()}
        for part in [part for part in self.marks if part != "test" or self.given.as_dataset]:
            role, marked = part.replace("val", "stopped"), self.marks[part].nodes(self.nodes)
            roles[role] = np.union1d(roles.get(role, NO_NODES), marked)
        if self.untrained and len(roles.get("train", ())):
            resolver, column, _ = self.marks["train"]
            way = {"predictions that are out of fold": resolver.option("ignore", column)}
            raise ask(f"`train` is none, but {column.origin} marks training nodes", way)
        return roles if self.given.as_arrays else {k: np.sort(each) for k, each in roles.items()}

    def _read_labels(self, table: Resolver, roles: dict[str, Ints]) -> tuple[Array, list[Fact]]:
        """Each node's label, and what else is known of them. The output is read with them."""
        given, nodes, reading, facts = self.given, self.nodes, self.reading, []
        column, of_row = take_labels(table, self.output.label_tests()), table.nodes_of_rows(nodes)
        if not (given.as_dataset or given.as_arrays):
            alone = [each.table for each in self.tables.values()].count(table.table) == 1
            alone &= not reading.is_old
            facts = [Fact(r, getattr(given, f"label_{r}"), table, nodes, alone) for r in FACTS]
            tell_of_other_facts(table, [f.role for f in facts[: 3 if alone else 2] if not f.column])
        is_read = (of_row >= 0) & (of_row < len(nodes))
        if given.roles is not None:
            read = [each for role, each in roles.items() if role not in ("stopped", "test")]
            is_read &= np.isin(of_row, np.hstack([NO_NODES, *read]))
        if blanks := {text.casefold() for text in reading.options.unlabelled}:
            is_read &= column.mapped(lambda text: text.casefold() not in blanks)
        if not is_read.all():
            column = column.holding(pc.if_else(is_read, column.cells, None))
        truth = self.output.read_with(column, of_row, table, nodes)
        self.origin = f"{table.table.name}, {column.title}, with "
        self.origin += f"nodes in {table.ids.title}" if table.ids else "a row for each node"
        return by_node(truth, of_row, column, nodes), facts

    def problem(self) -> Problem:
        given, chain, nodes, output = self.given, self.chain, self.nodes, self.output
        reading = self.reading
        roles, label_of, facts = self._roles(), np.full(len(nodes), UNLABELLED), list[Fact]()
        if "labels" in self.tables:
            label_of, facts = self._read_labels(self.tables["labels"], roles)
        elif any(getattr(given, f"label_{role}") is not None for role in FACTS):
            raise InputError("A weight, time or group is given, but no `labels`; pass them too.")
        else:
            output.read(None, NO_NODES, len(nodes))
        guesses = output.guesses if self.has_model else label_of
        evidence.check_graph_order(guesses, self.parts, nodes, reading)
        names = output.classes or list(map(str, range(output.values.shape[1])))
        order = np.arange(len(names))
        if not (output.is_values or given.as_arrays):
            order = np.array(list(map(names.index, naturally(names))))
            label_of = np.append(np.argsort(order), UNLABELLED)[label_of]
        target = Target(() if output.is_values else tuple(names[column] for column in order))
        found, readouts = Options(), dict(given.readouts)
        if table := self.tables.get("features"):
            wanted = chain.feature_names if chain else None
            features = read_features(table, nodes, label_of, target, wanted)
            found["features"], found["feature_names"] = features
        if table := self.tables.get("embeddings"):
            readouts["embeddings"] = read_features(table, nodes, NO_NODES, target)[0][nodes.of_row]
        if self.parts:
            building = {"directed": given.directed, "rescale": not chain or chain.rescales_weights}
            found |= graphs.read_graph(self.parts, nodes, reading, building)
        labels = self._labels(label_of, facts, roles)
        reading.finish()
        values = in_order(output.values, nodes.rows, order)
        values = checked_output(values, "values")[0] if output.is_values else values
        by_number = nodes.is_counted and nodes.ids[0].as_py() == 0
        return Problem(
            output=values,
            is_logits=output.is_logits,
            target=target,
            labels=labels,
            layout=Layout(nodes.of_row, np.argsort(order), headings_of(output.columns)),
            **found,
            roles=roles,
            has_model=self.has_model,
            train_stated=given.train is not None or "train" in self.marks,
            time_is_date=any(fact.is_date for fact in facts),
            readouts=_renumbered(checked_readouts(readouts, values.shape), nodes.rows, order),
            ids=None if by_number else nodes.ids.cast(TEXT).to_pylist(),
            schema=chain.input_schema if chain else asdict(reading.schema),
            notes=list(map(escaped, dict.fromkeys(reading.notes))),
            warnings=list(map(escaped, dict.fromkeys(reading.warnings))),
            summary=reading.summary,
        )

    def _labels(self, label_of: Array, facts: list[Fact], roles: dict[str, Ints]) -> Labels:
        index, reading = labelled(label_of), self.reading
        if "labels" in self.tables:
            reading.count("labels", len(index), self.origin)
            for role, what in {"train": "training nodes", "audit": "audit nodes"}.items():
                marks = [each[role] for each in (self.lists, self.marks) if role in each]
                said = "; ".join(each.column.origin for each in marks)
                if said or role == "train":
                    reading.count(what, len(roles.get(role, ())), said or "none are marked")
        trained = roles.get("train", NO_NODES)
        known: Options = {f.role: f.of(f.column, index, trained) for f in facts if f.column}
        return Labels(index, label_of[index], **known)


def _renumbered(readouts: Options, rows: Ints, columns: Ints) -> Options:
    """Readouts come in the order of the predictions' rows and columns."""
    orders: Options = {"embeddings": rows, "gram": np.ix_(columns, columns), "bias": columns}
    orders["samples"] = (slice(None), *np.ix_(rows, columns))
    return readouts | {name: readouts[name][orders[name]] for name in orders.keys() & readouts}
