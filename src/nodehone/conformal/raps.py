"""Regularised adaptive prediction sets (Angelopoulos, Bates, Jordan and Malik, 2021)."""

import numpy as np

from nodehone.conformal.aps import aps_and_ranks, node_draws, remembered_aps
from nodehone.conformal.scores import Memo, score
from nodehone.core.method import Proposals, TrialScores
from nodehone.core.objective import Objective
from nodehone.core.parallel import by_rows
from nodehone.core.roles import Labels
from nodehone.core.space import Float, Int
from nodehone.core.types import Count, Floats, Ints, NonNegative


def _penalised(scores: Floats, ranks: Ints, penalty: float, free_ranks: int) -> Floats:
    return by_rows(lambda s, r: s + penalty * np.maximum(r - free_ranks, 0), scores, ranks)


def _score_trials(
    probs: Floats,
    seed: int,
    val: Labels,
    objective: Objective,
    proposals: Proposals,
    *,
    randomized: bool = True,
) -> TrialScores:
    """On the validation nodes' rows alone."""
    assert objective.of_rows is not None
    draws = node_draws(len(probs), seed, randomized)
    scores, ranks = aps_and_ranks(probs[val.index], draws[val.index])
    for number, params in proposals:
        rows = _penalised(scores, ranks, params["penalty"], params["free_ranks"])
        yield number, objective.of_rows(rows, val.values, val.weight)


@score(
    "raps",
    space={"penalty": Float(1e-3, 1.5, log=True, or_zero=True), "free_ranks": Int(1, 5)},
    neutral={"penalty": 0.0, "free_ranks": 1},
    score_trials=_score_trials,
)
def raps(
    probs: Floats,
    seed: int,
    memo: Memo | None = None,
    *,
    penalty: NonNegative = 0.01,
    free_ranks: Count = 1,
    randomized: bool = True,
) -> Floats:
    """APS plus λ·max(0, rank − k), where λ is ``penalty`` and k is ``free_ranks``."""
    return _penalised(*remembered_aps(memo, probs, seed, randomized), penalty, free_ranks)
