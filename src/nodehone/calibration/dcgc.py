"""Data-centric graph calibration."""

from functools import partial
from typing import TYPE_CHECKING

from nodehone.calibration.temperature import best_temperature, temperature_scaling
from nodehone.core.method import calibrator
from nodehone.core.roles import Labels
from nodehone.core.shapes import Vector
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, NonNegative, Options, Positive, PositiveCount

if TYPE_CHECKING:
    from nodehone.models.live import LiveBackbone


def _reweighted_logits(backbone: "LiveBackbone", weights: Floats) -> Floats:
    from nodehone.calibration.networks.dcgc import DCGC
    from nodehone.calibration.networks.fitting import apply_calibrator

    return apply_calibrator(partial(DCGC, backbone), weights, DCGC.reweighted_logits)


def fit(
    backbone: "LiveBackbone",
    train: Labels,
    val: Labels,
    seed: int,
    *,
    rescale: bool = True,
    learning_rate: Positive = 0.01,
    weight_decay: NonNegative = 5e-3,
    epochs: PositiveCount = 1000,
    patience: PositiveCount = 100,
) -> Options:
    """The edge weights are fitted on training nodes and stopped on validation nodes, as published.

    With ``rescale``, temperature scaling follows.
    """
    from nodehone.calibration.networks.dcgc import DCGC
    from nodehone.calibration.networks.fitting import Schedule, fit_calibrator

    schedule = Schedule(learning_rate, weight_decay, epochs, patience)
    fitted = fit_calibrator(partial(DCGC, backbone), train, val, schedule, seed)
    if not rescale:
        return {"temperature": 1.0, **fitted}
    logits = _reweighted_logits(backbone, fitted["weights"])[val.index]
    return {"temperature": best_temperature(logits, val.values, val.weight), **fitted}


@calibrator("dcgc", fit=fit, traits=(Trait.SLOW,))
def dcgc(backbone: "LiveBackbone", *, weights: Vector, temperature: Positive) -> Floats:
    """Weigh the edges and run the frozen backbone again (Yang et al., 2024).

    A learned weight v_ij is divided by ‖q_i − q_j‖ + 0.5, where q is the sharpened prediction
    under v. It needs the live backbone, cannot follow a refiner, and can change predictions.
    """
    return temperature_scaling(_reweighted_logits(backbone, weights), temperature=temperature)
