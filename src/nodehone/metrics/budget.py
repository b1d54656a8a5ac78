"""How many hits there are among the nodes that a budget lets someone review."""

import numpy as np

from nodehone.core.types import Floats, Ints
from nodehone.metrics.catalog import describe_metric
from nodehone.metrics.classification import Ranked

AT_BUDGET = "precision_at_budget"

describe_metric(AT_BUDGET, "Precision at the budget", better="higher", is_rate=True)


def within_top(scores: Floats, share: float, weights: Floats | None = None) -> Floats:
    """How much of each row is in the top ``share`` of all. Equal scores divide the last places."""
    ranked = Ranked.of(scores, np.ones(len(scores), bool), weights)
    below, up_to = ranked.below(scores), ranked.below(scores, "right")
    inside = up_to - (1 - share) * ranked.total
    return np.clip(inside / np.maximum(up_to - below, 1e-300), 0, 1)


def precision_at_budget(
    probs: Floats, labels: Ints, weights: Floats | None = None, *, share: float
) -> float:
    """The share of class 1 among the top ``share`` of the rows, by its probability."""
    top = within_top(probs[:, 1], share, weights)
    return float(np.average(labels == 1, weights=top if weights is None else top * weights))
