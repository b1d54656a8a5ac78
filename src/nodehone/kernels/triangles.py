"""Counting triangles, at a cost that does not grow with the square of a hub's degree."""

import numpy as np

from nodehone.core.types import Ints
from nodehone.kernels.compilation import kernel

_SEARCH_COST = 16  # a binary search, in steps of a scan


@kernel()
def joined_pairs(indptr: Ints, indices: Ints, nodes: Ints) -> Ints:
    """For each of ``nodes``, the ordered pairs of its neighbours that are joined."""
    counts = np.zeros(len(nodes), np.int64)
    is_near = np.zeros(len(indptr) - 1, np.bool_)
    for n, node in enumerate(nodes):
        near = indices[indptr[node] : indptr[node + 1]]
        is_near[near] = True
        for neighbor in near:
            further = indices[indptr[neighbor] : indptr[neighbor + 1]]
            if len(further) <= _SEARCH_COST * len(near):
                for other in further:
                    counts[n] += is_near[other]
            else:
                for other in near:
                    place = np.searchsorted(further, other)
                    counts[n] += place < len(further) and further[place] == other
        is_near[near] = False
    return counts
