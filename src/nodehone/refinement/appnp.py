"""APPNP (Gasteiger, Bojchevski and Günnemann, 2019), applied to a frozen prediction."""

from nodehone.core.graph import Graph
from nodehone.core.method import refiner
from nodehone.core.probability import softmax
from nodehone.core.types import Count, Floats, Fraction
from nodehone.kernels.device import propagate
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.refinement.pagerank import LINEAR, on_logits


@refiner("appnp", priority=4, **LINEAR, score_trials=on_logits(Reaction.NONE))
def appnp(logits: Floats, graph: Graph, *, restart: Fraction = 0.1, steps: Count = 10) -> Floats:
    """From H = Z, repeat H ← αZ + (1 − α)·S·H; then softmax.

    α is ``restart`` and the number of repeats K is ``steps``. An isolated node keeps its row.
    """
    return softmax(propagate(graph, logits, Recurrence(), Setting.restarting(restart, steps)))
