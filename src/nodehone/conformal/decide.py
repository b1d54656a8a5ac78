"""Deciding nodes automatically, with a bounded share of errors (Jin and Candès, 2023)."""

from dataclasses import dataclass

import numpy as np

from nodehone.conformal.procedure import Calibration, Deciding, Procedure, procedure
from nodehone.conformal.quantile import ClassThresholds, exact_level, rank_from_above
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Ints, OpenFraction

MAX_ERROR = 0.05


def least_confidence(mistakes: Floats, count: int, candidates: Floats, max_error: float) -> float:
    """The confidence from which ``candidates`` are decided; +∞ if none is.

    Of ``count`` calibration nodes, the wrong ones have the confidences ``mistakes``. A candidate
    has p = (1 + the mistakes that are at least as confident) / (count + 1), and the procedure of
    Benjamini and Hochberg runs on those, in exact integers.
    """
    level, surest = exact_level(max_error), np.sort(candidates)[::-1]
    ranks = rank_from_above(mistakes, surest)
    steps = np.flatnonzero(np.diff(ranks, append=0))  # the last candidate of each p
    for last in steps[::-1].tolist():
        if int(ranks[last]) * len(surest) <= level * (last + 1) * (count + 1):
            return float(surest[last])
    return np.inf


@procedure("decide", traits=(Trait.NO_GUARANTEE, Trait.READS_LABELS))
def decide(probs: Floats, *, max_error: OpenFraction = MAX_ERROR) -> Procedure:
    """The likeliest class alone for the surest nodes; the others are declined.

    The expected share of errors among the decided nodes is at most ``max_error``. It reads no
    score and no miscoverage, and promises no coverage.
    """
    return Decide(smoothed=False, probs=probs, max_error=max_error)


@dataclass(frozen=True, eq=False, kw_only=True)
class Decide(Deciding):
    probs: Floats

    def thresholds(
        self, calibration: Calibration, test: Ints, miscoverage: float, rng: np.random.Generator
    ) -> ClassThresholds:
        confidence, predicted = self.probs.max(axis=1), self.probs.argmax(axis=1)
        found = ClassThresholds.filled((*test.shape, self.probs.shape[1]), np.nan)
        for split, (nodes, tested) in enumerate(zip(calibration.nodes, test, strict=True)):
            mistakes = confidence[nodes[predicted[nodes] != calibration.classes[split]]]
            least = least_confidence(mistakes, len(nodes), confidence[tested], self.max_error)
            decided = np.flatnonzero(confidence[tested] >= least)
            found.value[split, decided] = -np.inf
            found.value[split, decided, predicted[tested[decided]]] = np.inf
        found.ess[:] = calibration.size + 1
        return found
