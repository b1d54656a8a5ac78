"""A user's inputs, read together into one numbering of nodes and classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from nodehone.core.checks import is_table
from nodehone.core.dataset import UNLABELLED, labelled
from nodehone.core.escapes import escaped
from nodehone.core.graph import Graph, Sparse
from nodehone.core.types import Array, Floats, Ints
from nodehone.data.readers.classes import match_classes
from nodehone.data.readers.edges import read_edges
from nodehone.data.readers.evidence import check_every_column_is_a_class, class_order_warnings
from nodehone.data.readers.features import in_node_order, read_features
from nodehone.data.readers.formats import are_same
from nodehone.data.readers.labels import LabelTable
from nodehone.data.readers.limits import within_memory
from nodehone.data.readers.matrix import Matrix
from nodehone.data.readers.node_lists import read_node_list
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.output import ModelOutput, read_output
from nodehone.data.readers.predictions import Kind
from nodehone.data.readers.pyg import unpacked
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.sources import Fitted
from nodehone.data.readers.sources import Given as Given
from nodehone.data.readers.table import natural_key

_NO_NODES = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Contents:
    """Nodes and classes are sorted by name, so the order of rows and columns changes no result.

    Attributes:
        classes: The names of the classes, by number; none for values.
        of_column: The class in each column of the user's predictions.
        columns: The headings of those columns, if they have any.
        values: Logits or values if ``kind`` says so, and otherwise probabilities.
        feature_names: The headings of the features' columns, if they have any.
        labels: For each node, a class or ``UNLABELLED``; or else a value or NaN.
        train: The nodes that the user marked as the model's training nodes.
        stopped: Those marked as its validation nodes.
        roles: The nodes that the user gave any other role.
        as_listed: The nodes of each list that was given, in its own order.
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
    feature_names: list[str] | None
    labels: Array
    train: Ints
    stopped: Ints
    roles: dict[str, Ints]
    as_listed: dict[str, Ints]
    readouts: Mapping[str, Any]
    notes: list[str]
    warnings: list[str]
    summary: str


def read_given(given: Given, chain: Fitted | None = None) -> Contents:
    """Read all that is given. With a ``chain``, the classes are the ones that it was fitted on."""
    with within_memory():
        return _read(unpacked(given), chain, Reading(given.options))


