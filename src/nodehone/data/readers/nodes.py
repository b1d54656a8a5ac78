"""Node ids: the rows of one table define them, and the other inputs mention them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nodehone.core.errors import InputError
from nodehone.core.types import Ints
from nodehone.data.readers.cells import TEXT, as_ids, is_range, natural_order, positions
from nodehone.data.readers.reading import Reading, ask
from nodehone.data.readers.table import Column, Columns

# nodehone's own CSV files put an apostrophe before an id that a spreadsheet would run.
_GUARDED = r"^'([-=+@\t\r'])"


@dataclass(frozen=True, eq=False)
class Nodes:
    """Nodes are numbered in the order of their sorted ids, unless they go ``by_rows``.

    Attributes:
        source: The table that defines them, and ``of_rows`` the id in each of its rows.
        named: Whether it has ids. If not, they are its row numbers, or come from another input.
        types: The type of each node that the edges number, if some are context nodes.
    """

    source: str
    of_rows: pa.Array
    named: bool = True
    by_rows: bool = False
    types: Ints | None = None
    type_names: Sequence[str] = ()
    context_ids: Sequence[str] = ()

    @classmethod
    def counted(cls, source: str, count: int) -> Self:
        return cls(source, pa.array(np.arange(count)), named=False)

    @classmethod
    def of(cls, ids: Column) -> Self:
        ids.refuse(ids.cells.is_null(), "but each row needs a node id; fill it in")
        if len(ids.ids.unique()) < len(ids.ids):
            check_once(positions(ids.ids, ids.ids), ids)
        return cls(ids.table.name, ids.ids)

    @classmethod
    def among(cls, source: str, columns: Columns) -> Self:
        """All ids that occur."""
        each = [column.ids.unique().drop_null().cast(TEXT) for column in columns]
        return cls(source, as_ids(pa.concat_arrays(each).unique()))

    def __len__(self) -> int:
        return len(self.of_rows)

    @cached_property
    def is_counted(self) -> bool:
        """Whether the ids are only the numbers of the rows."""
        return not self.named and is_range(self.of_rows)

    @cached_property
    def rows(self) -> Ints:
        """Each node's row."""
        return np.arange(len(self)) if self.by_rows else natural_order(self.of_rows)

    @cached_property
    def of_row(self) -> Ints:
        """Each row's node."""
        return np.argsort(self.rows, kind="stable")

    @cached_property
    def ids(self) -> pa.Array:
        return self.of_rows.take(self.rows)

    @cached_property
    def listed(self) -> "Nodes":
        """The nodes as the edges know them."""
        return self if self.types is None else Nodes.counted("node_type", len(self.types))

    @cached_property
    def of_listed(self) -> Ints:
        """The graph's number for each of those, if they have ``types``."""
        places = np.argsort(np.argsort(np.asarray(self.types), kind="stable"))
        return np.append(self.of_row, np.arange(len(self), len(places)))[places]

    def with_types(self, types: Ints, names: Sequence[str], ids: Ints | None) -> Self:
        """These nodes are those of type 0, in the order of their rows. The others are context."""
        if len(self) not in (count := np.sum(types == 0), len(types)):
            raise InputError(f"node_type gives {count:,} nodes the type 0, and not {len(self):,}.")
        context = np.argsort(types, kind="stable")[len(self) :]
        named = list(map(str, context if ids is None else ids[context]))
        return replace(self, types=types, type_names=names, context_ids=named) if named else self

    def counted_as(self, mentions: Columns, reading: Reading) -> Self:
        """Row numbers start at 1 if the last of them is mentioned and 0 is not."""
        may_shift = self.is_counted and self.types is None
        columns = [column for column in mentions if may_shift and column.ids.type != TEXT]
        ends = {end for column in columns for end in pc.min_max(column.ids).as_py().values()}
        if 0 not in ends and len(self) in ends:
            reading.note(f"{self.source} has no node ids; its rows are nodes 1 to {len(self)}.")
            return replace(self, of_rows=pa.array(np.arange(len(self)) + 1))
        if 0 not in ends and any(column.table.lines is not None for column in columns):
            reading.note(f"{self.source} has no node ids; if its first row is not node 0, add ids.")
        return self

    def share(self, cells: Sequence[str]) -> float:
        """The share of ``cells`` that are nodes. Rows without ids may yet be counted from 1."""
        ids = as_ids(pa.array(cells, TEXT))
        known = pa.array(np.arange(len(self) + 1)) if self.is_counted else self.of_rows
        return np.count_nonzero(positions(ids, known) >= 0) / max(len(ids), 1)

    def overlap(self, column: Column) -> float:
        return self.share(column.examples)

    def find(self, ids: Column, reading: Reading) -> Ints:
        """The node in each row of ``ids``, or -1 where an unknown one is to be dropped."""
        found = positions(ids.ids, self.ids)
        if found.min(initial=0) < 0 and ids.ids.type == TEXT:
            unguarded = pc.replace_substring_regex(ids.ids, _GUARDED, r"\1")
            found = np.where(found < 0, positions(unguarded, self.ids), found)
        if not (unknown := int(np.count_nonzero(found < 0))):
            return found
        if reading.options.drop_unknown and unknown < len(found):
            reading.note(f"{ids.origin}: dropped {unknown:,} rows that are not in {self.source}.")
            return found
        text, place = ids.cell(row := int(found.argmin())), ids.table.place(row)
        if not text:
            raise InputError(f"{place} has no node id; fill it in, or remove the row.")
        names = self.of_rows.take(natural_order(self.of_rows)).cast(TEXT)
        alike = pc.index(pc.utf8_ltrim(pc.utf8_lower(names), "0"), text.lower().lstrip("0")).as_py()
        has = f'"{names[alike]}"' if alike >= 0 else f'the nodes "{names[0]}" to "{names[-1]}"'
        doubt = f'{place}: the node "{text}" is not in {self.source}, which has {has}; correct it'
        doubt = doubt.replace("\xa0", "\\xa0")  # which looks like a space
        ways = {"rows in the labels' order": "`columns` order=labels"} if self.is_counted else {}
        if unknown == len(found):
            raise ask(f"{doubt}. No row would be left without the unknown ids", ways)
        raise ask(doubt, ways | {f"leaving out the {unknown:,} such rows": "`drop_unknown`"})


def check_once(nodes: Ints, ids: Column) -> None:
    """Refuse a table in which a node has two rows."""
    if (repeated := pd.Index(nodes).duplicated() & (nodes >= 0)).any():
        first, second = np.flatnonzero(nodes == nodes[repeated.argmax()])[:2]
        doubt = f'{ids.table.place(second)} repeats the node "{ids.cell(first)}"'
        raise InputError(f"{doubt} of {ids.table.position(first)}; keep one row for each node.")
