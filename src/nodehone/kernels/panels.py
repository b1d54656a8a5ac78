"""Products of a sparse matrix and a dense one, cut into pieces that stay in the first cache.

The dense matrix is cut into *panels* of 64 columns, whose rows fit the vector registers. The sparse
one is cut into *tiles* of columns, so that a tile reads few rows of a panel.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from nodehone.core.graph import Sparse
from nodehone.core.types import Floats, Ints
from nodehone.kernels.compilation import kernel
from nodehone.kernels.vectors import (
    LANES,
    accumulate,
    aligned_zeros,
    filled,
    lane_zero,
    load,
    repeated,
    store,
    sum_of_lanes,
)

_VECTORS = 4
PANEL = _VECTORS * LANES
_ENTRIES_A_ROW = 32  # in a narrower tile, starting a row costs more than the cache saves
_NARROWEST_TILE = 96


class Tiles(NamedTuple):
    """Row i of tile t has the ``columns`` and ``values`` from ``starts[t, i]`` to the next one."""

    starts: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, matrix: Any) -> Self:
        by_column = sparse.csc_array(matrix)
        rows, columns = by_column.shape
        width = max(_NARROWEST_TILE, _ENTRIES_A_ROW * rows * columns // max(by_column.nnz, 1))
        firsts = range(0, columns, width)
        tiles = [Sparse(by_column[:, first : first + width]) for first in firsts]
        return cls(
            np.stack([tile.indptr for tile in tiles]).astype(np.uint64)
            + by_column.indptr[firsts, None].astype(np.uint64),
            np.concatenate(
                [tile.indices + first for tile, first in zip(tiles, firsts, strict=True)]
            ).astype(np.uint32),
            np.concatenate([tile.data for tile in tiles]).astype(np.float32),
        )

    @classmethod
    def with_room_for(cls, rows: int, panels: int) -> Self:
        """Empty tiles, one for each panel of a dense matrix. Unused room takes no memory."""
        room = rows * PANEL
        starts = np.repeat(np.arange(panels, dtype=np.uint64)[:, None] * room, rows + 1, axis=1)
        return cls(starts, np.empty(panels * room, np.uint32), np.empty(panels * room, np.float32))


def panels_of(matrix: Floats) -> Floats:
    """[panels, rows, 64], with the last panel padded."""
    panels = aligned_zeros((-(-matrix.shape[1] // PANEL), len(matrix), PANEL), np.float32)
    for first, panel in zip(range(0, matrix.shape[1], PANEL), panels, strict=True):
        part = matrix[:, first : first + PANEL]
        panel[:, : part.shape[1]] = part
    return panels


def joined(panels: Floats, columns: int) -> Floats:
    """Undo :func:`panels_of`."""
    return np.hstack([panel[:, : columns - n * PANEL] for n, panel in enumerate(panels)])


@kernel()
def multiply(
    starts: Ints, columns: Ints, values: Floats, panel: Floats, product: Floats, first: int
) -> None:
    """Write tiles · ``panel`` to the columns of ``product`` from ``first`` on."""
    zero = filled(load(panel, 0), 0)
    for tile in range(len(starts)):
        for row in range(len(product)):
            total, place = repeated(zero, _VECTORS), row * product.shape[1] + first
            if tile:
                total = accumulate(total, product, place, 1.0)
            for at in range(starts[tile, row], starts[tile, row + 1]):
                total = accumulate(total, panel, columns[at] * PANEL, values[at])
            store(product, place, total)


@kernel()
def multiply_backward(
    starts: Ints,
    columns: Ints,
    values: Floats,
    panels: Floats,
    of_product: Floats,
    of_values: Floats,
    of_panels: Floats,
) -> None:
    """From the product's gradient, write that of one tile's values and add to that of ``panels``.

    ``starts`` are the tile's. Other tiles touch other values and other rows of ``of_panels``.
    """
    of_values[starts[0] : starts[-1]] = 0
    for n in range(len(panels)):
        panel, given, of_panel = panels[n], of_product[n], of_panels[n]
        for row in range(len(given)):
            here = row * PANEL
            a, b = load(given, here), load(given, here + LANES)
            c, d = load(given, here + 2 * LANES), load(given, here + 3 * LANES)
            for at in range(starts[row], starts[row + 1]):
                there, value = columns[at] * PANEL, values[at]
                dot = a * load(panel, there) + b * load(panel, there + LANES)
                dot = dot + c * load(panel, there + 2 * LANES)
                dot = dot + d * load(panel, there + 3 * LANES)
                of_values[at] += lane_zero(sum_of_lanes(dot))
                for k, part in enumerate((a, b, c, d)):
                    place = there + k * LANES
                    store(of_panel, place, load(of_panel, place) + part * value)
