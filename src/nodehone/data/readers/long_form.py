"""Predictions with a row for each node and class."""

import numpy as np
import pyarrow as pa

from nodehone.core.errors import InputError, listed
from nodehone.data.readers.headings import is_label_name, is_node_name
from nodehone.data.readers.ids import as_option, two_readings
from nodehone.data.readers.limits import MAX_CLASSES, check_count
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.table import Column, Table, is_fractional, is_integer, natural_key

_WIDEST = 12


def widened(table: Table, named: dict[str, list[int]], reading: Reading) -> Table | None:
    """The table with the nodes' ids and then a column for each class, if it is in long form."""
    if not (found := _columns(table, named)):
        return None
    ids, classes, score = found
    check_count(len(classes.values), MAX_CLASSES, "classes", table.name)
    if len(table) != len(ids.values) * len(classes.values) or not _are_a_key(ids, classes):
        counts = np.bincount(ids.codes)
        node = int(np.abs(counts - len(classes.values)).argmax())
        raise InputError(
            f"{ids.place(node)}: the predictions are in long form, but the node "
            f'"{ids.values[node]}" has {counts[node]} of the rows and the classes are '
            f"{listed(classes.values)}; give each node one row for each class."
        )
    rows = np.empty((len(classes.values), len(ids.values)), np.int64)
    rows[classes.codes, ids.codes] = np.arange(len(table))
    names, order = classes.as_written(), list(range(len(rows)))
    if all(map(is_integer, names)):
        order.sort(key=lambda number: natural_key(names[number]))
    reading.note(
        f"{table.name} is in long form: nodes in {ids.title}, classes in {classes.title}, and "
        f"scores in {table.title(score)}."
    )
    scores = table.numbers([score])[:, 0]
    return Table(
        table.name,
        [table.columns[ids.number].take(rows[0]), *(pa.array(scores[rows[n]]) for n in order)],
        [table.header[ids.number] if table.header else "", *(names[n] for n in order)],
        None if table.lines is None else table.lines[rows.min(axis=0)],
    )


def _columns(table: Table, named: dict[str, list[int]]) -> tuple[Column, Column, int] | None:
    if table.width < 3 or (table.width > _WIDEST and not named["class"]):
        return None
    free = [c for c in range(table.width) if c not in (*named["ignore"], *named["score"])]
    fractional = [c for c in free if any(map(is_fractional, table.sample(c)))]
    keys = [table.text(c) for c in free if c not in fractional and c not in named["class"]]
    keys = [key for key in keys if key.variety <= 0.6 and len(key.values) > 1]
    hinted = [key for key in keys if key.number in (named["node"] or table.find(is_node_name))]
    ids = max(hinted or keys, key=lambda key: key.variety, default=None)
    scores = named["score"] or fractional
    if ids is None or not scores:
        if named["class"]:
            raise InputError(
                f"`columns` names a class column, but {table.name} is not in long form, with a "
                "row for each node and class; for the labels' column, write label=."
            )
        return None
    grid = keys if hinted else [k for k in keys if len(k.values) * len(ids.values) == len(table)]
    classes = list(map(table.text, named["class"])) or [k for k in grid if _are_a_key(ids, k)]
    classes = [c for c in classes if c.number in table.find(is_label_name)] or classes
    for role, columns in {"class": [c.number for c in classes], "score": scores}.items():
        if classes and len(columns) > 1:
            example = as_option(table, role, columns[0])
            raise two_readings(
                table, f"each row's {role}", list(map(table.title, columns)), example
            )
    return (ids, classes[0], scores[0]) if classes else None


def _are_a_key(first: Column, second: Column) -> bool:
    """Whether no two rows agree in both."""
    pairs = first.codes.astype(np.int64) * len(second.values) + second.codes
    return len(np.unique(pairs)) == len(pairs)
