"""CaGCN."""

from functools import partial

from nodehone.calibration.stopping import StopOn, fitting_and_stopping
from nodehone.core.graph import Graph
from nodehone.core.method import calibrator
from nodehone.core.probability import softmax
from nodehone.core.roles import Labels
from nodehone.core.shapes import Vector
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, NonNegative, Options, Positive, PositiveCount, Rate


def fit(
    logits: Floats,
    graph: Graph,
    val: Labels,
    seed: int,
    train: Labels | None = None,
    *,
    hidden: PositiveCount = 16,
    original: bool = False,
    dropout: Rate = 0.5,
    stop_on: StopOn = "holdout",
    learning_rate: Positive = 0.01,
    weight_decay: NonNegative = 5e-3,
    epochs: PositiveCount = 2000,
    patience: PositiveCount = 100,
) -> Options:
    from nodehone.calibration.networks.cagcn import CaGCN
    from nodehone.calibration.networks.fitting import Schedule, fit_calibrator

    build = partial(CaGCN, logits, graph, hidden, original, dropout)
    schedule = Schedule(learning_rate, weight_decay, epochs, patience)
    fitted = fit_calibrator(build, *fitting_and_stopping(val, train, stop_on, seed), schedule, seed)
    return {"hidden": hidden, "original": original, **fitted}


@calibrator("cagcn", fit=fit, traits=(Trait.KEEPS_ARGMAX, Trait.SLOW, Trait.WEIGHTED))
def cagcn(logits: Floats, graph: Graph, *, weights: Vector, hidden: int, original: bool) -> Floats:
    """softmax(z_i · softplus(t_i)), where t is a GCN's output on the logits (Wang et al., 2021).

    ``original`` uses the paper's multiplier ln(1.1 + eᵗ) and its margin term, which is not a
    proper scoring rule.
    """
    from nodehone.calibration.networks.cagcn import CaGCN
    from nodehone.calibration.networks.fitting import apply_calibrator

    build = partial(CaGCN, logits, graph, hidden, original)
    return softmax(logits * apply_calibrator(build, weights, CaGCN.multipliers))