def _read(given: Given, chain: Fitted | None, reading: Reading) -> Contents:
    output, table = read_output(given, chain, reading)
    nodes, edges = output.nodes, None
    if given.edges is not None:
        edges = read_edges(given.edges, nodes, reading, given.edge_weight)
    sources = {"train": given.train, "stopped": given.stopped, "test": given.test}
    sources |= given.roles or {}
    lists = {r: read_node_list(v, r, nodes, reading) for r, v in sources.items() if v is not None}
    fitted_names = chain.feature_names if chain else None
    matrices = _further_matrices(given, output, table, reading, fitted_names)
    reading.check_all_found()
    others = [table, *lists.values(), *matrices.values()]
    mentions = [*(edges.ends if edges else ()), *(other.ids for other in others if other)]
    nodes = nodes.counted_as(mentions, reading)

    listed = {role: found.nodes(nodes, reading) for role, found in lists.items()}
    roles = {role: np.sort(listed[role]) for role in given.roles or () if role in listed}
    train, stopped = (np.sort(listed.get(role, _NO_NODES)) for role in ("train", "stopped"))
    values, is_values = output.values[np.argsort(nodes.of_row)], output.kind == "values"
    names = output.header or list(map(str, range(values.shape[1])))
    labels = np.full(len(nodes), np.nan if is_values else UNLABELLED)
    if table is not None:
        of_row = table.nodes(nodes, reading)
        wanted = nodes.of_row if given.roles is None else np.hstack([train, *roles.values()])
        table = table.only(np.isin(of_row, wanted))
        if is_values:
            labels = table.by_node(table.targets(), of_row, nodes, np.nan)
        else:
            found, labels = _classes(table, of_row, output, nodes, reading)
            names = names if chain else found
            if output.kind == "logits" and not (chain or given.classes):
                check_every_column_is_a_class(output.matrix, values.argmax(axis=1), labels)
        train = np.union1d(train, table.part("train", of_row))
        stopped = np.union1d(stopped, table.part("val", of_row))

    order = np.arange(len(names))
    if not is_values:
        order = np.array(sorted(order, key=lambda column: natural_key(names[column])))
        labels = np.where(labels == UNLABELLED, UNLABELLED, np.argsort(order)[labels])
    reading.count("nodes", len(nodes), output.matrix.origin_of_nodes)
    what, count = ("values", len(nodes) * len(names)) if is_values else ("classes", len(names))
    reading.count(what, count, output.matrix.origin)
    features, feature_names, readouts = None, None, dict(given.readouts)
    if "features" in matrices:
        # A fitted chain reads the columns that it was fitted on, whatever today's labels are.
        features, feature_names = in_node_order(
            matrices["features"], nodes, reading, None if fitted_names else labels
        )
    if "embeddings" in matrices:
        rows, _ = in_node_order(matrices["embeddings"], nodes, reading, what="dimensions")
        readouts["embeddings"] = rows[nodes.of_row]
    rescale = chain is None or chain.rescales_weights
    graph = edges.graph(nodes, reading, directed=given.directed, rescale=rescale) if edges else None
    if table is not None:
        reading.count("labels", len(labelled(labels)), table.origin)
        marking = [lists["train"].origin] if "train" in lists else []
        if "train" in table.parts:
            marking.append(f"{table.table.name}, {table.parts['train'].column.title}")
        reading.count("training nodes", len(train), "; ".join(marking) or "none are marked")
    return Contents(
        nodes=nodes,
        classes=[] if is_values else [names[column] for column in order],
        of_column=np.argsort(order),
        columns=output.matrix.names,
        values=values if (np.diff(order) > 0).all() else np.ascontiguousarray(values[:, order]),
        kind=output.kind,
        graph=graph,
        features=features,
        feature_names=feature_names,
        labels=labels,
        train=train,
        stopped=stopped,
        roles=roles,
        as_listed=listed,
        readouts=readouts,
        notes=list(map(escaped, reading.all_notes())),
        warnings=list(map(escaped, dict.fromkeys(reading.warnings))),
        summary=reading.summary,
    )


def _classes(
    table: LabelTable, of_row: Ints, output: ModelOutput, nodes: Nodes, reading: Reading
) -> tuple[list[str], Ints]:
    """The name of each column of the predictions, and the column of each node's label."""
    predicted, count = (
        output.values.argmax(axis=1)[np.argsort(nodes.of_row)],
        output.values.shape[1],
    )
    names, by_row = match_classes(
        table.labels, output.header, count, predicted[of_row], nodes.source, reading
    )
    labels = table.by_node(by_row, of_row, nodes, UNLABELLED)
    reading.warnings.extend(class_order_warnings(predicted, labels, names, nodes.source))
    return names, labels


def _further_matrices(
    given: Given,
    output: ModelOutput,
    labels: LabelTable | None,
    reading: Reading,
    feature_names: list[str] | None,
) -> dict[str, Matrix]:
    """The features, and any embeddings that come as a table."""
    embeddings = given.readouts.get("embeddings")
    sources = {
        "features": given.features,
        "embeddings": embeddings if is_table(embeddings) else None,
    }
    matrices = {}
    for name, source in sources.items():
        if source is None:
            continue
        taken = labels.used if labels and are_same(source, given.labels) else set()
        scores = output.matrix.columns
        # Predictions alone, given as features too, are meant to be.
        if are_same(source, given.predictions) and len(scores) + 1 < output.matrix.table.width:
            taken |= set(scores)
        wanted = feature_names if name == "features" else None
        matrices[name] = read_features(source, reading, output.nodes.share_in, taken, name, wanted)
    return matrices
