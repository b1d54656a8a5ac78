"""Sums over some nodes' neighbours, on a graph whose rows do not fit the cache."""

import numpy as np

from nodehone.core.types import Floats, Ints
from nodehone.kernels.compilation import kernel
from nodehone.kernels.vectors import LANES, prefetch

_PREFETCH_LINES = 32  # how far ahead of the sum the neighbours' rows are requested


@kernel()
def add_neighbours(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    rows: Floats,
    classes: Ints,
    nodes: Ints,
    sums: Floats,
) -> None:
    """Add A[``nodes``]·``rows`` to ``sums``, in the order in which SciPy adds.

    A node whose entry of ``classes`` is not negative counts as one-hot at that class. ``weights``
    and ``classes`` may be empty.
    """
    width, flat, last = rows.shape[1], rows.ravel(), len(indices) - 1
    ahead, one = max(2, _PREFETCH_LINES // (width // LANES + 1)), np.float32(1)
    for place, node in enumerate(nodes):
        total = sums[place]
        for edge in range(indptr[node], indptr[node + 1]):
            soon = np.int64(indices[min(edge + ahead, last)]) * width
            for line in range(0, width + LANES - 1, LANES):
                prefetch(flat, soon + min(line, width - 1))
            there, weight = indices[edge], weights[edge] if len(weights) else one
            if len(classes) and classes[there] >= 0:
                total[classes[there]] += weight
            else:
                row = rows[there]
                for column in range(width):
                    total[column] += weight * row[column]
