"""Predictions that name their classes in a column, as a table with a column for each class."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from nodehone.core.errors import InputError, listed
from nodehone.data.readers.cells import is_integer, naturally
from nodehone.data.readers.classes import columns_named
from nodehone.data.readers.limits import MAX_CLASSES, check_count
from nodehone.data.readers.matrix import matrix_of
from nodehone.data.readers.reading import ask
from nodehone.data.readers.resolver import Resolver
from nodehone.data.readers.scores import chosen_scores, predicted_in
from nodehone.data.readers.table import ENOUGH_ROWS, Column, Table

_WIDEST = 12


def widened(resolver: Resolver) -> list[Column]:
    """If there is a row for each node and class: the ids, and then each class's scores."""
    table, named = resolver.table, resolver.chosen("class")
    free = [*resolver.chosen("node"), *resolver.free]
    if not named and (len(free) > _WIDEST or sum(column.is_discrete for column in free) < 2):
        return []
    role, scores = chosen_scores(resolver, ())
    hinted = resolver.chosen("node") or [c for c in free if c.headed("node") and c.is_discrete]
    keys = [c for c in free if c.is_discrete and 1 < c.distinct <= 0.6 * table.rows]
    ids = max([c for c in hinted if c in keys] or keys, key=lambda key: key.distinct, default=None)
    scores = scores or [column for column in free if column.kind == "fraction"]
    if not (ids and scores):
        return []
    grid = [k for k in named or keys if ids in hinted or k.distinct * ids.distinct == table.rows]
    if not (found := [key for key in grid if _are_a_key(ids, key)]):
        return []
    resolver.assign("node", [ids])
    classes = resolver.take("class", [c for c in found if c.headed("label")] or found) or found[0]
    values = matrix_of([resolver.take(role, scores, "each row's score") or scores[0]])[:, 0]
    (nodes, of_row), (names, columns) = ids.encoded, classes.encoded
    check_count(len(names), table.name, MAX_CLASSES, "classes")
    for node in np.flatnonzero(np.bincount(of_row) != len(names))[:1]:
        raise InputError(
            f'{ids.place(nodes[node])}: this is in long form, but the node "{nodes[node]}" '
            f"has {np.sum(of_row == node)} of the rows for {listed(names)}; give it one for each."
        )
    rows = np.empty((len(names), len(nodes)), np.int64)
    rows[columns, of_row] = np.arange(table.rows)
    order = naturally(names) if all(map(is_integer, names)) else names
    arrays = [ids.cells.take(rows[0]), *(pa.array(values[rows[names.index(n)]]) for n in order)]
    lines = None if table.lines is None else table.lines[rows.min(axis=0)]
    resolver.reading.note(f"{table.name} is in long form, with the classes in {classes.title}.")
    return Table(table.name, arrays, [ids.heading or "", *order], lines).columns


def _are_a_key(first: Column, second: Column) -> bool:
    """Whether no two rows agree in both."""
    pairs = first.encoded[1].astype(np.int64) * len(second.values) + second.encoded[1]
    return len(np.unique(pairs)) == len(pairs)


def from_confidence(resolver: Resolver, score: Column, classes: Sequence[str]) -> list[Column]:
    """Each class's probability, if ``score`` is that of the predicted class."""
    table, values, predicted = resolver.table, matrix_of([score])[:, 0], predicted_in(resolver)
    few = [c for c in resolver.free if c.is_discrete and 1 < c.distinct <= max(len(classes), 2)]
    if not (column := predicted or next(iter(few), None)):
        return []
    texts, codes = column.encoded
    names = naturally([*classes, *(t for t in texts if columns_named([t], classes) == [-1])])
    if not resolver.chosen("class"):
        may_be = 1 / max(len(names), 2) - 0.01 <= values.min() <= values.max() <= 1
        # The chance of one class lies on one side of a threshold for each predicted class.
        changes = np.count_nonzero(np.diff(codes[np.lexsort((codes, values))]))
        is_cut = len(texts) == len(names) == 2 and changes < 4
        if is_cut or table.rows < ENOUGH_ROWS or not (may_be or (predicted and len(texts) > 1)):
            return []
        if not (predicted and may_be):
            role = "probability" if 0 <= values.min() <= values.max() <= 1 else "logit"
            ways = {"the chance of the class there": resolver.option("class", column)}
            ways[f"the {role} of one class"] = resolver.option(role, score)
            raise ask(f"{score.origin} may be for one class, or for that in {column.title}", ways)
    resolver.assign("class", [column])
    score.refuse(~((values >= 0) & (values <= 1)), "but a probability lies between 0 and 1")
    check_count(len(names), table.name, MAX_CLASSES, "classes")
    chosen = np.array(columns_named(texts, names))[codes]
    rest = (1 - values) / max(len(names) - 1, 1)
    told = resolver.reading.warnings if len(names) > 2 else resolver.reading.notes
    shared = ", so the others share the rest evenly; better save them all" * (len(names) > 2)
    told.append(f"{score.origin} is the probability of the class in {column.title}{shared}.")
    arrays = [pa.array(np.where(chosen == n, values, rest)) for n in range(len(names))]
    return Table(table.name, arrays, names, table.lines).columns
