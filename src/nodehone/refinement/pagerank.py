"""What the refiners built on personalised PageRank share: the paper's search space."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from nodehone.core.graph import Graph
from nodehone.core.method import Proposals, TrialScores
from nodehone.core.objective import ACCURACY, Objective
from nodehone.core.probability import softmax
from nodehone.core.roles import Labels
from nodehone.core.runs import converted
from nodehone.core.space import Depth, Float
from nodehone.core.traits import Trait
from nodehone.core.types import Floats
from nodehone.kernels.accuracy import RowScore
from nodehone.kernels.powers import score_linear
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.kernels.trials import score_recurrence

STEPS = Depth(1, 100)
RESTART = Float(0, 1, landmarks=(0.01, 0.06, 0.15, 0.33, 0.8))
STRENGTH = Float(10**-2, 10**2.408, log=True, or_zero=True, landmarks=(0.2, 1, 4, 32))

LINEAR: dict[str, Any] = {
    "space": {"restart": RESTART, "steps": STEPS},
    "neutral": {"restart": 1.0, "steps": 1},
    "traits": (Trait.WEIGHTED,),
}
SHARPENED: dict[str, Any] = {
    "space": {**LINEAR["space"], "sharpen": STRENGTH},
    "neutral": {**LINEAR["neutral"], "sharpen": 0.0},
    "traits": (Trait.WEIGHTED,),
}


def row_score(
    objective: Objective | None, val: Labels, as_probs: Callable[[Floats], Floats]
) -> RowScore | None:
    """How a kernel scores U at the validation nodes; ``as_probs`` is the method's last step.

    Accuracy on labels without weights needs no such step, and so gets None.
    """
    if objective is None or (objective.name == ACCURACY and val.weight is None):
        return None
    of_rows = objective.of_rows
    assert of_rows is not None
    # By columns, sums over a few classes run along the nodes, which is many times faster.
    return lambda rows: of_rows(
        as_probs(rows.astype(np.float64, order="F")), val.values, val.weight
    )


def normalized_score(objective: Objective | None, val: Labels, probs: Floats) -> RowScore | None:
    """:func:`row_score` for a method that ends with :func:`normalized`."""
    return row_score(objective, val, partial(normalized, fallback=probs[val.index]))


def score_pagerank(
    anchor: Floats,
    graph: Graph,
    val: Labels,
    proposals: Proposals,
    reaction: Reaction,
    score: RowScore | None = None,
) -> TrialScores:
    """The trials' scores for PageRank from ``anchor``, with ``reaction`` after every step."""
    settings = converted(
        proposals, lambda p: Setting.restarting(p["restart"], p["steps"], p.get("sharpen", 0))
    )
    if reaction is Reaction.NONE:
        return score_linear(graph, anchor, val, settings, score=score)
    return score_recurrence(graph, anchor, val, Recurrence(reaction), settings, score=score)


def on_probs(reaction: Reaction) -> Callable[..., TrialScores]:
    """A method's ``score_trials``, if it propagates probabilities."""
    return lambda probs, graph, val, proposals, objective=None: score_pagerank(
        probs, graph, val, proposals, reaction, normalized_score(objective, val, probs)
    )


def on_logits(reaction: Reaction) -> Callable[..., TrialScores]:
    """A method's ``score_trials``, if it propagates logits."""
    return lambda logits, graph, val, proposals, objective=None: score_pagerank(
        logits, graph, val, proposals, reaction, row_score(objective, val, softmax)
    )


def normalized(rows: Floats, fallback: Floats) -> Floats:
    """Scale rows in place to sum to 1. A row without mass takes its ``fallback``."""
    mass = rows.sum(axis=1, keepdims=True)
    if len(empty := np.flatnonzero(mass <= 0)):
        rows[empty] = fallback[empty]
        mass = rows.sum(axis=1, keepdims=True)
    rows /= mass
    return rows
