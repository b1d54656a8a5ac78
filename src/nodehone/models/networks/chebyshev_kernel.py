"""A Chebyshev series in a sparse matrix, with one pass over memory for each term."""

import numpy as np

from nodehone.core.graph import Sparse
from nodehone.core.types import Floats, Ints
from nodehone.kernels.compilation import kernel


def chebyshev_series(
    matrix: Sparse, h: Floats, weights: Floats, against: Floats | None = None
) -> tuple[Floats, Floats]:
    """Σ_k weights[k] ⊙ T_k(matrix) h, for ``h`` [N, d] and a row of ``weights`` [K + 1, d] a term.

    Also returns each term's column-wise dot products [K + 1, d] with ``against``, or zeros.
    """
    total, dots = np.empty_like(h), np.zeros_like(weights)
    terms = np.empty((2, *h.shape), h.dtype)
    other = h[:0] if against is None else against
    _series(matrix.indptr, matrix.indices, matrix.data, h, weights, other, terms, total, dots)
    return total, dots


@kernel(fastmath={"contract"})
def _series(
    indptr: Ints,
    indices: Ints,
    values: Floats,
    h: Floats,
    weights: Floats,
    against: Floats,
    terms: Floats,
    total: Floats,
    dots: Floats,
) -> None:
    nodes, width = h.shape
    row = np.empty(width, h.dtype)
    for k in range(len(weights)):
        last = h if k == 1 else terms[(k - 1) % 2]
        before = h if k == 2 else terms[k % 2]
        term, weight, dot = terms[k % 2], weights[k], dots[k]
        for i in range(nodes):
            if k == 0:
                for c in range(width):
                    row[c] = h[i, c]
                    total[i, c] = 0
            else:
                row[:] = 0
                for entry in range(indptr[i], indptr[i + 1]):
                    j, value = np.uint64(indices[entry]), values[entry]
                    for c in range(width):
                        row[c] += value * last[j, c]
                if k > 1:
                    for c in range(width):
                        row[c] += row[c] - before[i, c]
                for c in range(width):
                    term[i, c] = row[c]
            for c in range(width):
                total[i, c] += weight[c] * row[c]
            if len(against):
                for c in range(width):
                    dot[c] += row[c] * against[i, c]
