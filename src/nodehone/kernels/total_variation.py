"""The passes over the nodes and the edges that Graph-TV's dual solver repeats."""

import numpy as np

from nodehone.core.types import Floats, Ints
from nodehone.kernels.compilation import kernel


@kernel()
def primal_point(log_q: Floats, divergence: Floats) -> tuple[Floats, float]:
    """U = softmax(ln Q − R), and the dual value. NumPy is slow to reduce such short rows."""
    u, dual, classes = log_q - divergence, 0.0, range(np.uint64(log_q.shape[1]))
    for row in u:
        top, total = -np.inf, 0.0
        for c in classes:
            top = max(top, row[c])
        for c in classes:
            row[c] = np.exp(row[c] - top)
            total += row[c]
        for c in classes:
            row[c] /= total
        dual -= top + np.log(total)
    return u, dual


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
    classes = np.uint64(u.shape[1])  # unsigned indices need no check for a negative one
    shrink = np.empty(classes)
    divergence[:] = 0
    for node in range(np.uint64(len(u))):
        edges = range(np.uint64(indptr[node]), np.uint64(indptr[node + 1]))
        shrink[:] = 0
        for edge in edges:
            other, pull = np.uint64(indices[edge]), steps[node] * weights[edge]
            for c in range(classes):
                ahead = current[edge, c] + momentum * (current[edge, c] - previous[edge, c])
                value = ahead + pull * (u[node, c] - u[other, c])
                result[edge, c] = value
                shrink[c] += value * value
        for c in range(classes):
            shrink[c] = radius / max(np.sqrt(shrink[c]), radius)
        for edge in edges:
            other, weight = np.uint64(indices[edge]), weights[edge]
            for c in range(classes):
                result[edge, c] = value = result[edge, c] * shrink[c]
                divergence[node, c] += weight * value
                divergence[other, c] -= weight * value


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
