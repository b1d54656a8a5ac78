"""Scoring validation rows, wherever a trial left them."""

from collections.abc import Callable

import numpy as np

from nodehone.core.roles import Labels
from nodehone.core.types import Floats, Ints
from nodehone.kernels.compilation import kernel
from nodehone.kernels.vectors import (
    VECTOR_BYTES,
    filled,
    load,
    load_one,
    maximum,
    store,
    where_greater,
)

# Scores U at the validation nodes. Where a kernel is given None, it counts hits in place.
RowScore = Callable[[Floats], float]


@kernel()
def unscaled_rows(flat: Floats, starts: Ints, stride: int, classes: int, scale: Floats) -> Floats:
    """The rows that :func:`count_hits` reads, each divided by its ``scale``."""
    rows = np.empty((len(starts), classes), scale.dtype)
    for row in range(len(starts)):
        for c in range(classes):
            rows[row, c] = load_one(flat, starts[row] + c * stride) / scale[row]
    return rows


@kernel()
def count_hits(flat: Floats, starts: Ints, stride: int, classes: int, labels: Ints) -> int:
    """How many rows peak at their label. Row i is ``flat[starts[i]::stride][:classes]``.

    Packed numbers are not negative, so their bits are in the order of their values.
    """
    hits = 0
    for row in range(len(starts)):
        best, top = 0, flat[starts[row]]
        for c in range(1, classes):
            value = flat[starts[row] + c * stride]
            best, top = (c if value > top else best), max(value, top)
        hits += best == labels[row]
    return hits


@kernel()
def count_lane_hits(state: Floats, starts: Ints, classes: int, labels: Ints) -> Ints:
    """:func:`count_hits` in all lanes of a state at once."""
    zero = filled(load(state, 0), 0)
    hits, lanes = np.zeros(VECTOR_BYTES // 4, np.int64), VECTOR_BYTES // 4
    peaks = np.empty(lanes, np.float32)
    for row in range(len(starts)):
        best, top = zero, load(state, starts[row])
        for c in range(1, classes):
            value = load(state, starts[row] + c * lanes)
            best, top = where_greater(value, top, filled(zero, c), best), maximum(value, top)
        store(peaks, 0, best)
        for lane in range(lanes):
            hits[lane] += peaks[lane] == labels[row]
    return hits


def hit_rate(rows: Floats, val: Labels) -> float:
    """The accuracy of the validation nodes' ``rows``. Ties go to the first class."""
    classes = rows.shape[1]
    starts = np.arange(0, rows.size, classes)
    return count_hits(rows.ravel(), starts, 1, classes, val.values) / len(val)
