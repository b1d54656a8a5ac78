"""Class-conditional conformal prediction (Vovk, 2012; Sadinle, Lei and Wasserman, 2019)."""

from dataclasses import dataclass

import numpy as np

from nodehone.conformal.procedure import NodeWeighted, Procedure, Query, procedure
from nodehone.conformal.quantile import ClassThresholds, Thresholds, nodes_needed, weighted_quantile
from nodehone.core.traits import Trait
from nodehone.core.types import Floats


@procedure("classwise", traits=(Trait.IGNORES_NODES, Trait.READS_LABELS))
def classwise(probs: Floats, *, smoothed: bool = False) -> Procedure:
    """One threshold a class, from the calibration nodes of that class, so that each is covered.

    It is the ⌈(n_c + 1)(1 − α)⌉-th lowest of their n_c scores. A class with too few is in every
    set.
    """
    return Classwise(smoothed=smoothed, classes=probs.shape[1])


@dataclass(frozen=True, eq=False, kw_only=True)
class Classwise(NodeWeighted):
    classes: int

    def expected_coverage_of(self, found: Thresholds, count: int, miscoverage: float) -> float:
        """Each node's own class has ess − 1 calibration nodes."""
        ess = np.nan_to_num(found.ess, nan=1)  # NaN where too few calibrate at all
        counts, nodes = np.unique(ess.round().astype(int) - 1, return_counts=True)
        aims = [self.expected_coverage(own, miscoverage) for own in counts.tolist()]
        return float(np.average(aims, weights=nodes))

    def solve(self, query: Query) -> ClassThresholds:
        calibration, test, miscoverage, draws, _ = query
        width = 1 if draws is None else test.shape[1]
        found = ClassThresholds.filled((len(test), width, self.classes), np.inf)
        for split, label in np.ndindex(len(test), self.classes):
            members = calibration.classes[split] == label
            scores = calibration.scores[split, members]
            found.ess[split, :, label] = len(scores) + 1
            if len(scores) >= nodes_needed(miscoverage):
                drawn = None if draws is None else draws[split]
                found[split, :, label] = weighted_quantile(
                    scores, calibration.weights_of(split, members), np.ones(1), miscoverage, drawn
                )
        return found
