"""Diffusion adaptive prediction sets (Zargarbashi, Antonelli and Bojchevski, 2023)."""

import numpy as np

from nodehone.conformal.aps import aps
from nodehone.conformal.scores import Memo, remembered, score
from nodehone.core.graph import Graph, Sparse
from nodehone.core.method import Proposals, TrialScores
from nodehone.core.objective import Objective
from nodehone.core.parallel import blocks, by_rows, in_parallel
from nodehone.core.roles import Labels
from nodehone.core.space import Float
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Fraction


def _scores_and_pull(
    probs: Floats, graph: Graph, seed: int, memo: Memo | None, randomized: bool
) -> tuple[Floats, Floats]:
    scores = aps(probs, seed, memo, randomized=randomized)
    key = ("adjacent", seed, randomized)
    return scores, remembered(memo, key, lambda: pull(graph.adjacency(), scores))


def _score_trials(
    probs: Floats,
    graph: Graph,
    seed: int,
    val: Labels,
    objective: Objective,
    proposals: Proposals,
    memo: Memo | None = None,
    *,
    randomized: bool = True,
) -> TrialScores:
    """On the validation nodes' rows alone."""
    assert objective.of_rows is not None
    parts = _scores_and_pull(probs, graph, seed, memo, randomized)
    scores, adjacent = (part[val.index] for part in parts)
    for number, params in proposals:
        rows = scores + params["neighbor_weight"] * adjacent
        yield number, objective.of_rows(rows, val.values, val.weight)


@score(
    "daps",
    space={"neighbor_weight": Float(0, 0.95)},
    neutral={"neighbor_weight": 0.0},
    score_trials=_score_trials,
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
    parts = _scores_and_pull(probs, graph, seed, memo, randomized)
    return by_rows(lambda scores, adjacent: scores + neighbor_weight * adjacent, *parts)


def pull(weights: Sparse, scores: Floats) -> Floats:
    """From each node's scores to the weighted mean of its neighbours'; 0 if it has none."""
    pulled = np.empty(scores.shape)

    def fill(block: slice) -> None:
        rows = weights[block]
        total = np.asarray(rows.sum(axis=1))[:, None]
        pulled[block] = (rows @ scores - total * scores[block]) / np.where(total > 0, total, 1)

    in_parallel(fill, blocks(*scores.shape))
    return pulled
