"""A user's inputs, read together into one numbering of nodes and classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

import numpy as np

from nodehone.core.dataset import UNLABELLED, dense
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph, Sparse
from nodehone.core.types import Array, Floats, Ints
from nodehone.data.readers.classes import (
    check_names,
    columns_named,
    match_classes,
    without_prefix,
)
from nodehone.data.readers.edges import read_edges
from nodehone.data.readers.labels import read_labels, read_node_list
from nodehone.data.readers.matrix import Matrix, in_node_order, read_features
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.predictions import Kind, Predictions, read_predictions, read_values
from nodehone.data.readers.pyg import is_data
from nodehone.data.readers.reading import Reading, ReadingOptions
from nodehone.data.readers.table import Column, is_integer, listed, natural_key


class Fitted(Protocol):
    """The classes of a fitted chain, and the headings that their columns had."""

    @property
    def classes(self) -> list[str]: ...
    @property
    def columns(self) -> list[str] | None: ...


@dataclass(frozen=True)
class Given:
    """What a user passed, each a path or an object in memory; see :func:`nodehone.compare`.

    Attributes:
        roles: For :func:`nodehone.fit`, the nodes of ``val`` and of ``calibration``. Unless this
            is None, no label is read but theirs and those of ``train``.
        readouts: Further outputs of the model, in the order of the predictions.
    """

    predictions: Any
    edges: Any = None
    labels: Any = None
    train: Any = None
    features: Any = None
    kind: Kind | None = None
    classes: Sequence[str] = ()
    edge_weight: Any = None
    directed: bool = False
    regression: bool = False
    roles: Mapping[str, Any] | None = None
    readouts: Mapping[str, Any] = field(default_factory=dict)
    options: ReadingOptions = field(default_factory=ReadingOptions)


@dataclass(frozen=True, eq=False)
class Contents:
    """Nodes and classes are sorted by name, so the order of rows and columns changes no result.

    Attributes:
        classes: The names of the classes, by number; none for values.
        of_column: The class in each column of the user's predictions.
        columns: The headings of those columns, if they have any.
        values: Logits or values if ``kind`` says so, and otherwise probabilities.
        labels: For each node, a class or ``UNLABELLED``; or else a value or NaN.
        train: The nodes that the user marked as the model's training nodes.
        roles: The nodes that the user gave any other role.
        notes: What the readers assumed.
        warnings: What suggests that the inputs do not belong together.
        summary: What was read, and from which columns.
    """

    nodes: Nodes
    classes: list[str]
    of_column: Ints
    columns: list[str] | None
    values: Floats
    kind: Kind | Literal["values"]
    graph: Graph | None
    features: Floats | Sparse | None
    labels: Array
    train: Ints
    roles: dict[str, Ints]
    readouts: Mapping[str, Any]
    notes: list[str]
    warnings: list[str]
    summary: str


def read_given(given: Given, chain: Fitted | None = None) -> Contents:
    """Read all that is given. With a ``chain``, the classes are the ones that it was fitted on."""
    given, reading = _unpacked(given), Reading(given.options)
    notes = reading.notes
    matrix, values, kind, header = _read_output(given, chain, notes)
    nodes, count = matrix.nodes(), values.shape[1]

    edges = (
        None if given.edges is None else read_edges(given.edges, nodes, notes, given.edge_weight)
    )
    table = None if given.labels is None else read_labels(given.labels, nodes, notes)
    lists = {"train": given.train, **(given.roles or {})}
    marked = {r: read_node_list(v, r, nodes, notes) for r, v in lists.items() if v is not None}
    features = None if given.features is None else read_features(given.features, notes)
    mentions = [*(edges.ends if edges else ()), table and table.ids, features and features.ids]
    mentions += marked.values()
    nodes = nodes.counted_as([ids for ids in mentions if isinstance(ids, Column)], notes)
    roles: dict[str, Ints] = {
        role: np.unique(nodes.find(ids) if isinstance(ids, Column) else ids).astype(np.int64)
        for role, ids in marked.items()
    }

    blank = np.nan if kind == "values" else UNLABELLED
    labels, train = np.full(len(nodes), blank), roles.pop("train", np.empty(0, np.int64))
    names = header if header and len(header) == count else list(map(str, range(count)))
    if table is not None:
        of_row = table.nodes(nodes, notes)
        if given.roles is not None:
            table = table.only(np.isin(of_row, np.concatenate([train, *roles.values()])))
        if kind == "values":
            by_row = table.targets()
        else:
            texts = table.table.text(table.label_column)
            found, by_row = match_classes(texts, header, count, nodes.source, notes)
            names = names if chain else found
        labels = table.by_node(by_row, of_row, nodes, blank)
        train = np.union1d(train, table.part("train", of_row))

    order = np.arange(count)
    if kind != "values":
        order = np.array(sorted(range(count), key=lambda column: natural_key(names[column])))
        labels = np.where(labels == UNLABELLED, UNLABELLED, np.argsort(order)[labels])
    return Contents(
        nodes=nodes,
        classes=[] if kind == "values" else [names[column] for column in order],
        of_column=np.argsort(order),
        columns=matrix.names,
        values=values[np.ix_(np.argsort(nodes.of_row), order)],
        kind=kind,
        graph=edges.graph(nodes, notes, directed=given.directed) if edges else None,
        features=features and in_node_order(features, nodes, notes),
        labels=labels,
        train=train.astype(np.int64),
        roles=roles,
        readouts=given.readouts,
        notes=notes,
        warnings=reading.warnings,
        summary=f"Read {len(nodes):,} nodes.",
    )


def _unpacked(given: Given) -> Given:
    """A PyG ``Data`` in place of the edges gives its edges, their weights and its features."""
    if not is_data(data := given.edges):
        return given
    own = {"features": getattr(data, "x", None), "edge_weight": getattr(data, "edge_weight", None)}
    unset: dict[str, Any] = {name: v for name, v in own.items() if getattr(given, name) is None}
    return replace(given, edges=data.edge_index, **unset)


def _read_output(
    given: Given, chain: Fitted | None, notes: list[str]
) -> tuple[Matrix, Floats, Kind | Literal["values"], list[str] | None]:
    """The model's output as it was read, its values, their kind, and each column's class."""
    wanted = (chain.columns or chain.classes) if chain else given.classes
    if given.regression:
        matrix = read_values(given.predictions, notes, wanted)
        return matrix, dense(matrix.values), "values", None
    predictions = read_predictions(given.predictions, notes, given.kind, wanted)
    header = _chain_header(predictions, chain) if chain else _header(predictions, given.classes)
    return predictions.matrix, predictions.values, predictions.kind, header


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


def _chain_header(predictions: Predictions, chain: Fitted) -> list[str]:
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
