"""Vector scaling."""

import numpy as np
from scipy.optimize import minimize

from nodehone.calibration.temperature import best_temperature
from nodehone.core.deadline import check_deadline
from nodehone.core.method import calibrator
from nodehone.core.parallel import blocks, by_rows, in_parallel
from nodehone.core.probability import softmax
from nodehone.core.roles import Labels
from nodehone.core.shapes import PerClass
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, NonNegative, Options

_FLATTEST = 1e-6


def fit(logits: Floats, val: Labels, *, penalty: NonNegative = 1e-3) -> Options:
    """Minimise NLL + ½·``penalty``·(‖w − 1‖² + ‖b‖²), which is convex, from temperature scaling.

    The penalty keeps a class that no validation node has from being ruled out.
    """
    rows, labels, classes = logits[val.index].astype(np.float64), val.values, logits.shape[1]
    weights = np.ones(len(rows)) if val.weight is None else val.weight
    weights = weights / weights.sum()
    true = rows[np.arange(len(rows)), labels]
    observed = np.stack([np.bincount(labels, weights * each, classes) for each in (true, 1.0)])
    neutral = np.stack([np.ones(classes), np.zeros(classes)])
    start = neutral / best_temperature(rows, labels, val.weight)
    axes = _whitening(rows, weights, softmax(rows * start[0]), penalty)

    def point_at(flat: Floats) -> Floats:
        return start + np.einsum("cij,jc->ic", axes, flat.reshape(neutral.shape))

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        check_deadline()
        point, cuts = point_at(flat), blocks(len(rows), classes)
        parts = in_parallel(lambda cut: _log_partition(rows[cut], weights[cut], point), cuts)
        total, expected = map(sum, zip(*parts, strict=True))
        pull = point - neutral
        loss = total - (observed * point).sum() + penalty / 2 * np.square(pull).sum()
        return loss, np.einsum("cij,ic->jc", axes, expected - observed + penalty * pull).ravel()

    limits = {"maxiter": 5000, "ftol": 1e-13, "gtol": 1e-8}
    origin = np.zeros(neutral.size)
    found = minimize(loss_and_gradient, origin, jac=True, method="L-BFGS-B", options=limits)
    scale, shift = point_at(found.x)
    return {"scale": scale, "shift": shift}


def _log_partition(rows: Floats, weights: Floats, point: Floats) -> tuple[float, Floats]:
    """The weighted sum of ln Σ exp(w ⊙ z + b) over ``rows``, and its gradient in w and b."""
    shares = rows * point[0] + point[1]
    top = shares.max(axis=1)
    shares -= top[:, None]
    totals = np.exp(shares, out=shares).sum(axis=1)
    factors = weights / totals
    gradient = np.stack([factors @ (shares * rows), factors @ shares])
    return float(weights @ (top + np.log(totals))), gradient


def _whitening(rows: Floats, weights: Floats, probs: Floats, penalty: float) -> Floats:
    """[C, 2, 2]: for each class, axes in its w and b along which the loss has a curvature of 1.

    A class's scale and shift nearly undo each other, which would cost L-BFGS many steps.
    """
    variances = probs * (1 - probs)
    zeroth, first, second = (weights @ (variances * rows**power) for power in range(3))
    curvatures, axes = np.linalg.eigh(np.array([[second, first], [first, zeroth]]).T)
    return axes / np.sqrt(np.maximum(curvatures + penalty, _FLATTEST))[:, None, :]


@calibrator("vector", fit=fit, traits=(Trait.GRAPH_FREE_CONTROL,))
def vector(logits: Floats, *, scale: PerClass, shift: PerClass) -> Floats:
    """softmax(w ⊙ z + b) (Guo et al., 2017). It can change predictions."""
    return by_rows(lambda rows: softmax(rows * scale + shift), logits)
