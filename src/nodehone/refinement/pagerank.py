"""What the refiners built on personalised PageRank share: the paper's search space."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nodehone.core.graph import Graph
from nodehone.core.method import Proposals, Scores
from nodehone.core.roles import Labels
from nodehone.core.space import Float, Int
from nodehone.core.types import Floats
from nodehone.kernels.powers import score_linear
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.kernels.trials import score_recurrence

STEPS = Int(1, 100)
STRENGTH = Float(10**-2, 10**2.408, log=True, or_zero=True)

LINEAR: dict[str, Any] = {
    "space": {"restart": Float(0, 1), "steps": STEPS},
    "neutral": {"restart": 1.0, "steps": 1},
}
SHARPENED: dict[str, Any] = {
    "space": {**LINEAR["space"], "sharpen": STRENGTH},
    "neutral": {**LINEAR["neutral"], "sharpen": 0.0},
}


def score_pagerank(
    anchor: Floats, graph: Graph, val: Labels, proposals: Proposals, reaction: Reaction
) -> Scores:
    """Validation accuracies of PageRank from ``anchor``, with ``reaction`` after every step."""
    settings = (
        (number, Setting.restarting(params["restart"], params["steps"], params.get("sharpen", 0)))
        for number, params in proposals
    )
    if reaction is Reaction.NONE:
        return score_linear(graph, anchor, val, settings)
    return score_recurrence(graph, anchor, val, Recurrence(reaction), settings)


def on_probs(reaction: Reaction) -> Callable[..., Scores]:
    """A method's ``score_trials``, if it propagates probabilities."""
    return lambda probs, graph, val, proposals: score_pagerank(
        probs, graph, val, proposals, reaction
    )


def on_logits(reaction: Reaction) -> Callable[..., Scores]:
    """A method's ``score_trials``, if it propagates logits."""
    return lambda logits, graph, val, proposals: score_pagerank(
        logits, graph, val, proposals, reaction
    )


def normalized(rows: Floats, fallback: Floats) -> Floats:
    """Scale rows in place to sum to 1. A row without mass takes its ``fallback``."""
    empty = np.flatnonzero(rows.sum(axis=1) <= 0)
    rows[empty] = fallback[empty]
    rows /= rows.sum(axis=1, keepdims=True)
    return rows
