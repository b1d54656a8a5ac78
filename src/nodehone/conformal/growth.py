"""Conformal prediction on a growing graph (Zargarbashi and Bojchevski, 2024).

New nodes and edges change the calibration nodes' scores through message passing. ``nodeex`` and
``edgeex`` are therefore given those scores afresh at every step; ``stale`` is not.
"""

import numpy as np

from nodehone.conformal.procedure import KEEPS_THRESHOLD, NO_GUARANTEE, NodeWeighted, Procedure
from nodehone.core.graph import Graph
from nodehone.core.method import method


@method("stale", "growth", traits=(NO_GUARANTEE, KEEPS_THRESHOLD))
def stale(*, smoothed: bool = False) -> Procedure:
    """Keep the threshold from the time of calibration: the baseline that drifts."""
    return NodeWeighted(smoothed=smoothed)


@method("nodeex", "growth", traits=("arriving_nodes",))
def nodeex(*, smoothed: bool = False) -> Procedure:
    """Split conformal on the current scores. It is exact if nodes arrive in a uniform order."""
    return NodeWeighted(smoothed=smoothed)


@method("edgeex", "growth", traits=("arriving_edges",))
def edgeex(graph: Graph, *, conservative: bool = False, smoothed: bool = False) -> Procedure:
    """Weigh each node by 1/degree in the current graph, for edges that arrive in a uniform order.

    Edges bring nodes into the calibration set about in proportion to their degree, and the
    weights undo that. An edge brings two at once, so the coverage is approximate; it is that of
    all present nodes, not of the newest. ``conservative`` gives the test node the weight 1.
    """
    weights = 1 / np.maximum(graph.degree, 1)
    return NodeWeighted(weights, None if conservative else weights, smoothed=smoothed)
