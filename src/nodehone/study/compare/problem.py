"""A user's files, read and brought into one numbering of nodes and classes."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nodehone.core.dataset import UNLABELLED
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph, Sparse
from nodehone.core.inputs import Inputs
from nodehone.core.types import Array, Floats, Ints
from nodehone.data.readers.classes import (
    check_names,
    columns_named,
    match_classes,
    without_prefix,
)
from nodehone.data.readers.edges import graph_of, read_edges
from nodehone.data.readers.labels import read_labels, read_node_list
from nodehone.data.readers.matrix import in_node_order, read_features
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.predictions import Kind, Predictions, read_predictions
from nodehone.data.readers.table import Column, is_integer, listed, natural_key
from nodehone.store.fitted_chain import FittedChain


@dataclass(frozen=True)
class Sources:
    """Each is a path or an object in memory; see :func:`nodehone.compare`."""

    predictions: Any
    edges: Any = None
    labels: Any = None
    train: Any = None
    features: Any = None
    kind: Kind | None = None
    classes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Problem:
    """Nodes and classes are sorted by name, so the order of rows and columns changes no result.

    Attributes:
        classes: The names of the classes, by number.
        of_column: The class in each column of the user's predictions.
        columns: The headings of those columns, if they have any.
        values: Logits if ``kind`` says so, and otherwise probabilities.
        labels: A class or ``UNLABELLED`` for each node.
        train: The nodes that the user marked as the model's training nodes.
        notes: What the readers assumed.
    """

    nodes: Nodes
    classes: list[str]
    of_column: Ints
    columns: list[str] | None
    values: Floats
    kind: Kind
    graph: Graph | None
    features: Floats | Sparse | None
    labels: Ints
    train: Ints
    notes: list[str]

    @cached_property
    def inputs(self) -> Inputs:
        """What a method may see, before any labels."""
        inputs = Inputs(absent={"graph": "no `edges` were given", "features": "none were given"})
        inputs = inputs.with_values(graph=self.graph, features=self.features)
        return (inputs.with_logits if self.kind == "logits" else inputs.with_probs)(self.values)

    @property
    def fresh(self) -> Ints:
        """The labelled nodes that the model was not trained on."""
        return np.setdiff1d(np.flatnonzero(self.labels != UNLABELLED), self.train)

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """Digests of what a chain's scores depend on."""
        names = np.frombuffer("\0".join(self.nodes.names).encode(), np.uint8)
        arrays: dict[str, list[Array]] = {
            "nodes": [names],
            "predictions": [self.values.astype(np.float32)],
        }
        if self.graph is not None:
            arrays["graph"] = [self.graph.indptr, self.graph.indices]
        if isinstance(features := self.features, np.ndarray):
            arrays["features"] = [features.astype(np.float32, copy=False)]
        elif features is not None:
            arrays["features"] = [features.indptr, features.indices, features.data]
        return {name: _digest(parts) for name, parts in arrays.items()}


def _digest(arrays: list[Array]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]


def read_problem(sources: Sources, chain: FittedChain | None = None) -> Problem:
    """Read every source. With a ``chain``, the classes are the ones that it was fitted on."""
    notes: list[str] = []
    wanted = (chain.columns or chain.classes) if chain else sources.classes
    predictions = read_predictions(sources.predictions, notes, sources.kind, wanted)
    nodes, count = predictions.matrix.nodes(), predictions.values.shape[1]
    header = _chain_header(predictions, chain) if chain else _header(predictions, sources.classes)

    ends = None if sources.edges is None else read_edges(sources.edges, nodes, notes)
    table = None if sources.labels is None else read_labels(sources.labels, nodes, notes)
    marked = None if sources.train is None else read_node_list(sources.train, "train", nodes, notes)
    features = None if sources.features is None else read_features(sources.features, notes)
    mentions = [*(ends or ()), table and table.ids, marked, features and features.ids]
    nodes = nodes.counted_as([ids for ids in mentions if isinstance(ids, Column)], notes)

    labels, train = np.full(len(nodes), UNLABELLED), np.empty(0, np.int64)
    if marked is not None:
        train = np.unique(nodes.find(marked) if isinstance(marked, Column) else marked)
    names = header or []
    if table is not None:
        of_row = table.nodes(nodes, notes)
        texts = table.table.text(table.label_column)
        found, columns = match_classes(texts, header, count, nodes.source, notes)
        names = names if chain else found
        labels = table.by_node(columns, of_row, nodes, UNLABELLED)
        train = np.union1d(train, table.part("train", of_row))

    order = np.array(sorted(range(count), key=lambda column: natural_key(names[column])))
    of_column = np.argsort(order)
    return Problem(
        nodes=nodes,
        classes=[names[column] for column in order],
        of_column=of_column,
        columns=predictions.matrix.names,
        values=predictions.values[np.ix_(np.argsort(nodes.of_row), order)],
        kind=predictions.kind,
        graph=None if ends is None else graph_of(ends, nodes),
        features=features and in_node_order(features, nodes, notes),
        labels=np.where(labels == UNLABELLED, UNLABELLED, of_column[labels]),
        train=train.astype(np.int64),
        notes=notes,
    )


def _header(predictions: Predictions, classes: Sequence[str]) -> list[str] | None:
    """The columns' own names, unless ``classes`` gives them others."""
    names, count = predictions.matrix.names, predictions.values.shape[1]
    if not classes:
        return names
    check_names(classes, "`classes`")
    if len(classes) != count:
        raise InputError(
            f"`classes` lists {len(classes)} names, but {predictions.matrix.table.name} has "
            f"{count} columns of numbers; list one name for each, in their order."
        )
    return _named(names, classes, classes) or list(classes)


def _chain_header(predictions: Predictions, chain: FittedChain) -> list[str]:
    """The chain's class for each column: by its heading, or else by its position."""
    names, count = predictions.matrix.names, predictions.values.shape[1]
    source, classes = predictions.matrix.table.name, chain.classes
    if count != len(classes):
        raise InputError(
            f"{source} has {count} classes, but the chain was fitted on {len(classes)} "
            f"({listed(classes)}); run `compare` again."
        )
    if named := _named(names, chain.columns or classes, classes) or _named(names, classes, classes):
        return named
    if names and len(names) == count and not all(map(is_integer, without_prefix(names))):
        raise InputError(
            f"{source} has the columns {listed(names)}, but the chain's classes are "
            f"{listed(classes)}; rename the columns."
        )
    return classes


def _named(
    names: list[str] | None, known: Sequence[str], classes: Sequence[str]
) -> list[str] | None:
    """The class of each of ``names``, if they are the ``known`` headings in some order."""
    for naming in (names, without_prefix(names)) if names else ():
        found = [column for column in columns_named(naming, known) if column is not None]
        if sorted(found) == list(range(len(classes))):
            return [classes[column] for column in found]
    return None
