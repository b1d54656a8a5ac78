"""Diffusion adaptive prediction sets (Zargarbashi, Antonelli and Bojchevski, 2023)."""

import numpy as np

from nodehone.conformal.aps import aps
from nodehone.conformal.scores import Memo, remembered, score
from nodehone.core.graph import Graph, Sparse
from nodehone.core.space import Float
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Fraction


@score(
    "daps",
    space={"neighbor_weight": Float(0, 0.95)},
    neutral={"neighbor_weight": 0.0},
    traits=(Trait.WEIGHTED,),
    priority=1,
)
def daps(
    probs: Floats,
    graph: Graph,
    seed: int,
    memo: Memo | None = None,
    *,
    neighbor_weight: Fraction = 0.5,
    randomized: bool = True,
) -> Floats:
    """(1 − λ)·S + λ·D⁻¹A·S, where S is the APS matrix and λ is ``neighbor_weight``.

    A node without neighbours keeps its own scores.
    """
    scores = aps(probs, seed, memo, randomized=randomized)
    adjacent = remembered(
        memo, ("adjacent", seed, randomized), lambda: pull(graph.adjacency(), scores)
    )
    return scores + neighbor_weight * adjacent


def pull(weights: Sparse, scores: Floats) -> Floats:
    """From each node's scores to the weighted mean of its neighbours'; 0 if it has none."""
    total = np.asarray(weights.sum(axis=1))[:, None]
    return (weights @ scores - total * scores) / np.where(total > 0, total, 1)
