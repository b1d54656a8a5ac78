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
def moments(z: Floats, first_column: int) -> tuple[Floats, Floats]:
    """The mean and variance of each of the panel's columns."""
    pivot = z[0, first_column : first_column + PANEL].copy()  # or a large mean swamps the squares
    total, squares = np.zeros(PANEL), np.zeros(PANEL)
    part, part_squares = np.empty(PANEL, np.float32), np.empty(PANEL, np.float32)
    for first in range(0, len(z), _BLOCK):
        part[:] = part_squares[:] = 0
        for row in range(first, min(first + _BLOCK, len(z))):
            for c in range(0, PANEL, LANES):
                centred = load(z, row * z.shape[1] + first_column + c) - load(pivot, c)
                store(part, c, load(part, c) + centred)
                store(part_squares, c, load(part_squares, c) + centred * centred)
        total += part
        squares += part_squares
    shift = total / len(z)
    return pivot + shift, np.maximum(squares / len(z) - shift * shift, 0)


@kernel()
def activate(
    z: Floats,
    scale: Floats,
    shift: Floats,
    draws: Ints,
    least_draw: int,
    first_column: int,
    starts: Ints,
    columns: Ints,
    values: Floats,
) -> None:
    """Fill a tile with ``scale``·z + ``shift``, where that is positive and not dropped.

    ``draws`` has the shape of z, or no rows if nothing is dropped.
    """
    kept, at = np.empty(PANEL, np.float32), np.int64(starts[0])
    zero = filled(load(scale, 0), 0)
    last_dropped = filled(zero, least_draw - 1)
    for n in range(len(z)):
        bits = 0
        for c in range(0, PANEL, LANES):
            column = first_column + c
            y = load(z, n * z.shape[1] + column) * load(scale, column) + load(shift, column)
            if len(draws):
                drawn = load_short(draws, n * z.shape[1] + column)
                y = where_greater(drawn, last_dropped, y, zero)
            store(kept, c, y)
            bits |= positive_bits(y) << c
        while bits:
            place, c = np.uint64(at), trailing_zeros(bits)
            columns[place], values[place] = first_column + c, kept[np.uint64(c)]
            at, bits = at + 1, bits & (bits - 1)
        starts[n + 1] = at


@kernel()
def gradient_sums(
    z: Floats, mean: Floats, starts: Ints, columns: Ints, of_values: Floats
) -> Floats:
    """Σg and Σg·(z − mean) for each column, where g is the gradient of the tiles' values."""
    sums = np.zeros((z.shape[1], 2))
    for n in range(len(z)):
        for tile in range(len(starts)):
            for at in range(starts[tile, n], starts[tile, n + 1]):
                column, g = columns[at], of_values[at]
                sums[column, 0] += g
                sums[column, 1] += g * (z[n, column] - mean[column])
    return sums


@kernel()
def activate_backward(
    z: Floats, by_column: Floats, starts: Ints, columns: Ints, of_values: Floats
) -> None:
    """Overwrite z with its gradient, offset + slope·(z − mean) + scale·g.

    ``by_column`` has those four rows. The first two terms come through the batch's own moments.
    """
    offset, slope, mean, scale = by_column[0], by_column[1], by_column[2], by_column[3]
    for n in range(len(z)):
        for k in range(0, z.shape[1], LANES):
            place = n * z.shape[1] + k
            store(z, place, load(offset, k) + load(slope, k) * (load(z, place) - load(mean, k)))
        for tile in range(len(starts)):
            for at in range(starts[tile, n], starts[tile, n + 1]):
                z[n, columns[at]] += scale[columns[at]] * of_values[at]
