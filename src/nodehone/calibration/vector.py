"""Vector scaling."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from nodehone.calibration.temperature import best_temperature
from nodehone.core.deadline import check_deadline
from nodehone.core.method import calibrator
from nodehone.core.probability import softmax
from nodehone.core.roles import Labels
from nodehone.core.shapes import PerClass
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, NonNegative, Options


def fit(logits: Floats, val: Labels, *, penalty: NonNegative = 1e-3) -> Options:
    """Minimise NLL + ½·``penalty``·(‖w − 1‖² + ‖b‖²), which is convex, from temperature scaling.

    The penalty keeps a class that no validation node has from being ruled out.
    """
    rows = logits[val.index].astype(np.float64)
    truth = np.eye(rows.shape[1])[val.values]
    weights = 1 if val.weight is None else val.weight[:, None] / val.weight.mean()
    neutral = np.stack([np.ones(rows.shape[1]), np.zeros(rows.shape[1])])

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        check_deadline()
        scale, shift = point = flat.reshape(neutral.shape)
        log_probs = log_softmax(rows * scale + shift, axis=1)
        errors = weights * (np.exp(log_probs) - truth) / len(rows)
        pull = point - neutral
        loss = -(weights * log_probs * truth).sum() / len(rows)
        loss += penalty / 2 * np.square(pull).sum()
        gradient = np.stack([(errors * rows).sum(axis=0), errors.sum(axis=0)]) + penalty * pull
        return loss, gradient.ravel()

    start = neutral.ravel() / best_temperature(rows, val.values, val.weight)
    limits = {"maxiter": 5000, "ftol": 1e-13, "gtol": 1e-8}
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=limits)
    scale, shift = found.x.reshape(neutral.shape)
    return {"scale": scale, "shift": shift}


@calibrator("vector", fit=fit, traits=(Trait.GRAPH_FREE_CONTROL,))
def vector(logits: Floats, *, scale: PerClass, shift: PerClass) -> Floats:
    """softmax(w ⊙ z + b) (Guo et al., 2017). It can change predictions."""
    return softmax(logits * scale + shift)
