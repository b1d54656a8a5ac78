"""Deciding nodes automatically, with a bounded share of errors (Jin and Candès, 2023)."""

from dataclasses import dataclass

import numpy as np

from nodehone.conformal.procedure import Calibration, Deciding, Procedure, procedure
from nodehone.conformal.quantile import ClassThresholds, exact_level
from nodehone.core.roles import Labels, unit_weight
from nodehone.core.traits import Trait
from nodehone.core.types import Bools, Floats, Ints, OpenFraction
from nodehone.metrics.classification import Ranked

MAX_ERROR = 0.05


def least_confidence(
    mistakes: Floats,
    count: float,
    candidates: Floats,
    max_error: float,
    weights: Floats | None = None,
    candidate_weights: Floats | None = None,
) -> float:
    """The confidence from which ``candidates`` are decided; +∞ if none is.

    Of ``count`` calibration nodes, the wrong ones have the confidences ``mistakes``. A candidate
    has p = (1 + the mistakes that are at least as confident) / (count + 1), and the procedure of
    Benjamini and Hochberg runs on those, in exact integers. A candidate of confidence −∞ is never
    decided. With ``weights`` for the mistakes, ``count`` is the weight of all calibration nodes,
    on the scale on which a candidate weighs 1.
    """
    level, order = exact_level(max_error), np.argsort(-candidates, kind="stable")
    ones = np.ones(len(order), np.int64)
    reached = np.cumsum(ones if candidate_weights is None else candidate_weights[order])
    surest = candidates[order][: np.count_nonzero(candidates > -np.inf)]
    ranks = 1 + Ranked.of(mistakes, np.ones(len(mistakes), bool), weights).from_cut(surest)
    steps = np.flatnonzero(np.diff(ranks, append=0))  # the last candidate of each p
    for last in steps[::-1].tolist():
        if ranks[last].item() * reached[-1].item() <= level * reached[last].item() * (count + 1):
            return float(surest[last])
    return np.inf


def weight_of_a_mistake(labels: Labels, wrong: Bools, confidence: Floats) -> float:
    """What a wrongly decided node would weigh among the calibration ``labels``.

    It is like the surest quarter of their mistakes. One node of the usual kind is added, in case
    those are few.
    """
    weights = np.ones(len(labels)) if labels.weight is None else labels.weight
    usual = unit_weight(weights, labels.group)
    if not wrong.any():
        return usual
    surest = wrong & (confidence >= np.quantile(confidence[wrong], 0.75))
    own = unit_weight(weights[surest], labels[surest].group)
    return float(np.average([own, usual], weights=[weights[surest].sum(), weights.mean()]))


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
