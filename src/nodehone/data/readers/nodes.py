"""Node ids: the rows of one table define them, and the other files mention them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.text import plain_integer
from nodehone.core.types import Ints
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.table import Column, Table, is_integer, natural_key


@dataclass(frozen=True, eq=False)
class Nodes:
    """Nodes are numbered in the order of their sorted ``names``, whatever the order of the rows.

    Attributes:
        source: The table that defines them.
        of_row: The node in each of its rows.
        named: Whether it has ids. If not, its row numbers stand in for them.
        in_order: Whether its rows are sorted by their ids.
    """

    source: str
    names: list[str]
    of_row: Ints
    named: bool
    in_order: bool = True
    types: Ints | None = None
    context: dict[str, int] = field(default_factory=dict)

    @classmethod
    def among(cls, source: str, columns: Sequence[Column]) -> Self:
        names = sorted(set().union(*(c.as_written() for c in columns)) - {""}, key=natural_key)
        return cls(source, names, np.arange(len(names)), named=True)

    def with_types(self, types: Ints, names: list[str]) -> Self:
        """These nodes are those of type 0, in the order of their rows."""
        sizes = np.bincount(types).tolist()
        if len(types) == len(self):
            return self
        if sizes[0] != len(self):
            raise InputError(
                f"node_type gives {sizes[0]:,} nodes the type 0, but {self.source} has "
                f"{len(self):,} rows; give the predicted nodes the type 0, and the others a higher."
            )
        context = {name: size for name, size in zip(names[1:], sizes[1:], strict=False) if size}
        return replace(self, types=types, context=context)

    @cached_property
    def listed(self) -> "Nodes":
        """The nodes as the edges know them."""
        return self if self.types is None else Nodes.of_rows("node_type", len(self.types))

    @cached_property
    def of_listed(self) -> Ints:
        """The graph's number for each of the ``listed`` nodes."""
        assert self.types is not None
        numbers = np.append(self.of_row, np.arange(len(self), len(self.types)))
        return numbers[np.argsort(np.argsort(self.types, kind="stable"))]

    def numbers_of(self, ids: Column) -> Ints:
        return np.array(list(map(self.number_of, ids.values)), np.int32)[ids.codes]

    @classmethod
    def of_rows(cls, source: str, count: int) -> Self:
        return cls(source, list(map(str, range(count))), np.arange(count), named=False)

    @classmethod
    def of_ids(cls, ids: Column) -> Self:
        written, table = ids.as_written(), ids.table
        if "" in written:
            raise InputError(f"{ids.place(written.index(''))} has no node id; fill it in.")
        names = sorted(dict.fromkeys(written), key=natural_key)  # mostly in order already
        number = {name: node for node, name in enumerate(names)}
        of_row = np.array([number[name] for name in written])[ids.codes]
        check_once(of_row, table, names)
        return cls(
            table.name, names, of_row, named=True, in_order=bool((np.diff(of_row) > 0).all())
        )

    def in_row_order(self) -> Self:
        """Numbered by their rows instead."""
        names = [self.names[node] for node in self.of_row.tolist()]
        return replace(self, names=names, of_row=np.arange(len(names)))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def _number(self) -> dict[str, int]:
        return {name: node for node, name in enumerate(self.names)}

    def number_of(self, text: str) -> int:
        """The node with this id, or -1."""
        found = self._number.get(text)
        return self._number.get(plain_integer(text), -1) if found is None else found

    def could_be(self, text: str) -> bool:
        """Whether ``text`` is more likely a node, if perhaps an unknown one, than a heading."""
        return is_integer(text) or self.number_of(text) >= 0

    def share_among(self, texts: Sequence[str]) -> float:
        """The share of ``texts`` that are nodes. Rows without ids may yet be counted from 1."""
        last = None if self.named else str(len(self))
        known = sum(self.number_of(text) >= 0 or plain_integer(text) == last for text in texts)
        return known / max(len(texts), 1)

    def share_in(self, column: Column) -> float:
        return self.share_among(column.table.sample(column.number))

    def counted_as(self, mentions: Sequence[Column | None], reading: Reading) -> Self:
        """Row numbers start at 1 if the last of them is mentioned and 0 is not."""
        if self.named:
            return self
        columns = [column for column in mentions if column is not None]
        seen = set(map(plain_integer, set().union(*(column.values for column in columns))))
        last = str(len(self))
        if "0" not in seen and last in seen:
            reading.note(f"{self.source} has no node ids; its rows are nodes 1 to {last}.")
            return replace(self, names=[*self.names[1:], last])
        if "0" not in seen and any(column.table.lines is not None for column in columns):
            reading.note(
                f"{self.source} has no node ids, and no file mentions node 0 or node {last}; "
                "its first row was taken as node 0. If it is node 1, add a `node` column."
            )
        return self

    def find(self, ids: Column, reading: Reading) -> Ints:
        """The node in each row of ``ids``, or -1 where an unknown one is to be dropped."""
        found = np.array([self._number.get(value, -1) for value in ids.values], dtype=np.int32)
        for code in np.flatnonzero(found < 0):
            found[code] = self.number_of(ids.values[code])
        rows, unknown = found[ids.codes], np.flatnonzero(found < 0)
        if len(unknown) and (not reading.options.drop_unknown or len(unknown) == len(found)):
            raise self._unknown(ids, int(unknown[0]), others=len(unknown) - 1)
        if len(unknown):
            reading.note(
                f"{ids.table.name}: dropped {(rows < 0).sum():,} of {len(rows):,} rows, whose "
                f"{ids.title} is no node of {self.source}."
            )
        return rows

    def by_position(self, table: Table, reading: Reading) -> Ints:
        """The node in each row of a table without ids."""
        if self.types is not None and len(table) == len(self.types):
            return np.where(self.of_listed < len(self), self.of_listed, -1)
        if len(table) != len(self):
            raise InputError(
                f"{table.name} has no node ids and {len(table):,} rows, but {self.source} has "
                f"{len(self):,} nodes; add a `node` column, or give one row for each node."
            )
        if not self.in_order:
            if all(map(is_integer, self.names)):
                raise InputError(
                    f"{table.name} has no node ids, and those of {self.source} are out of order, "
                    "so its rows may follow either the ids or that file; add a `node` column."
                )
            reading.note(f"{table.name} has no node ids; its rows follow those of {self.source}.")
        return self.of_row

    def _unknown(self, ids: Column, code: int, others: int) -> InputError:
        text, place = ids.values[code], ids.place(code)
        if not text:
            return InputError(f"{place} has no node id; fill it in, or remove the row.")
        span = f'"{min(self.names, key=natural_key)}" to "{max(self.names, key=natural_key)}"'
        if self.named:
            plain = text.casefold().lstrip("0")
            alike = next((n for n in self.names if n.casefold().lstrip("0") == plain), None)
            cause = f'which has "{alike}"' if alike else f"whose ids run from {span}"
            remedy = "correct the id, add the node there"
        else:
            cause = f"which has no ids, so that its rows are the nodes {span}"
            remedy = "correct the id, give that table a `node` column"
        remedy += ", or leave such rows out with `drop_unknown`"
        more = f" {others:,} more {'ids are' if others > 1 else 'id is'} unknown." if others else ""
        return InputError(
            f'{place}: the node "{text}" is not in {self.source}, {cause}; {remedy}.{more}'
        )


def check_once(nodes: Ints, table: Table, names: Sequence[str]) -> None:
    """Refuse a table in which a node has two rows."""
    repeated = np.flatnonzero((np.bincount(nodes + 1)[nodes + 1] > 1) & (nodes >= 0))
    if len(repeated):
        first, second = np.flatnonzero(nodes == nodes[repeated[0]])[:2]
        raise InputError(
            f'{table.place(second)} repeats the node "{names[nodes[first]]}" of '
            f"{table.position(first)}; keep one row for each node."
        )
