"""Logistic regression on all columns of the features, dense or sparse."""

import numpy as np
from scipy import optimize

from nodehone.core.deadline import check_deadline
from nodehone.core.graph import Sparse
from nodehone.core.roles import Labels
from nodehone.core.types import Floats
from nodehone.refinement.stacking.weighting import as_sampled, weights_of

_PENALTY = 0.1  # for rows whose mean squared distance from their mean is 1
_STEPS = 25
_CONSTANT = 0.2  # the offsets' column; one as large as the rows' main axes converges with them


def logistic_regression(rows: Floats | Sparse, labels: Labels, classes: int) -> Floats:
    """[F + 1, C]: the weights and, last, the offsets. It stops early, which also regularises."""
    labels, _ = as_sampled(labels, classes)
    weight, places = weights_of(labels).astype(np.float32), np.arange(len(labels))
    centre = (weight @ rows / max(weight.sum(), 1)).astype(np.float32)  # so rows can stay sparse
    start = np.log(np.bincount(labels.values, weight, classes) + 1).astype(np.float32)

    def parts(flat: Floats) -> tuple[Floats, Floats]:
        matrix = flat.reshape(-1, classes).astype(np.float32)
        return matrix[:-1], start + _CONSTANT * matrix[-1] - centre @ matrix[:-1]

    def loss(flat: Floats) -> tuple[float, Floats]:
        check_deadline()
        weights, offsets = parts(flat)
        logits = np.ascontiguousarray((rows @ weights + offsets).T)
        logits -= logits.max(axis=0)
        errors = np.exp(logits)
        sums = errors.sum(axis=0)
        nll = (np.log(sums) - logits[labels.values, places]).astype(np.float64) @ weight
        errors /= sums
        errors[labels.values, places] -= 1
        errors *= weight
        total = errors.sum(axis=1)
        gradient = np.vstack([(errors @ rows).T - np.outer(centre, total), _CONSTANT * total])
        return nll + _PENALTY / 2 * flat @ flat, gradient.ravel() + _PENALTY * flat

    first, limits = np.zeros((len(centre) + 1) * classes), {"maxiter": _STEPS, "maxcor": 5}
    found = optimize.minimize(loss, first, jac=True, method="L-BFGS-B", options=limits)
    return np.vstack(parts(found.x))
