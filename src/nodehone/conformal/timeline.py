"""The node × time coverage matrix of a growing graph, and ways to judge each node at one time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nodehone.conformal.outcomes import Outcomes
from nodehone.core.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Timeline:
    """Rows are test nodes in their order of arrival, and columns are checkpoints.

    Attributes:
        covered, sizes: 0 or 1, and the size of the set; NaN before arrival, and where declined.
        arrivals: The first checkpoint at which each node is present.
    """

    covered: Floats
    sizes: Floats
    arrivals: Ints

    @classmethod
    def of(cls, checkpoints: Sequence[Outcomes]) -> Self:
        """Each checkpoint tests the nodes of the one before, and then the newcomers."""
        counts = [outcomes.test.size for outcomes in checkpoints]
        covered, sizes = np.full((2, counts[-1], len(counts)), np.nan)
        for time, outcomes in enumerate(checkpoints):
            rows = np.flatnonzero(outcomes.served[0])
            covered[rows, time] = outcomes.covered[0, rows]
            sizes[rows, time] = outcomes.sizes[0, rows]
        return cls(covered, sizes, np.searchsorted(counts, np.arange(counts[-1]), "right"))

    @property
    def length(self) -> int:
        return self.covered.shape[1]

    def coverage_at(self, times: Ints) -> float:
        """The coverage when node i is judged at ``times[i]``. Times past the end are left out."""
        rows = np.flatnonzero(times < self.length)
        judged = self.covered[rows, times[rows]]
        judged = judged[~np.isnan(judged)]
        return float(judged.mean()) if len(judged) else np.nan

    def drawn_times(self, rng: np.random.Generator) -> Ints:
        """A uniform checkpoint from each node's arrival on. No set has a say, so it is valid."""
        return rng.integers(self.arrivals, self.length)

    def best_times(self) -> Ints:
        """The first checkpoint of each node's smallest set. That choice voids the guarantee."""
        smallest = np.fmin.reduce(self.sizes, axis=1, keepdims=True)
        return np.argmax(self.sizes == smallest, axis=1)
