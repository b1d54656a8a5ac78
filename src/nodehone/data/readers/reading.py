"""What the user has said about their files, and what the readers have to say back."""

import codecs
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from nodehone.core.errors import InputError, unknown_choice
from nodehone.core.escapes import escaped
from nodehone.data.readers.conventions import ROLES, SETTINGS
from nodehone.data.readers.matrix import titles_of
from nodehone.data.readers.table import Column, Table

ColumnsArgument = Mapping[str, Any] | Iterable[str] | None
Cache = dict[object, Any]


@dataclass(kw_only=True)
class ReadingOptions:
    """See :func:`nodehone.compare`. ``pairs`` holds each key of ``columns`` with its column."""

    columns: ColumnsArgument = None
    drop_unknown: bool = False
    unlabelled: Any = ()
    encoding: str | None = None
    date_format: str | None = None

    def __post_init__(self) -> None:
        if isinstance(named := self.columns, Mapping):
            named = [f"{key}={name}" for key, names in named.items() for name in _texts(names)]
        self.columns, self.unlabelled = _texts(named), _texts(self.unlabelled)
        self.pairs = [_pair(text) for text in self.columns]
        try:
            self.encoding = self.encoding and codecs.lookup(self.encoding).name
        except (LookupError, TypeError):
            raise InputError(f'`encoding` is "{self.encoding}"; name one such as cp1251.') from None


def _pair(text: str) -> tuple[str, str]:
    key, equals, name = map(str.strip, text.partition("="))
    argument, _, role = key.rpartition(".")
    roles = ROLES.get(argument) or {role for each in ROLES.values() for role in each}
    if argument and argument not in ROLES:
        raise unknown_choice("An input in `columns`", argument, ROLES)
    if not equals:
        raise InputError(f'`columns` holds "{key}"; write role=heading, as in label=topic.')
    if role not in (known := {*roles, "ignore", *SETTINGS}):
        raise unknown_choice("A role in `columns`", role, known)
    return key, name


def _texts(values: Any) -> list[str]:
    many = isinstance(values, Iterable) and not isinstance(values, str)
    return [str(value).strip() for value in (values if many else [values]) if value is not None]


@dataclass
class Schema:
    """How the inputs were read. A chain stores it as JSON, so that new ones are read alike.

    Attributes:
        columns: For each key such as ``edges.weight``, its columns' headings or its setting.
        options: The ``unlabelled``, ``encoding`` and ``date_format`` that held.
        kind: That of the predictions, if their numbers alone did not tell.
        scale: What a single column of probabilities is out of.
        labels: For each class, the label that meant it.
        levels: Those of each feature that is a category.
    """

    columns: dict[str, list[str]] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    kind: str | None = None
    scale: int = 1
    labels: dict[str, str] = field(default_factory=dict)
    levels: dict[str, list[str]] = field(default_factory=dict)


class Reading:
    """One reading of a user's inputs. What they say comes before a chain's ``stored`` schema."""

    def __init__(self, options: ReadingOptions, stored: Any, edges_read: Cache) -> None:
        self.fitted, self.is_old = Schema(**stored or {}), stored == {}  # before there were schemas
        said = {key: getattr(options, key) for key in ("unlabelled", "encoding", "date_format")}
        self.schema = Schema(options=self.fitted.options | {k: v for k, v in said.items() if v})
        self.options = replace(options, **self.schema.options)
        self.notes: list[str] = []  # what was assumed
        self.note = self.notes.append
        self.warnings: list[str] = []  # what suggests that the inputs do not belong together
        self.counts: list[tuple[str, str, str]] = []  # of what was read, and where it comes from
        self._edges_read, self._others_read = edges_read, Cache()
        self.hints: dict[Table, str] = {}  # for the columns of each table that are left out
        self.roles: dict[Column, str] = {}
        self.unused, self.has_order = set(options.pairs), False

    @property
    def summary(self) -> str:
        wide = [max(len(row[n]) for row in self.counts) for n in (0, 1)]
        rows = (f"  {n:>{wide[0]}} {what:<{wide[1]}}  {origin}" for n, what, origin in self.counts)
        return "\n".join(["Read:", *map(escaped, rows)])

    def once(self, argument: str, key: object, read: Callable[[], Any]) -> Any:
        """One file may serve as several inputs, and the same edges serve every model."""
        cache = self._edges_read if argument == "edges" else self._others_read
        if key not in cache:
            earlier = len(self.notes)
            cache[key] = read(), self.notes[earlier:]
        self.notes += cache[key][1]
        return cache[key][0]

    def count(self, what: str, count: int, origin: str) -> None:
        self.counts.append((f"{count:,}", what, origin))

    def said(self, argument: str, role: str) -> list[tuple[str, str]]:
        """The user's pairs for this role of this input. ``labels.node`` comes before ``node``."""
        keys = (f"{argument}.{role}", role)
        return [pair for key in keys for pair in self.options.pairs if pair[0] == key]

    def setting(self, argument: str, name: str, *among: str) -> str | None:
        """The user's choice of one of ``SETTINGS``, or else the chain's."""
        pairs = [pair for pair in self.said(argument, name) if not among or pair[1] in among]
        self.unused -= set(pairs)
        values = [value for _, value in pairs] or self.fitted.columns.get(f"{argument}.{name}", [])
        self.schema.columns |= {f"{argument}.{name}": values[:1]} if values else {}
        self.has_order |= name == "order" and bool(values)
        return values[0] if values else None

    def finish(self) -> None:
        """Refuse an option that nothing used, and name the columns that were left out."""
        if unused := " and ".join(f'{key}="{name}"' for key, name in sorted(self.unused)):
            raise InputError(
                f"`columns` has {unused}, but no table that could have such a column or setting "
                "does; give a heading, or a column's number from 1."
            )
        for table, hint in self.hints.items():
            if left := [c for c in table.columns if c not in self.roles and c.key != ""]:
                self.note(f"{table.name}: left out {titles_of(left)}{hint}.")


def option(name: str, *values: str) -> str:
    """As a user would type it."""
    return " ".join(f"`{name}` {shlex.quote(value)}" for value in values)


def ask(doubt: str, options: Mapping[str, str]) -> InputError:
    """A refusal, with each reading that remains and the option that chooses it."""
    ways = [f"{reading}, give {text}" for reading, text in list(options.items())[:9]]
    return InputError(f"{doubt}. For {'; for '.join(ways)}" if ways else f"{doubt}.")
