"""Ensemble temperature scaling."""

from functools import partial
from typing import Annotated

import numpy as np
from scipy.optimize import minimize

from nodehone.calibration.temperature import best_temperature, temperature_scaling
from nodehone.core.method import calibrator
from nodehone.core.parallel import by_rows
from nodehone.core.probability import FLOOR, softmax
from nodehone.core.roles import Labels
from nodehone.core.shapes import Shape
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Options, Positive

Mixture = Annotated[Floats, Shape((3,), least=0)]

_MOST_UNIFORM = 0.999  # at 1, every class would tie


def fit(logits: Floats, val: Labels) -> Options:
    """Hold temperature scaling's T, and minimise NLL over the weights' simplex."""
    rows = logits[val.index]
    temperature = best_temperature(rows, val.values, val.weight)
    # [n, 3]: what each member of the ensemble gives the true class.
    members = (ensemble_temperature(rows, temperature=temperature, mixture=w) for w in np.eye(3))
    likelihoods = np.stack([probs[np.arange(len(val)), val.values] for probs in members], axis=1)
    mean = partial(np.average, axis=0, weights=val.weight)

    def loss_and_gradient(mixture: Floats) -> tuple[float, Floats]:
        mixed = likelihoods @ mixture + FLOOR
        return -mean(np.log(mixed)), -mean(likelihoods / mixed[:, None])

    found = minimize(
        loss_and_gradient,
        np.full(3, 1 / 3),  # the gradient is bounded here, as it may not be at a corner
        jac=True,
        method="SLSQP",
        bounds=[(0, 1), (0, 1), (0, _MOST_UNIFORM)],
        constraints={"type": "eq", "fun": lambda mixture: mixture.sum() - 1},
        options={"ftol": 1e-12, "maxiter": 500},
    ).x.clip(min=0)
    candidates = (np.eye(3)[0], found / found.sum())
    mixture = min(candidates, key=lambda mixture: loss_and_gradient(mixture)[0])
    return {"temperature": temperature, "mixture": mixture}


@calibrator("ensemble_temperature", fit=fit, traits=(Trait.KEEPS_ARGMAX,))
def ensemble_temperature(logits: Floats, *, temperature: Positive, mixture: Mixture) -> Floats:
    """w₁ softmax(z / T) + w₂ softmax(z) + w₃ / C (Zhang, Kailkhura and Han, 2020)."""
    scaled, plain, uniform = mixture

    def mixed(rows: Floats) -> Floats:
        tempered = temperature_scaling(rows, temperature=temperature)
        return scaled * tempered + plain * softmax(rows) + uniform / rows.shape[1]

    return by_rows(mixed, logits)
