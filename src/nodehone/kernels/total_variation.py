"""The two passes over the edges that Graph-TV's dual solver repeats."""

import numpy as np

from nodehone.core.types import Floats, Ints
from nodehone.kernels.compilation import kernel


@kernel()
def ascend(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    u: Floats,
    current: Floats,
    previous: Floats,
    momentum: float,
    steps: Floats,
    radius: float,
    result: Floats,
    divergence: Floats,
) -> None:
    """One projected ascent step from ``current + momentum·(current − previous)``.

    The dual arrays are [2E, C]. ``divergence`` receives R of the ``result``.
    """
    classes = u.shape[1]
    shrink = np.empty(classes)
    divergence[:] = 0
    for node in range(len(u)):
        shrink[:] = 0
        for edge in range(indptr[node], indptr[node + 1]):
            other, pull = indices[edge], steps[node] * weights[edge]
            for c in range(classes):
                ahead = current[edge, c] + momentum * (current[edge, c] - previous[edge, c])
                value = ahead + pull * (u[node, c] - u[other, c])
                result[edge, c] = value
                shrink[c] += value * value
        for c in range(classes):
            shrink[c] = radius / max(np.sqrt(shrink[c]), radius)
        for edge in range(indptr[node], indptr[node + 1]):
            other = indices[edge]
            for c in range(classes):
                result[edge, c] *= shrink[c]
                flow = weights[edge] * result[edge, c]
                divergence[node, c] += flow
                divergence[other, c] -= flow


@kernel()
def total_variation(indptr: Ints, indices: Ints, weights: Floats, u: Floats) -> float:
    """Σ_i Σ_c √(Σ_j w_ij² (U_ic − U_jc)²)."""
    total = 0.0
    for node in range(len(u)):
        for c in range(u.shape[1]):
            squares = 0.0
            for edge in range(indptr[node], indptr[node + 1]):
                squares += (weights[edge] * (u[node, c] - u[indices[edge], c])) ** 2
            total += np.sqrt(squares)
    return total
