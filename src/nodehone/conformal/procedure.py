"""What a conformal method returns: a way from calibration scores to test nodes' thresholds.

The method builds it without knowing which nodes will calibrate, and the calibration labels
reach only the quantile. That order is what makes it valid.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from nodehone.conformal.quantile import (
    Thresholds,
    conformal_rank,
    has_enough,
    nodes_needed,
    weighted_quantile,
)
from nodehone.core.method import method
from nodehone.core.options import Function
from nodehone.core.roles import unit_weight
from nodehone.core.types import Array, Floats, Ints

F = TypeVar("F", bound=Function)


def procedure(name: str, **declaration: Any) -> Callable[[F], F]:
    """Register a method that returns a :class:`Procedure`."""
    return method(name, "conformal", **declaration)


@dataclass(frozen=True, eq=False)
class Calibration:
    """R calibration sets of n nodes each: ``nodes`` [R, n], in the order of their ``scores``.

    Attributes:
        weights, groups: Those of their labels, if these are no uniform sample of single nodes.
    """

    nodes: Ints
    scores: Floats
    labels: Array | None = None
    weights: Floats | None = None
    groups: Ints | None = None

    @classmethod
    def sorted(cls, nodes: Ints, scores: Floats, *of_labels: Array | None) -> Self:
        """``of_labels`` are the further fields, in the order of the ``nodes``."""
        nodes, scores = np.atleast_2d(nodes), np.atleast_2d(scores)
        order = np.argsort(scores, axis=1) + np.arange(0, scores.size, scores.shape[1])[:, None]
        further = (None if each is None else each.take(order) for each in of_labels)
        return cls(nodes.take(order), scores.take(order), *further)

    @property
    def is_uniform(self) -> bool:
        return self.weights is None and self.groups is None

    def weights_of(self, split: int, among: Array | slice = slice(None)) -> Floats:
        """The weights of some nodes of one set, on the scale on which a test node weighs 1.

        A test node's own weight is not known, so it gets the mean of the nodes that these stand
        for; with groups, that of its whole group.
        """
        weights = np.ones(self.size) if self.weights is None else self.weights[split]
        groups = None if self.groups is None else self.groups[split, among]
        return weights[among] / unit_weight(weights[among], groups)

    @property
    def classes(self) -> Ints:
        """``labels``, for a procedure that treats the classes apart."""
        assert self.labels is not None
        return self.labels

    @property
    def size(self) -> int:
        return self.nodes.shape[1]


class Query(NamedTuple):
    """What thresholds are wanted for. ``draws`` are the smoothed rule's, one for each test node."""

    calibration: Calibration
    test: Ints
    miscoverage: float
    draws: Floats | None
    rng: np.random.Generator


@dataclass(frozen=True, eq=False, kw_only=True)
class Procedure:
    """``smoothed`` chooses the rule of :mod:`nodehone.conformal.quantile`."""

    smoothed: bool

    def thresholds(
        self, calibration: Calibration, test: Ints, miscoverage: float, rng: np.random.Generator
    ) -> Thresholds:
        """Thresholds that broadcast to ``test`` [R, m]; row r is calibrated by set r."""
        if not has_enough(calibration.size, miscoverage):
            return Thresholds.filled((len(test), 1), np.inf)
        draws = rng.random(test.shape) if self.smoothed else None
        return self.solve(Query(calibration, test, miscoverage, draws, rng))

    def expected_coverage(self, count: int, miscoverage: float) -> float:
        """The mean coverage that it aims at with ``count`` calibration nodes.

        Ties and unequal weights lift a deterministic rule above this.
        """
        return 1 - miscoverage if count >= nodes_needed(miscoverage) else 1.0

    def expected_coverage_of(self, found: Thresholds, count: int, miscoverage: float) -> float:
        """The same for the nodes that got the thresholds ``found``, should it differ by node."""
        return self.expected_coverage(count, miscoverage)

    def solve(self, query: Query) -> Thresholds:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True)
class Deciding(Procedure):
    """It gives one class or declines, and promises ``max_error`` in place of a coverage."""

    max_error: float


@dataclass(frozen=True, eq=False)
class NodeWeighted(Procedure):
    """Node v counts ``weights[v]`` when it calibrates, and ``own[v]`` when tested; None is 1."""

    weights: Floats | None = None
    own: Floats | None = None

    def expected_coverage(self, count: int, miscoverage: float) -> float:
        if self.smoothed or self.weights is not None:
            return super().expected_coverage(count, miscoverage)
        return conformal_rank(count, miscoverage) / (count + 1)

    def solve(self, query: Query) -> Thresholds:
        calibration, test, miscoverage, draws, _ = query
        nodes = calibration.nodes
        weights = np.ones(calibration.size) if self.weights is None else self.weights[nodes]
        if not calibration.is_uniform:
            weights = weights * np.stack([calibration.weights_of(r) for r in range(len(nodes))])
        if self.own is None and draws is None:  # a split's test nodes share one threshold
            own = np.ones(len(test))
            return weighted_quantile(calibration.scores, weights, own, miscoverage)[:, None]
        found = Thresholds.filled(test.shape, np.nan)
        weights = np.broadcast_to(weights, nodes.shape)
        for split, scores in enumerate(calibration.scores):
            own = np.ones(1) if self.own is None else self.own[test[split]]
            drawn = part(draws, split)
            found[split] = weighted_quantile(scores, weights[split], own, miscoverage, drawn)
        return found


def part(draws: Floats | None, index: Any) -> Floats | None:
    return None if draws is None else draws[index]
