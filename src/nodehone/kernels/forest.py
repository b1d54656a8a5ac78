"""Sending rows down decision trees."""

import numpy as np

from nodehone.core.types import Floats, Ints
from nodehone.kernels.compilation import kernel

_BLOCK = 64


@kernel()
def add_leaves(rows: Floats, roots: Ints, links: Ints, values: Floats, sums: Floats) -> None:
    """Add to ``sums`` the leaf that each row reaches in each tree; see ``models.trees``."""
    # A leaf leads to itself, so a block of rows goes down a tree in step, without branching.
    columns = np.maximum(links[:, 0], 0).astype(np.uint32)
    children, height = np.empty(2 * len(links), np.uint32), np.zeros(len(links), np.int64)
    for node in range(len(links) - 1, -1, -1):
        children[2 * node : 2 * node + 2] = node
        if links[node, 0] >= 0:
            children[2 * node : 2 * node + 2] = links[node, 1:]
            height[node] = 1 + max(height[links[node, 1]], height[links[node, 2]])
    places = np.empty(_BLOCK, np.uint32)
    for start in range(0, len(rows), _BLOCK):
        block, totals = rows[start : start + _BLOCK], sums[start : start + _BLOCK]
        for root, output in roots:
            places[:] = root
            for _ in range(height[root]):
                for row in range(len(block)):
                    at = places[row]
                    places[row] = children[
                        np.uint32(2 * at + (block[row, columns[at]] > values[at]))
                    ]
            for row in range(len(block)):
                totals[row, output] += values[places[row]]
