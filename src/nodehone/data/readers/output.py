"""The model's output, read together with the labels, which tell what its columns are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from nodehone.core.dataset import dense
from nodehone.core.errors import InputError, listed
from nodehone.core.types import Floats
from nodehone.data.readers.classes import (
    both_classes,
    check_names,
    classes_among,
    columns_named,
    holds_classes,
    is_missing,
    without_prefix,
)
from nodehone.data.readers.edges import load_edges
from nodehone.data.readers.evidence import match_with
from nodehone.data.readers.features import read_features
from nodehone.data.readers.formats import are_same, as_table
from nodehone.data.readers.graphs import read_parts, sources_of, types_of
from nodehone.data.readers.labels import Fits, LabelTable, load_labels, read_labels
from nodehone.data.readers.limits import MAX_CLASSES
from nodehone.data.readers.matrix import Match, Matrix
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.predictions import Kind, Predictions, as_predictions
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.scores import read_scores
from nodehone.data.readers.sources import Fitted, Given
from nodehone.data.readers.table import Table, is_integer
from nodehone.data.readers.values import are_values, holds_numbers, read_values


@dataclass(frozen=True, eq=False)
class ModelOutput:
    """``values`` in the order of the rows and columns; ``header`` names each column's class."""

    matrix: Matrix
    nodes: Nodes
    values: Floats
    kind: Kind | Literal["values"]
    header: list[str] | None


def read_output(
    given: Given, chain: Fitted | None, reading: Reading
) -> tuple[ModelOutput, LabelTable | None]:
    others = [partial(load_edges, s, reading) for s in sources_of(given.edges, "edges").values()]
    if given.predictions is None:
        return _without_model(given, chain, reading, match_with(others))
    shared = are_same(given.labels, given.predictions)
    if given.labels is not None and not shared:
        others.append(partial(load_labels, given.labels, reading))
    match = match_with(others)
    wanted = (chain.columns or chain.classes) if chain else given.classes

    # A first reading gives the nodes. The labels may yet overturn its choice of columns.
    regression = bool(given.regression)
    matrix = (read_values if regression else read_scores)(given.predictions, reading, match, wanted)
    nodes, labels, taken = matrix.nodes(), None, set[int]()
    if given.labels is not None:
        alone = not (shared or are_same(given.labels, given.features))
        tests = _label_tests(given, matrix, wanted)
        labels = read_labels(given.labels, nodes, reading, tests, alone)
        taken = labels.used if shared else taken
        if given.regression is None and not (given.kind or given.classes):
            regression = are_values(matrix, labels.labels)
    if regression != bool(given.regression) or taken.intersection(matrix.columns):
        reading.unused.pop((matrix.table.name, matrix.table.width, ""), None)
        read = read_values if regression else read_scores
        matrix = read(given.predictions, reading, match, wanted, taken)

    if regression:
        if given.regression is None:
            reading.note(
                f"{nodes.source}: read as values, since the labels are numbers that cannot be its "
                "classes; if that is wrong, set `regression`."
            )
        output = ModelOutput(matrix, nodes, dense(matrix.values), "values", None)
    else:
        found = as_predictions(matrix, reading, given.kind)
        header = _chain_header(found, chain) if chain else _header(found, given.classes, labels)
        output = ModelOutput(found.matrix, nodes, found.values, found.kind, header)
    return output, labels


def _without_model(
    given: Given, chain: Fitted | None, reading: Reading, match: Match
) -> tuple[ModelOutput, LabelTable | None]:
    """The nodes are the features' rows, or all that the edges and labels name."""
    if given.regression or (given.labels is None and chain is None):
        raise InputError("The predictions are None; pass them, or `labels` that are classes.")
    fits = [lambda column: 1 < len(column.values) <= 1000 and column.variety <= 0.5]
    labels = (
        None
        if given.labels is None
        else read_labels(given.labels, None, Reading(given.options), fits)
    )
    if given.node_type is not None:
        count = np.count_nonzero(types_of(given.node_type, "node_type", reading)[0] == 0)
        nodes = Nodes.of_rows("node_type", int(count))
    elif given.features is not None:
        taken = labels.used if labels and are_same(given.features, given.labels) else set()
        nodes = read_features(given.features, Reading(given.options), match, taken).nodes()
    elif labels and not labels.ids:
        nodes = Nodes.of_rows(labels.table.name, len(labels.table))
    else:
        tables = (load_edges(s, reading) for s in sources_of(given.edges, "edges").values())
        tables = (
            as_table(t.T if isinstance(t, np.ndarray) and len(t) == 2 else t, "edges")
            for t in tables
        )
        cells = [
            t.text(c)
            for t in (t.below(0) if t.may_hold_header else t for t in tables)
            for c in range(t.width)
        ]
        ids = [labels.ids] if labels and labels.ids else []
        parts = read_parts(given, Nodes.among("edges", cells + ids), Reading(given.options))
        nodes = Nodes.among(
            "the edges and labels", ids + [e for p in parts for e in p.ends[: 1 if p.kind else 2]]
        )
    if labels:
        alone = not are_same(given.labels, given.features)
        labels = read_labels(given.labels, nodes, reading, fits, alone)
    classes = list(chain.classes if chain else given.classes) or classes_among(labels.labels)[0]  # type: ignore[union-attr]
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(
            f"The labels have {len(classes):,} classes; give from 2 to {MAX_CLASSES:,}."
        )
    uniform = np.full((len(nodes), len(classes)), 1 / len(classes))
    matrix = Matrix(Table(nodes.source, [range(len(nodes))]), uniform)
    return ModelOutput(matrix, nodes, uniform, "probabilities", classes), labels


def _label_tests(given: Given, matrix: Matrix, wanted: Sequence[str]) -> list[Fits]:
    """A column that holds the classes' names is likelier the labels than one of their numbers."""
    header, count = list(wanted) or matrix.names, max(matrix.values.shape[1], 2)
    numbers = list(map(str, range(count + 1)))
    namings = [[*header, *without_prefix(header)], numbers] if header else [numbers]
    classes: list[Fits] = [partial(holds_classes, names=names) for names in namings]
    if matrix.values.shape[1] == 1:
        classes[-1] = lambda column: sum(not is_missing(text) for text in column.values) == 2
    if given.regression:
        return [holds_numbers]
    return classes if given.regression is False or count > 3 else [*classes, holds_numbers]


def _header(
    predictions: Predictions, classes: Sequence[str], labels: LabelTable | None
) -> list[str] | None:
    """The columns' own names, unless ``classes`` gives them others."""
    names, count = predictions.matrix.names, predictions.values.shape[1]
    if names and len(names) < count:
        texts = classes or (labels.labels.as_written() if labels else ())
        names = both_classes(names[0], texts)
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
    if names and len(names) < count:
        return both_classes(names[0], classes) or classes
    if named := _named(names, chain.columns or classes, classes) or _named(names, classes, classes):
        return named
    if names and not all(map(is_integer, without_prefix(names))):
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
