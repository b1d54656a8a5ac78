"""Some of the nodes, such as the training nodes: their ids, or a mask."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nodehone.core.errors import InputError
from nodehone.core.types import Ints
from nodehone.data.readers.formats import as_table, load, name_of
from nodehone.data.readers.labels import below_heading, ids_among
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.splits import Marks, holds_truths, marked_by, parts_in, truth_of
from nodehone.data.readers.table import Column, Table, is_id_name, is_number, is_unnamed

_PART_OF = {"stopped": "val"}


@dataclass(frozen=True, eq=False)
class NodeList:
    """The rows that ``marks`` picks, or else all. Without ``ids``, each node has a row."""

    table: Table
    ids: Column | None
    marks: Marks | None

    @property
    def origin(self) -> str:
        column = self.marks.column if self.marks else self.ids
        return (
            f"{self.table.name}, {column.title}"
            if column and self.table.width > 1
            else self.table.name
        )

    def nodes(self, nodes: Nodes, reading: Reading) -> Ints:
        """Each node once, in the order of the rows."""
        found = (
            nodes.find(self.ids, reading) if self.ids else nodes.by_position(self.table, reading)
        )
        found = found[self.marks.rows] if self.marks else found
        return pd.unique(found[found >= 0]).astype(np.int64)


def read_node_list(source: Any, argument: str, nodes: Nodes, reading: Reading) -> NodeList:
    part = _PART_OF.get(argument, argument)
    keys = (f"{part}_mask", f"{part}_index", f"{part}_idx", part, argument)
    table = as_table(load(source, argument, keys, reading, long_rows=1), name_of(source, argument))
    table = reading.under_header(
        table, argument, lambda row: any(map(is_id_name, row)) and not nodes.could_be(row[0])
    )
    table = below_heading(table, nodes, reading)
    named = reading.named(table, argument)
    free = [c for c in range(table.width) if c not in named["ignore"]]
    parts = parts_in(table, named["split"], named["ignore"]) if table.width > 1 else {}
    marks = parts.get("train" if named["split"] and len(parts) == 1 else part)
    flags = [c for c in free if c not in named["node"] and _is_mask(table, c, nodes)]
    filled = [c for c in free if c not in table.find(is_unnamed)] or free
    # Beside ids, 0 and 1 may as well be labels.
    sure = [c for c in flags if len(filled) == 1 or not any(map(is_number, table.text(c).values))]
    if not parts and len(sure) == len(flags) == 1:
        marks = marked_by(table.text(flags[0]))
    if not marks and (parts or flags):
        raise InputError(
            f"{table.name} has {table.width} columns, one of which marks rows; list only the ids "
            "of the nodes meant, or name the column in `columns`, as the split or to ignore."
        )
    free = [c for c in free if c not in (*flags, marks.column.number)] if marks else filled
    bare = len(free) > 1 and not (marks or table.header or named["node"])
    if bare and all(nodes.share_in(c) == 1 == c.variety for c in map(table.text, free)):
        raise InputError(f"{table.name} has several nodes in a row; put one on each line.")
    ids = named["node"] or (free if len(free) < 2 else ids_among(table, free, nodes, argument))
    if not marks:
        ids = ids or free[:1] or [0]
    return NodeList(table, table.text(ids[0]) if ids else None, marks)


def _is_mask(table: Table, column: int, nodes: Nodes) -> bool:
    if not holds_truths(table, column):
        return False
    values = table.text(column).values
    are_ids = len(table) <= 2 and all(map(nodes.could_be, values))
    return not are_ids and all(not text or truth_of(text) is not None for text in values)
