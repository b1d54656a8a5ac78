"""The ablations of Propagate, Then Sharpen. Their parameters are those of ``pts``."""

from nodehone.core.graph import Graph
from nodehone.core.method import refiner
from nodehone.core.probability import floored_log, softmax
from nodehone.core.types import Count, Floats, Fraction, NonNegative
from nodehone.kernels.device import propagate
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.refinement.pagerank import LINEAR, SHARPENED, normalized, on_logits, on_probs
from nodehone.refinement.ppr_prob import ppr_prob

_ABLATION = ("ablation",)


@refiner(
    "pts_normalized", **SHARPENED, score_trials=on_probs(Reaction.SHARPEN_TO_ONE), traits=_ABLATION
)
def pts_normalized(
    probs: Floats,
    graph: Graph,
    *,
    restart: Fraction = 0.1,
    steps: Count = 10,
    sharpen: NonNegative = 4.0,
) -> Floats:
    """PtS with rows normalised after every propagation, instead of keeping their mass."""
    setting = Setting.restarting(restart, steps, sharpen)
    return normalized(propagate(graph, probs, Recurrence(Reaction.SHARPEN_TO_ONE), setting), probs)


@refiner("logit_sharp", **SHARPENED, score_trials=on_logits(Reaction.ADD_SOFTMAX), traits=_ABLATION)
def logit_sharp(
    logits: Floats,
    graph: Graph,
    *,
    restart: Fraction = 0.1,
    steps: Count = 10,
    sharpen: NonNegative = 4.0,
) -> Floats:
    """Sharpening in logit space: H ← H + η·softmax(H) after every APPNP step."""
    setting = Setting.restarting(restart, steps, sharpen)
    return softmax(propagate(graph, logits, Recurrence(Reaction.ADD_SOFTMAX), setting))


@refiner("pts_once", **LINEAR, score_trials=on_probs(Reaction.NONE), traits=_ABLATION)
def pts_once(
    probs: Floats,
    graph: Graph,
    *,
    restart: Fraction = 0.1,
    steps: Count = 10,
    sharpen: NonNegative = 4.0,
) -> Floats:
    """``ppr_prob``, sharpened once at the end.

    One sharpening changes no predicted class, so accuracy cannot choose η: it is not searched,
    and the accuracy is that of ``ppr_prob``. The method shows what sharpening does to confidence.
    """
    p = ppr_prob(probs, graph, restart=restart, steps=steps)
    return softmax(floored_log(p) + sharpen * p)
