"""The ablations of Propagate, Then Sharpen. Their parameters are those of ``pts``."""

from nodehone.core.graph import Graph
from nodehone.core.method import Proposals, TrialScores, refiner
from nodehone.core.objective import Objective
from nodehone.core.probability import floored_log, softmax
from nodehone.core.roles import Labels
from nodehone.core.traits import Trait
from nodehone.core.types import Count, Floats, Fraction, NonNegative
from nodehone.kernels.device import propagate
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.refinement.pagerank import (
    LINEAR,
    SHARPENED,
    normalized,
    on_logits,
    on_probs,
    row_score,
    score_pagerank,
)
from nodehone.refinement.ppr_prob import ppr_prob

_ABLATION = {"traits": (Trait.WEIGHTED, Trait.ABLATION)}
_SHARPEN = 4.0


@refiner("pts_normalized", **SHARPENED | _ABLATION, score_trials=on_probs(Reaction.SHARPEN_TO_ONE))
def pts_normalized(
    probs: Floats,
    graph: Graph,
    *,
    restart: Fraction = 0.1,
    steps: Count = 10,
    sharpen: NonNegative = _SHARPEN,
) -> Floats:
    """PtS with rows normalised after every propagation, instead of keeping their mass."""
    setting = Setting.restarting(restart, steps, sharpen)
    return normalized(propagate(graph, probs, Recurrence(Reaction.SHARPEN_TO_ONE), setting), probs)


@refiner("logit_sharp", **SHARPENED | _ABLATION, score_trials=on_logits(Reaction.ADD_SOFTMAX))
def logit_sharp(
    logits: Floats,
    graph: Graph,
    *,
    restart: Fraction = 0.1,
    steps: Count = 10,
    sharpen: NonNegative = _SHARPEN,
) -> Floats:
    """Sharpening in logit space: H ← H + η·softmax(H) after every APPNP step."""
    setting = Setting.restarting(restart, steps, sharpen)
    return softmax(propagate(graph, logits, Recurrence(Reaction.ADD_SOFTMAX), setting))


def _sharpened(p: Floats, sharpen: float) -> Floats:
    return softmax(floored_log(p) + sharpen * p)


def _score_once(
    probs: Floats,
    graph: Graph,
    val: Labels,
    proposals: Proposals,
    objective: Objective | None = None,
    *,
    sharpen: float = _SHARPEN,
) -> TrialScores:
    before = probs[val.index]
    score = row_score(objective, val, lambda rows: _sharpened(normalized(rows, before), sharpen))
    return score_pagerank(probs, graph, val, proposals, Reaction.NONE, score)


@refiner("pts_once", **LINEAR | _ABLATION, score_trials=_score_once)
def pts_once(
    probs: Floats,
    graph: Graph,
    *,
    restart: Fraction = 0.1,
    steps: Count = 10,
    sharpen: NonNegative = _SHARPEN,
) -> Floats:
    """``ppr_prob``, sharpened once at the end.

    One sharpening changes no predicted class, so accuracy cannot choose η: it is not searched,
    and the accuracy is that of ``ppr_prob``. The method shows what sharpening does to confidence.
    """
    return _sharpened(ppr_prob(probs, graph, restart=restart, steps=steps), sharpen)
