"""Weighting by a random anchor (Hore and Barber, 2025), for any kernel H between nodes.

Draw an anchor a from the test node's row of H, and weigh each node j, the test node included,
by H(j, a). By Bayes' rule that is the chance, up to a constant, that j is the test node. So the
quantile is exact for every row-stochastic H that was fixed before the split.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from nodehone.conformal.procedure import Calibration, Procedure, Query, part
from nodehone.conformal.quantile import Thresholds, weighted_quantile
from nodehone.core.parallel import blocks, in_parallel
from nodehone.core.types import Floats, Ints

ANCHORS_AT_ONCE = 32
_MANY_ANCHORS = 4_000
_TABLE_ENTRIES = 2**28


class Kernel(Protocol):
    """H, which is never held whole."""

    def draw(self, nodes: Ints, rng: np.random.Generator) -> Ints:
        """One anchor from the row of each of ``nodes``."""

    def entries(self, nodes: Ints, anchors: Ints) -> Floats:
        """H[nodes, anchors], for at most ``ANCHORS_AT_ONCE`` distinct anchors."""

    def rows(self, nodes: Ints, anchors: Ints) -> Floats:
        """The same, for at most that many distinct nodes and any number of anchors."""

    def paired(self, nodes: Ints, anchors: Ints) -> Floats:
        """H[nodes[i], anchors[i]], or a close estimate, for anchors that those nodes drew."""


class Identity:
    """Each node is its own anchor."""

    def draw(self, nodes: Ints, rng: np.random.Generator) -> Ints:
        return nodes

    def entries(self, nodes: Ints, anchors: Ints) -> Floats:
        return np.equal.outer(nodes, anchors).astype(np.float64)

    def rows(self, nodes: Ints, anchors: Ints) -> Floats:
        return self.entries(anchors, nodes).T

    def paired(self, nodes: Ints, anchors: Ints) -> Floats:
        return (nodes == anchors).astype(np.float64)


@dataclass(frozen=True)
class Mixture:
    """ρ·H + (1 − ρ)/N, where ρ is ``locality``. At 0 all weights are equal."""

    kernel: Kernel
    locality: float
    num_nodes: int

    def draw(self, nodes: Ints, rng: np.random.Generator) -> Ints:
        local = rng.random(len(nodes)) < self.locality
        anchors = rng.integers(self.num_nodes, size=len(nodes))
        anchors[local] = self.kernel.draw(nodes[local], rng)
        return anchors

    def entries(self, nodes: Ints, anchors: Ints) -> Floats:
        return self._mixed(self.kernel.entries(nodes, anchors))

    def rows(self, nodes: Ints, anchors: Ints) -> Floats:
        return self._mixed(self.kernel.rows(nodes, anchors))

    def paired(self, nodes: Ints, anchors: Ints) -> Floats:
        return self._mixed(self.kernel.paired(nodes, anchors))

    def _mixed(self, weights: Floats) -> Floats:
        return self.locality * weights + (1 - self.locality) / self.num_nodes


def _reads_rows(anchors: int, calibration_nodes: int) -> bool:
    """A row or a column of H costs a pass over the graph, so the far fewer of them are read."""
    return anchors > max(_MANY_ANCHORS, 4 * calibration_nodes)


@dataclass(frozen=True, eq=False)
class Anchored(Procedure):
    """It declines a node if fewer than ``min_support`` calibration nodes have any weight.

    If ``capped``, no threshold exceeds the highest score that has weight, and no guarantee holds.
    If ``exact``, no weight is estimated, although the time then grows with the square.
    """

    kernel: Kernel
    min_support: int = 0
    capped: bool = False
    exact: bool = False

    def solve(self, query: Query) -> Thresholds:
        calibration, test, miscoverage, draws, rng = query
        anchors = self.kernel.draw(test.ravel(), rng).reshape(test.shape)
        return self.given(anchors, calibration, test, miscoverage, draws)

    def given(
        self,
        anchors: Ints,
        calibration: Calibration,
        test: Ints,
        miscoverage: float,
        draws: Floats | None,
    ) -> Thresholds:
        """The thresholds once the anchors are drawn. All splits share an anchor's column of H."""
        distinct, columns = np.unique(anchors.ravel(), return_inverse=True)
        nodes = np.unique(calibration.nodes)
        by_rows = not self.exact and _reads_rows(len(distinct), len(nodes))
        nodes = nodes if by_rows else np.union1d(nodes, test)
        width = max(_TABLE_ENTRIES // len(nodes), 1) if by_rows else ANCHORS_AT_ONCE
        by_column, places = np.argsort(columns), nodes.searchsorted(calibration.nodes)
        starts = range(0, len(distinct), width)
        batches = np.split(by_column, columns[by_column].searchsorted(starts[1:]))
        found = Thresholds.filled(test.shape, np.nan)

        def solve(table: Floats, start: int, cases: Ints, own: Floats) -> None:
            """``table`` is H[nodes, anchors] transposed, for the anchors from ``start`` on."""
            where = np.unravel_index(cases, test.shape)
            weights = table.take(places[where[0]] + (columns[cases, None] - start) * len(nodes))
            # The anchor was drawn from the test node's row, so a 0 here is a rounding error.
            own = np.maximum(own, 1e-30, dtype=np.float64)
            scores = calibration.scores[where[0] if len(test) > 1 else 0]
            found[where] = self._solved(scores, weights, own, miscoverage, part(draws, where))

        def from_columns(batch: tuple[int, Ints]) -> None:
            start, cases = batch
            table = self.kernel.entries(nodes, distinct[start : start + width]).T.copy()
            own = table[columns[cases] - start, nodes.searchsorted(test.flat[cases])]
            for block in blocks(len(cases), calibration.size):
                solve(table, start, cases[block], own[block])

        def from_rows(start: int, cases: Ints) -> None:
            table = self._table(nodes, distinct[start : start + width])
            own = self.kernel.paired(test.flat[cases], anchors.flat[cases])
            cuts = blocks(len(cases), calibration.size)
            in_parallel(lambda block: solve(table, start, cases[block], own[block]), cuts)

        if by_rows:
            for start, cases in zip(starts, batches, strict=True):
                from_rows(start, cases)
        else:
            in_parallel(from_columns, zip(starts, batches, strict=False))
        return found

    def _table(self, nodes: Ints, anchors: Ints) -> Floats:
        """H[nodes, anchors] transposed, at the cost of a product for every few nodes."""
        table = np.empty((len(anchors), len(nodes)), np.float32)

        def fill(first: int) -> None:
            few = slice(first, first + ANCHORS_AT_ONCE)
            table[:, few] = self.kernel.rows(nodes[few], anchors).T

        in_parallel(fill, range(0, len(nodes), ANCHORS_AT_ONCE))
        return table

    def _solved(
        self, scores: Floats, weights: Floats, own: Floats, miscoverage: float, draws: Floats | None
    ) -> Thresholds:
        solved = weighted_quantile(scores, weights, own, miscoverage, draws)
        if self.capped:
            highest = np.where(weights > 0, scores, -np.inf).max(axis=1)
            solved.value[...] = np.minimum(solved.value, highest)
        if self.min_support:
            solved.value[np.count_nonzero(weights, axis=1) < self.min_support] = np.nan
        return solved
