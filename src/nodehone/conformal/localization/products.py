"""Columns of a polynomial in a sparse matrix, one column in each vector lane."""

from typing import Any

import numpy as np

from nodehone.conformal.localization.anchored import ANCHORS_AT_ONCE as _ROW
from nodehone.core.types import Floats, Ints
from nodehone.kernels.compilation import kernel
from nodehone.kernels.vectors import VECTOR_BYTES, aligned_zeros, filled, load, prefetch, store

_EDGES_AHEAD = 16
_NEGLIGIBLE = 1e-20  # adding and subtracting it clears values that would become slow denormals


def chebyshev_columns(
    indptr: Ints, indices: Ints, data: Floats, series: Floats, columns: Ints
) -> Floats:
    """``columns`` of Σ ``series[k]``·T_k(P) by Clenshaw's recurrence, padded with zero columns."""
    nodes = len(indptr) - 1
    state, spare = (aligned_zeros(nodes * _ROW, data.dtype) for _ in range(2))
    units = columns * _ROW + np.arange(len(columns))
    state[units] = series[-1]
    for degree in reversed(range(len(series) - 1)):
        _step(indptr, indices, data, 2.0 if degree else 1.0, state, spare)
        state, spare = spare, state
        state[units] += series[degree]
    return state.reshape(nodes, _ROW)


@kernel()
def _step(indptr: Any, indices: Any, data: Any, factor: float, state: Any, spare: Any) -> None:
    """spare ← factor·P·state − spare, two vectors of a row at a time."""
    last_edge = len(indices) - 1
    lanes = VECTOR_BYTES // state.itemsize
    for node in range(len(indptr) - 1):
        for start in range(0, _ROW, 2 * lanes):
            here = node * _ROW + start
            left = right = filled(load(spare, here), 0)
            for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
                soon = indices[np.uint64(min(int(edge) + _EDGES_AHEAD, last_edge))] * _ROW + start
                prefetch(state, soon)
                prefetch(state, soon + lanes)
                there = indices[edge] * _ROW + start
                left = left + load(state, there) * data[edge]
                right = right + load(state, there + lanes) * data[edge]
            for offset, total in ((here, left), (here + lanes, right)):
                result = total * factor - load(spare, offset)
                store(spare, offset, result + _NEGLIGIBLE - _NEGLIGIBLE)
