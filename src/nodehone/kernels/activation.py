"""Batch norm, ReLU and dropout on one panel of a hidden layer, with the result kept sparse."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from nodehone.core.types import Floats, Ints
from nodehone.kernels.compilation import kernel
from nodehone.kernels.panels import PANEL
from nodehone.kernels.vectors import (
    LANES,
    filled,
    load,
    load_short,
    positive_bits,
    store,
    where_greater,
)

_BLOCK = 64  # rows that are summed in float32, before the sum moves to float64


@kernel()
def moments(z: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and variance."""
    pivot = z[0].copy()  # so that a large mean does not swamp the squares
    total, squares = np.zeros(PANEL), np.zeros(PANEL)
    part, part_squares = np.empty(PANEL, np.float32), np.empty(PANEL, np.float32)
    for first in range(0, len(z), _BLOCK):
        part[:] = part_squares[:] = 0
        for row in range(first, min(first + _BLOCK, len(z))):
            for c in range(z.shape[1]):
                centred = z[row, c] - pivot[c]
                part[c] += centred
                part_squares[c] += centred * centred
        total += part
        squares += part_squares
    shift = total / len(z)
    return pivot + shift, np.maximum(squares / len(z) - shift * shift, 0)


@kernel()
def activate(
    z: Floats,
    rows: Ints,
    scale: Floats,
    shift: Floats,
    draws: Ints,
    least_draw: int,
    first_column: int,
    starts: Ints,
    columns: Ints,
    values: Floats,
) -> None:
    """Fill a tile with ``scale``·z + ``shift`` at ``rows``, where that is positive and not dropped.

    ``draws`` has all columns of the layer, or no rows if nothing is dropped.
    """
    kept, at = np.empty(PANEL, np.float32), np.int64(starts[0])
    zero = filled(load(scale, 0), 0)
    last_dropped = filled(zero, least_draw - 1)
    for n in range(len(rows)):
        bits = 0
        for c in range(0, PANEL, LANES):
            y = load(z, rows[n] * PANEL + c) * load(scale, c) + load(shift, c)
            if len(draws):
                drawn = load_short(draws, rows[n] * draws.shape[1] + first_column + c)
                y = where_greater(drawn, last_dropped, y, zero)
            store(kept, c, y)
            bits |= positive_bits(y) << c
        while bits:
            place, c = np.uint64(at), trailing_zeros(bits)
            columns[place], values[place] = first_column + c, kept[np.uint64(c)]
            at, bits = at + 1, bits & (bits - 1)
        starts[n + 1] = at


@kernel()
def activate_backward(
    z: Floats,
    rows: Ints,
    mean: Floats,
    precision: Floats,
    scale: Floats,
    starts: Ints,
    columns: Ints,
    of_values: Floats,
) -> tuple[Floats, Floats]:
    """Overwrite z with its gradient, through the batch's mean and ``precision`` too.

    Returns Σg and Σg·(z − mean) for each column, where g is the gradient of the tile's values.
    ``rows`` must rise.
    """
    total, weighted = np.zeros(PANEL), np.zeros(PANEL)
    for n in range(len(rows)):
        row = np.uint64(rows[n])
        for at in range(starts[n], starts[n + 1]):
            c, g = np.uint64(columns[at] & (PANEL - 1)), of_values[at]
            total[c] += g
            weighted[c] += g * (z[row, c] - mean[c])
    offset = (-scale * total / len(z)).astype(np.float32)
    slope = (-scale * precision * weighted / len(z)).astype(np.float32)
    n = 0
    for node in range(len(z)):
        for k in range(0, PANEL, LANES):
            centred = load(z, node * PANEL + k) - load(mean, k)
            store(z, node * PANEL + k, load(offset, k) + load(slope, k) * centred)
        if n < len(rows) and rows[n] == node:
            for at in range(starts[n], starts[n + 1]):
                c = np.uint64(columns[at] & (PANEL - 1))
                z[node, c] += scale[c] * of_values[at]
            n += 1
    return total, weighted
