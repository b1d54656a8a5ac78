"""The views of some nodes, as the heads read them. docs/stack.md lists them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from nodehone.core.parallel import by_rows
from nodehone.core.types import Floats, Options

_COLUMNS = ("degrees", "features", "details", "structure")
_ARRAYS = ("by_class", *_COLUMNS)


@dataclass(frozen=True)
class Evidence:
    """What a provider says of n nodes; see :class:`Views`. Each entry of ``by_class`` is [n, C].

    ``family`` is what it is credited to, if that is not the provider's own.
    """

    by_class: Sequence[Floats] = field(default_factory=list)
    degrees: Sequence[Floats] = field(default_factory=list)
    features: Sequence[Floats] = field(default_factory=list)
    details: Sequence[Floats] = field(default_factory=list)
    structure: Sequence[Floats] = field(default_factory=list)
    family: str = ""


@dataclass(frozen=True, eq=False)
class Views:
    """What the heads read of n nodes.

    Attributes:
        by_class: [n, V, C], centred over the classes. The first view is ln Q.
        families: For each view, the kind of evidence that it is.
        degrees: [n, D]. The first column is ln(1 + degree).
        features: [n, F]: the node's, and their means over its neighbourhoods.
        details: [n, K], further numbers of the node that only the trees read.
        structure: [n, S], the shape of the node's neighbourhood.
        families_of: For each of those four, the family of each column.
        taught_by: The number of labels from which heads have learned one of the views.
    """

    by_class: Floats
    families: tuple[str, ...]
    degrees: Floats
    features: Floats
    details: Floats
    structure: Floats
    families_of: dict[str, tuple[str, ...]]
    taught_by: int = 0

    @classmethod
    def of(cls, said: Sequence[Evidence]) -> Self:
        families = tuple(each.family for each in said for _ in each.by_class)
        by_class = np.stack([v for each in said for v in each.by_class], axis=1, dtype=np.float32)
        classes, none = by_class.shape[2], np.empty((len(by_class), 0), np.float32)
        by_class -= by_class @ np.full((classes, 1), 1 / classes, np.float32)
        columns, families_of = dict[str, Any](), {}
        for name in _COLUMNS:
            blocks = [(e.family, np.column_stack([b])) for e in said for b in getattr(e, name)]
            columns[name] = np.hstack([none, *(block for _, block in blocks)])
            families_of[name] = tuple(f for f, block in blocks for _ in range(block.shape[1]))
        return cls(by_class, families, families_of=families_of, **columns)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        arrays: Options = {name: np.concatenate([vars(p)[name] for p in parts]) for name in _ARRAYS}
        return replace(parts[0], **arrays)

    def cut(self, count: int) -> tuple[Self, Self]:
        """Those of the first ``count`` nodes, and of the others."""
        first: Options = {name: vars(self)[name][:count] for name in _ARRAYS}
        others: Options = {name: vars(self)[name][count:] for name in _ARRAYS}
        return replace(self, **first), replace(self, **others)


def floored_ln(rows: Floats) -> Floats:
    """ln(U + 0.05/C), so that one class that is absent cannot outweigh all else."""
    return np.log(rows + np.float32(0.05 / rows.shape[1]))


def centred_ln(probs: Floats) -> Floats:
    """:func:`floored_ln`, less its mean over the nodes."""
    log_probs = by_rows(floored_ln, probs)
    log_probs -= log_probs.mean(axis=0, dtype=np.float64)
    return log_probs


def normalized(rows: Floats) -> Floats:
    return rows / rows.sum(axis=1, keepdims=True)
