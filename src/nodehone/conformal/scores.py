"""What a score method returns: how unusual every label would be at every node.

For classes that is an [N, C] array, and for values a :class:`Band`. Large means unusual.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from nodehone.conformal.quantile import ClassThresholds, Thresholds
from nodehone.core.errors import InputError
from nodehone.core.method import method
from nodehone.core.options import Function
from nodehone.core.parallel import by_rows
from nodehone.core.types import Array, Bools, Floats, Ints

F = TypeVar("F", bound=Function)
T = TypeVar("T")
Memo = dict[Any, Any]


def remembered(memo: Memo | None, key: Any, compute: Callable[[], T]) -> T:
    """``compute()``, kept in the input ``memo`` so that the trials of one search share it."""
    memo = {} if memo is None else memo
    if key not in memo:
        memo[key] = compute()
    return memo[key]


def score(name: str, **declaration: Any) -> Callable[[F], F]:
    """Register a score. It is tuned for the size of its sets on validation nodes."""
    return method(name, "score", **declaration)


@dataclass(frozen=True, eq=False)
class ClassScores:
    """``matrix[v, y]`` is the score of class y at node v."""

    matrix: Floats

    def of(self, nodes: Ints, labels: Array) -> Floats:
        return self.matrix[nodes, labels]

    def regions(self, nodes: Ints, thresholds: Thresholds) -> Bools:
        """The prediction sets, [m, C]."""
        limit, by_class = thresholds.limit, isinstance(thresholds, ClassThresholds)
        limit = limit if by_class else limit[..., None]
        limits = np.broadcast_to(limit, (*nodes.shape, self.matrix.shape[1]))
        return by_rows(lambda rows, limits: self.matrix[rows] <= limits, nodes, limits)

    def sizes(self, nodes: Ints, thresholds: Thresholds) -> Ints:
        """How many classes each set holds, without building the sets.

        Classes under the lowest threshold are counted once for all splits. The rest are tried
        in ascending order, each only where the one before was kept.
        """
        if isinstance(thresholds, ClassThresholds):
            return np.array([self.regions(n, thresholds[r]).sum(-1) for r, n in enumerate(nodes)])
        limit = thresholds.limit
        lowest = np.min(limit, initial=np.inf, where=~np.isnan(limit))
        ascending = np.pad(self.matrix, ((0, 0), (0, 1)), constant_values=np.nan)  # never kept
        ascending[:, :-1].sort(axis=1)
        width = ascending.shape[1]
        certain = (ascending <= lowest).argmin(axis=1).astype(np.min_scalar_type(width))
        sizes = certain.take(nodes)
        growing = np.flatnonzero(ascending[np.arange(len(certain)), certain].take(nodes) <= limit)
        shared = nodes.size // limit.size  # consecutive nodes that have one threshold
        while len(growing):
            sizes.ravel()[growing] += 1
            following = ascending.take(nodes.take(growing) * width + sizes.take(growing))
            growing = growing[following <= limit.take(growing // shared)]
        return sizes

    @property
    def full_size(self) -> float:
        return self.matrix.shape[1]


@dataclass(frozen=True, eq=False)
class Band:
    """The score of the value y at node v is max(``low[v]`` − y, y − ``high[v]``)."""

    low: Floats
    high: Floats

    def of(self, nodes: Ints, labels: Array) -> Floats:
        return np.maximum(self.low[nodes] - labels, labels - self.high[nodes])

    def regions(self, nodes: Ints, thresholds: Thresholds) -> Floats:
        """The intervals' ends, [m, 2]. Crossed ends mean an empty interval."""
        radius = thresholds.value
        return np.stack([self.low[nodes] - radius, self.high[nodes] + radius], axis=-1)

    def sizes(self, nodes: Ints, thresholds: Thresholds) -> Floats:
        """The intervals' lengths."""
        return np.maximum(self.high[nodes] - self.low[nodes] + 2 * thresholds.value, 0)

    @property
    def full_size(self) -> float:
        return np.inf


SetScores = ClassScores | Band


def as_scores(output: Floats | Band, name: str = "The score") -> SetScores:
    """What the score method ``name`` returned, checked."""
    arrays = (output.low, output.high) if isinstance(output, Band) else (output,)
    if not all(np.isfinite(array).all() for array in arrays):
        raise InputError(f"{name} returned NaN or infinite scores; check the prediction.")
    return output if isinstance(output, Band) else ClassScores(np.asarray(output, np.float64))
