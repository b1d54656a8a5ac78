"""What the user has said about their files, and what the readers have to say back."""

import codecs
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Self

from nodehone.core.errors import InputError, listed, unknown_choice
from nodehone.core.escapes import escaped
from nodehone.data.readers.table import Table, is_unnamed, key_of

# What a column can be, in each input. `sheet` chooses among a workbook's tables.
_LIST_ROLES = ("node", "split", "ignore", "sheet")
COLUMN_ROLES = {
    "predictions": ("node", "class", "score", "ignore", "sheet"),
    "edges": ("source", "target", "weight", "relation", "ignore", "sheet"),
    "links": ("node", "ignore", "sheet"),
    "labels": ("node", "label", "split", "weight", "time", "group", "audit", "ignore", "sheet"),
    "features": ("node", "ignore", "sheet"),
    "train": _LIST_ROLES,
}
_KEYS = sorted(
    {key for name, roles in COLUMN_ROLES.items() for r in roles for key in (r, f"{name}.{r}")}
)

ColumnsArgument = Mapping[str, Any] | Iterable[str] | None


@dataclass(frozen=True)
class ReadingOptions:
    """How to read what the files leave open; see :func:`nodehone.compare`.

    Attributes:
        columns: Pairs of a role, such as ``label`` or ``labels.node``, and a column.
    """

    columns: tuple[tuple[str, str], ...] = ()
    drop_unknown: bool = False
    unlabelled: tuple[str, ...] = ()
    encoding: str | None = None
    date_format: str | None = None

    @classmethod
    def of(
        cls,
        *,
        columns: ColumnsArgument = None,
        drop_unknown: bool = False,
        unlabelled: Any = (),
        encoding: str | None = None,
        date_format: str | None = None,
    ) -> Self:
        """From a user's arguments. ``columns`` is a mapping, or texts like ``label=topic``."""
        pairs: list[tuple[str, str]] = []
        if isinstance(columns, Mapping):
            pairs = [(role, name) for role, names in columns.items() for name in _texts(names)]
        for text in () if isinstance(columns, Mapping) else _texts(columns):
            role, equals, name = text.partition("=")
            if not equals:
                raise InputError(
                    f'`columns` holds "{text}"; write role=heading, as in label=topic.'
                )
            pairs.append((role.strip(), name.strip()))
        for role, _ in pairs:
            if role not in _KEYS:
                raise unknown_choice("A role in `columns`", role, _KEYS)
        try:
            encoding = encoding and codecs.lookup(encoding).name.removesuffix("-sig")
        except (LookupError, TypeError):
            raise InputError(f'`encoding` is "{encoding}"; name one such as cp1251.') from None
        blanks = tuple(_texts(unlabelled))
        return cls(tuple(pairs), bool(drop_unknown), blanks, encoding, date_format)


def _texts(values: Any) -> list[str]:
    if values is None:
        return []
    many = isinstance(values, Iterable) and not isinstance(values, str)
    return [str(value).strip() for value in (values if many else [values])]


@dataclass(frozen=True)
class Reading:
    """One reading of a user's inputs.

    Attributes:
        reads_types: False for a chain that was fitted when all edges were of one kind.
        notes: What was assumed.
        warnings: What suggests that the inputs do not belong together.
        counts: How many there are of each thing that was read, and where they come from.
        loaded: The sources so far, since one file may serve as several inputs.
        levels: Those of each feature that is a category.
        found: Those of the options' ``columns`` that some table had.
        unused: The columns of each table that have no role so far.
    """

    options: ReadingOptions = field(default_factory=ReadingOptions)
    reads_types: bool = True
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    counts: list[tuple[str, str, str]] = field(default_factory=list)
    loaded: dict[object, Any] = field(default_factory=dict)
    levels: dict[str, list[str]] = field(default_factory=dict)
    found: set[tuple[str, str]] = field(default_factory=set)
    unused: dict[tuple[str, int, str], dict[int, str]] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        wide = [max(len(row[n]) for row in self.counts) for n in (0, 1)]
        rows = (f"  {n:>{wide[0]}} {what:<{wide[1]}}  {origin}" for n, what, origin in self.counts)
        return "\n".join(["Read:", *map(escaped, rows)])

    def count(self, what: str, count: int, origin: str) -> None:
        self.counts.append((f"{count:,}", what, origin))

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def note_unused(self, table: Table, used: Iterable[int], hint: str = "") -> None:
        """Row names and ignored columns go without saying, and so does what another input uses."""
        silent = {*used, *table.find(is_unnamed)}
        unused = self.unused.get(key := (table.name, table.width, hint), range(table.width))
        self.unused[key] = {n: table.title(n) for n in unused if n not in silent}

    def all_notes(self) -> list[str]:
        notes = list(self.notes)
        for (name, _, hint), unused in self.unused.items():
            more = f" and {len(unused) - 5:,} more" if len(unused) > 5 else ""
            if titles := ", ".join(list(unused.values())[:5]):
                notes.append(f"{name}: left out {titles}{more}{hint}.")
        return notes

    def under_header(
        self, table: Table, argument: str, is_header: Callable[[list[str]], bool]
    ) -> Table:
        """A row with a heading that the user named is the header, too."""
        names = {name for _, name in self._pairs(argument) if not name.isdigit()}
        keys = set(map(key_of, names)) - {""}
        return table.under_header(
            lambda row: is_header(row) or not keys.isdisjoint(map(key_of, row)), self.note
        )

    def named(self, table: Table, argument: str) -> dict[str, list[int]]:
        """The columns that the user named, by their role."""
        named: dict[str, list[int]] = {role: [] for role in COLUMN_ROLES.get(argument, _LIST_ROLES)}
        # `labels.node` overrules `node`.
        pairs = [pair for pair in self._pairs(argument) if not pair[0].endswith("sheet")]
        for key, name in sorted(pairs, key=lambda pair: "." not in pair[0]):
            role, column = key.rpartition(".")[2], table.column_called(name)
            if column is None and "." in key:
                has = listed(table.header) if table.header else f"{table.width} columns, no header"
                raise InputError(f'`columns` has {key}="{name}", but {table.name} has {has}.')
            if column is not None:
                self.found.add((key, name))
                if not named[role] or role in ("ignore", "score"):
                    named[role].append(column)
        for column, count in Counter(chain(*map(set, named.values()))).items():
            if count > 1:
                raise InputError(
                    f"`columns` gives {table.title(column)} of {table.name} two roles; keep one."
                )
        return named

    def sheet(self, argument: str) -> str | None:
        """The sheet of a workbook that the user named."""
        pairs = sorted(pair for pair in self._pairs(argument) if pair[0].endswith("sheet"))
        self.found.update(pairs)
        return min(pairs, key=lambda pair: "." not in pair[0])[1] if pairs else None

    def check_all_found(self) -> None:
        for key, name in self.options.columns:
            if (key, name) not in self.found:
                raise InputError(
                    f'`columns` has {key}="{name}", but no table that could have such a column '
                    "does; give its heading, or its number from 1."
                )

    def _pairs(self, argument: str) -> list[tuple[str, str]]:
        roles = COLUMN_ROLES.get(argument, _LIST_ROLES)
        keys = {*roles, *(f"{argument}.{role}" for role in roles)}
        pairs = [(key, name) for key, name in self.options.columns if key in keys]
        # A weight that is named by its number is that of the edges.
        return [p for p in pairs if argument == "edges" or p[0] != "weight" or not p[1].isdigit()]
