"""Propagate, Then Sharpen (Bentdal, Blaser and Tai, arXiv:2609.35080)."""

from nodehone.core.graph import Graph
from nodehone.core.method import refiner
from nodehone.core.traits import Trait
from nodehone.core.types import Count, Floats, Fraction, NonNegative
from nodehone.kernels.device import propagate
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.refinement.pagerank import SHARPENED, normalized, on_probs


@refiner(
    "pts",
    **SHARPENED | {"traits": (Trait.WEIGHTED, Trait.FEW_LABELS)},
    score_trials=on_probs(Reaction.SHARPEN),
    priority=3,
)
def pts(
    probs: Floats,
    graph: Graph,
    *,
    restart: Fraction = 0.1,
    steps: Count = 10,
    sharpen: NonNegative = 4.0,
) -> Floats:
    """From U = Q, repeat V = αQ + (1 − α)·S·U and U = m·softmax(ln p + ηp); then normalise.

    Here m is a row's sum and p = V/m. α is ``restart``, the number of repeats K is ``steps``,
    and η is ``sharpen``; at η = 0 this is exactly ``ppr_prob``. An isolated node is sharpened
    and keeps its class. ``pts`` in ``tests/oracle.py`` is the same in plain NumPy.
    """
    recurrence = Recurrence(Reaction.SHARPEN if sharpen else Reaction.NONE)
    setting = Setting.restarting(restart, steps, sharpen)
    return normalized(propagate(graph, probs, recurrence, setting), probs)
