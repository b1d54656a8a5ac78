"""PPR-Prob: Propagate, Then Sharpen without the sharpening, and so its control."""

from nodehone.core.graph import Graph
from nodehone.core.method import refiner
from nodehone.core.types import Count, Floats, Fraction
from nodehone.kernels.device import propagate
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.refinement.pagerank import LINEAR, normalized, on_probs


@refiner("ppr_prob", priority=1, **LINEAR, score_trials=on_probs(Reaction.NONE))
def ppr_prob(probs: Floats, graph: Graph, *, restart: Fraction = 0.1, steps: Count = 10) -> Floats:
    """From U = Q, repeat U ← αQ + (1 − α)·S·U; then normalise the rows.

    α is ``restart`` and the number of repeats K is ``steps``. An isolated node keeps its row.
    """
    setting = Setting.restarting(restart, steps)
    return normalized(propagate(graph, probs, Recurrence(), setting), probs)
