"""Graph attention temperature scaling."""

from functools import partial

from nodehone.calibration.stopping import StopOn, fitting_and_stopping
from nodehone.core.graph import Graph
from nodehone.core.method import calibrator
from nodehone.core.probability import softmax
from nodehone.core.roles import Labels
from nodehone.core.shapes import Vector
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Ints, NonNegative, Options, Positive, PositiveCount


def fit(
    logits: Floats,
    graph: Graph,
    train_index: Ints,
    val: Labels,
    seed: int,
    train: Labels | None = None,
    *,
    heads: PositiveCount = 8,
    stop_on: StopOn = "holdout",
    learning_rate: Positive = 0.01,
    weight_decay: NonNegative = 5e-3,
    epochs: PositiveCount = 2000,
    patience: PositiveCount = 100,
) -> Options:
    from nodehone.calibration.networks.fitting import Schedule, fit_calibrator
    from nodehone.calibration.networks.gats import GATS

    build = partial(GATS, logits, graph, train_index, heads)
    schedule = Schedule(learning_rate, weight_decay, epochs, patience)
    fitted = fit_calibrator(build, *fitting_and_stopping(val, train, stop_on, seed), schedule, seed)
    return {"heads": heads, **fitted}


@calibrator("gats", fit=fit, traits=(Trait.KEEPS_ARGMAX, Trait.SLOW))
def gats(logits: Floats, graph: Graph, train_index: Ints, *, weights: Vector, heads: int) -> Floats:
    """softmax(z_i / T_i), where T_i attends to the neighbours' logits (Hsu et al., 2022).

    T_i also reads a node's lead in confidence over its neighbours, and its place beside the
    training nodes. We floor it at 0.001, since a negative one would reverse the classes.
    """
    from nodehone.calibration.networks.fitting import apply_calibrator
    from nodehone.calibration.networks.gats import GATS

    build = partial(GATS, logits, graph, train_index, heads)
    return softmax(logits / apply_calibrator(build, weights, GATS.temperatures))
