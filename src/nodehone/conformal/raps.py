"""Regularised adaptive prediction sets (Angelopoulos, Bates, Jordan and Malik, 2021)."""

import numpy as np

from nodehone.conformal.aps import remembered_aps
from nodehone.conformal.scores import Memo, score
from nodehone.core.space import Float, Int
from nodehone.core.types import Count, Floats, NonNegative


@score(
    "raps",
    space={"penalty": Float(1e-3, 1.5, log=True, or_zero=True), "free_ranks": Int(1, 5)},
    neutral={"penalty": 0.0, "free_ranks": 1},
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
    scores, ranks = remembered_aps(memo, probs, seed, randomized)
    return scores + penalty * np.maximum(ranks - free_ranks, 0)
