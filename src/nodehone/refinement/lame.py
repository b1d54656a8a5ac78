"""LAME-Graph: LAME (Boudiaf et al., 2022) with the graph in place of its feature affinities."""

from dataclasses import replace

from nodehone.core.graph import Graph
from nodehone.core.method import Proposals, TrialScores, refiner
from nodehone.core.objective import Objective
from nodehone.core.probability import floored_log
from nodehone.core.roles import Labels
from nodehone.core.runs import converted
from nodehone.core.traits import Trait
from nodehone.core.types import Count, Floats, NonNegative
from nodehone.kernels.device import propagate
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.kernels.trials import score_recurrence
from nodehone.refinement.pagerank import STEPS, STRENGTH, normalized, normalized_score

_RECURRENCE = Recurrence(Reaction.SOFTMAX)
_COUPLING = replace(STRENGTH, landmarks=(1, 5, 25, 250))  # it has to outweigh gaps in ln Q


def _score_trials(
    probs: Floats,
    graph: Graph,
    val: Labels,
    proposals: Proposals,
    objective: Objective | None = None,
) -> TrialScores:
    settings = converted(proposals, lambda p: Setting(1, p["coupling"], p["steps"]))
    anchor, score = floored_log(probs), normalized_score(objective, val, probs)
    return score_recurrence(graph, anchor, val, _RECURRENCE, settings, start=probs, score=score)


@refiner(
    "lame",
    space={"coupling": _COUPLING, "steps": STEPS},
    neutral={"coupling": 0.0, "steps": 1},
    score_trials=_score_trials,
    traits=(Trait.WEIGHTED,),
)
def lame(probs: Floats, graph: Graph, *, coupling: NonNegative = 1.0, steps: Count = 10) -> Floats:
    """From U = Q, repeat U ← softmax(ln Q + λ·S·U) at all nodes at once.

    λ is ``coupling``. There is no test of convergence: S is not positive semi-definite, so
    LAME's energy need not fall. An isolated node keeps its class.
    """
    setting = Setting(1, coupling, steps)
    return normalized(propagate(graph, floored_log(probs), _RECURRENCE, setting, probs), probs)
