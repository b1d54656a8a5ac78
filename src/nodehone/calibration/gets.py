"""Graph ensemble temperature scaling."""

from functools import partial
from typing import Annotated

from annotated_types import Ge, Le, MinLen

from nodehone.calibration.stopping import StopOn, fitting_and_stopping
from nodehone.core.graph import Graph, Sparse
from nodehone.core.method import Fitted, Trial, calibrator
from nodehone.core.probability import softmax
from nodehone.core.roles import Labels
from nodehone.core.shapes import Vector
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, NonNegative, Positive, PositiveCount, Rate


def fit(
    logits: Floats,
    graph: Graph,
    features: Floats | Sparse,
    val: Labels,
    seed: int,
    train: Labels | None = None,
    *,
    hidden: PositiveCount = 16,
    width: PositiveCount = 16,
    active: Annotated[int, Ge(1), Le(6)] = 2,
    dropout: Rate = 0.5,
    balance: NonNegative = 1.0,
    stop_on: StopOn = "holdout",
    learning_rates: Annotated[tuple[Positive, ...], MinLen(1)] = (0.001, 0.01, 0.1),
    weight_decay: NonNegative = 0.0,
    epochs: PositiveCount = 1000,
    patience: PositiveCount = 50,
) -> Fitted:
    """The published rates differ a hundredfold between graphs, so the stopping nodes choose one."""
    from nodehone.calibration.networks.fitting import Schedule, fit_calibrator
    from nodehone.calibration.networks.gets import GETS

    build = partial(GETS, logits, graph, features, hidden, width, active, dropout, balance)
    nodes = fitting_and_stopping(val, train, stop_on, seed)
    runs = [
        fit_calibrator(build, *nodes, Schedule(rate, weight_decay, epochs, patience), seed)
        for rate in learning_rates
    ]
    trials = tuple(
        Trial({"learning_rate": rate}, run["stopping_nll"])
        for rate, run in zip(learning_rates, runs, strict=True)
    )
    best = min(range(len(trials)), key=lambda number: trials[number].value)
    return Fitted({"hidden": hidden, "width": width, "active": active, **runs[best]}, trials, best)


@calibrator("gets", fit=fit, traits=(Trait.SLOW, Trait.WEIGHTED))
def gets(
    logits: Floats,
    graph: Graph,
    features: Floats | Sparse,
    *,
    weights: Vector,
    hidden: int,
    width: int,
    active: int,
) -> Floats:
    """softmax(z_i ⊙ softplus(Σ_m π_im e_im)) (Zhuang et al., 2025). It can change predictions.

    Each expert e_m is a GCN on some of the logits, the features and the degree; the last two are
    mapped to ``width`` columns. The gate π gives weight to ``active`` of the seven.
    """
    from nodehone.calibration.networks.fitting import apply_calibrator
    from nodehone.calibration.networks.gets import GETS

    build = partial(GETS, logits, graph, features, hidden, width, active)
    return softmax(logits * apply_calibrator(build, weights, GETS.multipliers))
