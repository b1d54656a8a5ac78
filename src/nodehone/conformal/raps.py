"""Regularised adaptive prediction sets (Angelopoulos, Bates, Jordan and Malik, 2021)."""

from typing import Any

import numpy as np

from nodehone.conformal.aps import aps_and_ranks, node_draws
from nodehone.conformal.scores import score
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
    memo: dict[Any, Any] | None = None,
    *,
    penalty: NonNegative = 0.01,
    free_ranks: Count = 1,
    randomized: bool = True,
) -> Floats:
    """APS plus λ·max(0, rank − k), where λ is ``penalty`` and k is ``free_ranks``.

    ``memo`` keeps the APS scores and the ranks during a search.
    """
    memo = {} if memo is None else memo
    if (key := ("raps", seed, randomized)) not in memo:
        memo[key] = aps_and_ranks(probs, node_draws(len(probs), seed, randomized))
    scores, ranks = memo[key]
    return scores + penalty * np.maximum(ranks - free_ranks, 0)
