"""Conformal prediction on a growing graph (Zargarbashi and Bojchevski, 2024).

New nodes and edges change the calibration nodes' scores through message passing. ``nodeex`` and
``edgeex`` are therefore given those scores afresh at every step; ``stale`` is not.
"""

from dataclasses import dataclass

import numpy as np

from nodehone.conformal.procedure import NodeWeighted, Procedure, Query
from nodehone.conformal.quantile import Thresholds, weighted_quantile
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.method import method
from nodehone.core.traits import Trait
from nodehone.core.types import Floats


@method("stale", "growth", traits=(Trait.NO_GUARANTEE, Trait.KEEPS_THRESHOLD))
def stale(*, smoothed: bool = False) -> Procedure:
    """Keep the threshold from the time of calibration: the baseline that drifts."""
    return NodeWeighted(smoothed=smoothed)


@method("nodeex", "growth", traits=(Trait.ARRIVING_NODES,))
def nodeex(*, smoothed: bool = False) -> Procedure:
    """Split conformal on the current scores. It is exact if nodes arrive in a uniform order."""
    return NodeWeighted(smoothed=smoothed)


@method("edgeex", "growth", traits=(Trait.ARRIVING_EDGES,))
def edgeex(
    graph: Graph, *, conservative: bool = False, smoothed: bool = False, published: bool = False
) -> Procedure:
    """Weigh each node by 1/degree in the current graph, for edges that arrive in a uniform order.

    Edges bring nodes into the calibration set about in proportion to their degree, and the
    weights undo that. An edge brings two at once, so the coverage is approximate; it is that of
    all present nodes, not of the newest. ``conservative`` gives the test node the weight 1, and
    ``published`` takes the threshold as the authors' code does: see :class:`_AuthorsRule`.
    """
    weights = 1 / np.maximum(graph.degree, 1)
    if not published:
        return NodeWeighted(weights, None if conservative else weights, smoothed=smoothed)
    if conservative or smoothed:
        raise InputError("published is a rule of its own; drop `conservative` and `smoothed`.")
    return _AuthorsRule(weights, smoothed=False)


@dataclass(frozen=True, eq=False)
class _AuthorsRule(Procedure):
    """The test node weighs as much as the heaviest calibration node, but only in the total W.

    Of the highest scores whose weights sum to less than αW, the lowest is the threshold, and only
    scores below it are kept. If even the highest weighs more, it is the threshold: never +∞.
    """

    weights: Floats

    def solve(self, query: Query) -> Thresholds:
        calibration, _, miscoverage, _, _ = query
        weights = self.weights[calibration.nodes]
        # The usual rule gives this threshold once each weight has moved to the next higher score.
        moved = np.column_stack([weights.max(axis=1), weights[:, :-1]])
        just_under = miscoverage * (1 - 1e-9)
        found = weighted_quantile(calibration.scores, moved, weights[:, -1], just_under)
        value = np.minimum(found.value, calibration.scores[:, -1])
        return Thresholds(value, ~found.inclusive, found.ess)[:, None]
