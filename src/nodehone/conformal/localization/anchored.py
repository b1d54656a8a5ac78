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


class Kernel(Protocol):
    """H, which is never held whole."""

    def draw(self, nodes: Ints, rng: np.random.Generator) -> Ints:
        """One anchor from the row of each of ``nodes``."""

    def entries(self, nodes: Ints, anchors: Ints) -> Floats:
        """H[nodes, anchors], for at most ``ANCHORS_AT_ONCE`` distinct anchors."""


class Identity:
    """Each node is its own anchor."""

    def draw(self, nodes: Ints, rng: np.random.Generator) -> Ints:
        return nodes

    def entries(self, nodes: Ints, anchors: Ints) -> Floats:
        return np.equal.outer(nodes, anchors).astype(np.float64)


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
        uniform = (1 - self.locality) / self.num_nodes
        return self.locality * self.kernel.entries(nodes, anchors) + uniform


@dataclass(frozen=True, eq=False)
class Anchored(Procedure):
    """It declines a node if fewer than ``min_support`` calibration nodes have any weight.

    If ``capped``, no threshold exceeds the highest score that has weight, and no guarantee holds.
    """

    kernel: Kernel
    min_support: int = 0
    capped: bool = False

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
        nodes = np.union1d(calibration.nodes, test)
        calibration_places, test_places = (nodes.searchsorted(a) for a in (calibration.nodes, test))
        distinct, columns = np.unique(anchors.ravel(), return_inverse=True)
        by_column = np.argsort(columns)
        starts = np.arange(0, len(distinct), ANCHORS_AT_ONCE)
        batches = np.split(by_column, columns[by_column].searchsorted(starts[1:]))
        found = Thresholds.filled(test.shape, np.nan)

        def fill(start: int, cases: Ints) -> None:
            table = self.kernel.entries(nodes, distinct[start : start + ANCHORS_AT_ONCE]).T.copy()
            for block in blocks(len(cases), calibration.size):
                where = np.unravel_index(cases[block], test.shape)
                offsets = (columns[cases[block]] - start) * len(nodes)
                weights = table.take(calibration_places[where[0]] + offsets[:, None])
                # The anchor was drawn from the test node's row, so a 0 here is a rounding error.
                own = np.maximum(table.take(test_places[where] + offsets), 1e-30, dtype=np.float64)
                scores = calibration.scores[where[0]]
                solved = weighted_quantile(scores, weights, own, miscoverage, part(draws, where))
                if self.capped:
                    highest = np.max(scores, axis=1, where=weights > 0, initial=-np.inf)
                    solved.value[...] = np.minimum(solved.value, highest)
                if self.min_support:
                    solved.value[np.count_nonzero(weights, axis=1) < self.min_support] = np.nan
                found[where] = solved

        in_parallel(lambda batch: fill(*batch), zip(starts.tolist(), batches, strict=False))
        return found
