"""Giving columns their roles: the user's choice, else the one reading that fits, else a refusal."""

from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from nodehone.core.errors import InputError, listed
from nodehone.core.types import Ints
from nodehone.data.readers.cells import TEXT, natural_order
from nodehone.data.readers.conventions import ROLES, SCORES, VECTORS, key_of
from nodehone.data.readers.formats import load
from nodehone.data.readers.matrix import titles_of
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.objects import with_numbers
from nodehone.data.readers.reading import Reading, ask, option
from nodehone.data.readers.table import ENOUGH_ROWS, Column, Columns, Table
from nodehone.data.readers.text import with_header

# A bare number, as in weight=3, does not mean a column of these inputs.
_NOT_BY_NUMBER = {"weight": ("labels", "links"), "split": VECTORS}
# Inputs that come from one table may each use the columns of these roles.
_SHARED = (None, "node", "split", "val", "test", "audit", "ignore")
_OF_MANY = ("ignore", "feature", "link", *SCORES)  # roles that several columns may have


class Resolver:
    """The roles of one input's columns. Its ``name`` is such as ``labels`` or ``edges/pays``."""

    def __init__(self, source: Any, name: str, nodes: Nodes | None, reading: Reading) -> None:
        self.name, self.argument, self.reading = name, name.partition("/")[0], reading
        loaded = load(source, self.argument, reading)
        self.table = table = reading.once(self.argument, loaded, lambda: self._tidy(loaded, nodes))
        self.shown = f"{table.name} has {titles_of(table.columns, 12)}"
        self.named = {role: self._named(role) for role in (*ROLES[self.argument], "ignore")}
        self.taken = {column for columns in self.named.values() for column in columns}
        if len(self.taken) < sum(map(len, self.named.values())):
            raise InputError(f"`columns` gives a column of {table.name} two roles; keep one.")
        self.ids: Column | None = None
        self.assign("ignore", self.chosen("ignore"))
        reading.hints.setdefault(table, "")

    def _tidy(self, table: Table, nodes: Nodes | None) -> Table:
        if table.header is None and table.lines is not None:
            table = with_header(table, nodes, self.argument, self.reading)
        return with_numbers(table) if self.name in VECTORS else table

    @property
    def free(self) -> list[Column]:
        """The columns that hold something, and have no role so far."""
        left = (c for c in self.table.columns if c not in self.taken and c.kind != "empty")
        return [column for column in left if self.reading.roles.get(column) in _SHARED]

    def chosen(self, role: str) -> list[Column]:
        """The columns that the user named, or else those that had this role for the chain."""
        titles = self.reading.fitted.columns.get(f"{self.name}.{role}", [])
        found = [c for c in self.table.columns if c.title in titles and c not in self.taken]
        is_whole = role == "ignore" or len(found) == len(titles)
        return self.named.get(role) or (found if is_whole else [])

    def take(self, role: str, fitting: Columns, what: str = "") -> Column | None:
        """Of the columns whose cells fit the role, the one whose heading suggests it best."""
        columns = sorted(self.chosen(role) or fitting, key=lambda column: column.rank(role))
        rivals = [c for c in columns[1:] if c.rank(role) == columns[0].rank(role)]
        if rivals := [column for column in rivals if not column.ids.equals(columns[0].ids)]:
            raise self.refusal(what or f"the {role}", [{role: [c]} for c in (columns[0], *rivals)])
        self.assign(role, columns[:1])
        return columns[0] if columns else None

    def take_optional(self, role: str, fitting: Columns) -> Column | None:
        """If the table that a chain was fitted on had no such column, new ones are read without."""
        key, reading = f"{self.name}.{role}", self.reading
        reading.schema.columns |= {key: []} if self.table.header else {}
        if (had := reading.fitted.columns.get(key)) and not (fitting or self.chosen(role)):
            reading.warnings.append(f"{self.table.name} lacks the chain's {role}s, in {had[0]}.")
        return self.take(role, [] if had == [] else fitting)

    def assign(self, role: str, columns: Columns) -> None:
        if columns and (self.table.header or self.chosen(role)):
            self.reading.schema.columns[f"{self.name}.{role}"] = [c.title for c in columns]
        self.taken.update(columns)
        self.ids = columns[0] if columns and role == "node" else self.ids
        self.reading.roles |= {c: role for c in columns if self.reading.roles.get(c) in _SHARED}

    def take_ids(self, overlap: Callable[[Column], float], nodes: int = 0) -> Column | None:
        """None if the rows count by position. There are so many ``nodes``, if that is known.

        ``overlap`` is the share of a column that agrees with the other inputs' ids, or NaN.
        """
        free, rows = self.free, self.table.rows
        others = any(self.named[role] for role in self.named.keys() - {"ignore", "split"})
        if self.chosen("node") or len(free) < (1 if others else 2):
            return self.take("node", [])
        varied = [c for c in free if c.is_discrete and c.variety > 0.5 and not c.headed("label")]

        def could_be(c: Column) -> bool:
            if c.headed("node"):  # a class may be called "id"
                return c.kind != "fraction" or self.name != "predictions" or overlap(c) > 0
            if c not in varied or c.headed("row"):
                return c in varied
            if not (c.is_numeric and self.name in VECTORS):
                return not overlap(c) < 0.5
            # Among scores or features, whole numbers may as well be counts.
            is_unique = c.variety == 1 and c.distinct == rows >= ENOUGH_ROWS
            return is_unique and (not overlap(c) < 0.9 or np.ptp(c.probe) < rows)

        found = list(filter(could_be, free))
        if not found:  # a column that looks like ids is taken all the same, so that they are named
            first = [c for c in varied[:1] if c is free[0] and c.variety > 0.9]
            first = [c for c in first if self.table.lines is not None or not overlap(c) < 0.5]
            found = [*first, *(column for column in varied if column.kind == "text")][:1]
        if len(found) < 2:
            return self.take("node", found)
        most = max(c.distinct for c in found)  # a node may have two rows, but labels repeat more
        found = [c for c in found if c.distinct >= (0.5 if c.headed("node") else 0.9) * most]
        best = max(map(overlap, found))
        found = [c for c in found if not overlap(c) < 0.8 * best]
        if rows < nodes:  # then 0, 1, 2, ... only numbers the rows
            found = [c for c in found if c.rank("node") == 0 or not c.counts_rows] or found
        top, *rest = sorted(found, key=lambda column: column.rank("node"))
        rest = [c for c in rest if best > 0 and len(free) > 2 and not c.ids.equals(top.ids)]
        # An `id` that only counts may be a database's own key.
        if top.rank("node") == 1 and top.counts_rows and not all(c.headed("row") for c in rest):
            raise self.refusal("the node ids", [{"node": [c]} for c in (top, *rest)])
        return self.take("node", [top, *rest], "the node ids")

    def nodes_of_rows(self, nodes: Nodes) -> Ints:
        """Each row's node, by its id or its position; -1 if dropped. Context nodes are last."""
        table, count = self.table, self.table.rows
        if self.ids:
            return nodes.find(self.ids, self.reading)
        if nodes.types is not None and count == len(nodes.types):
            return nodes.of_listed
        doubt, by_ids = f"{table.name} has no node ids", natural_order(nodes.of_rows)
        if count != len(nodes):
            raise InputError(f"{doubt} and {count:,} rows, not {len(nodes):,}; add a node column.")
        order = self.reading.setting(self.argument, "order", "ids", "rows")
        if not order and nodes.named and (np.diff(by_ids) < 0).any():
            doubt += f", and those of {nodes.source} are out of order"
            key = f"`columns` {self.argument}.order"
            ways = {f"the order of the {way}": f"{key}={way}" for way in ("rows", "ids")}
            if nodes.of_rows.type != TEXT or self.argument == "edges":
                raise ask(doubt, ways)
            self.reading.note(f"{doubt}; the two were taken to have their rows in the same order.")
        return nodes.of_row[by_ids] if order == "ids" else nodes.of_row

    def option(self, role: str, *columns: Column) -> str:
        """What a user writes to give ``columns`` this role."""
        names = (column.heading or column.number + 1 for column in columns)
        return option("columns", *(f"{self.argument}.{role}={name}" for name in names))

    def refusal(self, what: str, readings: list[Mapping[str, Columns]]) -> InputError:
        """Each reading gives some columns their roles."""
        titles = [" and ".join(map(titles_of, each.values())) for each in readings]
        ways = [" ".join(self.option(r, *c) for r, c in each.items()) for each in readings]
        doubt = f"{self.shown}; {what} may be in {', or in '.join(titles[:4])}"
        return ask(doubt, dict(zip(titles, ways, strict=True)))

    def _named(self, role: str) -> list[Column]:
        """By a heading, however that is spelt; by a pattern with *; or by a number from 1."""
        named, table = [], self.table
        is_array = table.header is None and table.lines is None and self.name != "labels"
        for key, name in [] if is_array else self.reading.said(self.argument, role):
            columns, plain = table.columns, key_of(name).replace("_", "")
            found = [c for c in columns if c.heading == name][:1]
            if not found and "*" in name:
                matching = (c for c in columns if fnmatchcase(c.heading or "", name))
                found = [column for column in matching if not column.headed("node", "row")]
            found = found or [c for c in columns if c.key and c.key.replace("_", "") == plain][:1]
            if not found and self.argument not in _NOT_BY_NUMBER.get(key, ()):
                found = [c for c in columns if str(c.number + 1) == name]
            if not found and key == f"{self.name}.{role}":
                has = listed(table.header) if table.header else f"{len(columns)} columns"
                raise InputError(f'`columns` has {key}="{name}", but {table.name} has {has}.')
            self.reading.unused -= {(key, name)} if found else set()
            named += found
        return [*dict.fromkeys(named)] if role in _OF_MANY else named[:1]
