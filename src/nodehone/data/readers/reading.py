"""What the user has said about their files, and what the readers have to say back."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from nodehone.core.errors import InputError, unknown_choice

# What a column can be, in each input.
COLUMN_ROLES = {
    "predictions": ("node", "class", "score", "ignore"),
    "edges": ("source", "target", "weight", "ignore"),
    "labels": ("node", "label", "split", "ignore"),
    "features": ("node", "ignore"),
    "train": ("node",),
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

    @classmethod
    def of(
        cls,
        columns: ColumnsArgument = None,
        drop_unknown: bool = False,
        unlabelled: Any = (),
        encoding: str | None = None,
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
            encoding = encoding and codecs.lookup(encoding).name
        except (LookupError, TypeError):
            raise InputError(f'`encoding` is "{encoding}"; name one such as cp1251.') from None
        return cls(tuple(pairs), bool(drop_unknown), tuple(_texts(unlabelled)), encoding)


def _texts(values: Any) -> list[str]:
    if values is None:
        return []
    many = isinstance(values, Iterable) and not isinstance(values, str)
    return [str(value).strip() for value in (values if many else [values])]


@dataclass(frozen=True)
class Reading:
    """One reading of a user's inputs.

    Attributes:
        notes: What was assumed.
        warnings: What suggests that the inputs do not belong together.
    """

    options: ReadingOptions = field(default_factory=ReadingOptions)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
