"""Sending rows down decision trees."""

from nodehone.core.types import Floats, Ints
from nodehone.kernels.compilation import kernel


@kernel()
def add_leaves(rows: Floats, roots: Ints, links: Ints, values: Floats, sums: Floats) -> None:
    """Add to ``sums`` the leaf that each row reaches in each tree; see ``models.trees``."""
    for row in range(len(rows)):
        for tree in range(len(roots)):
            node = roots[tree, 0]
            while links[node, 0] >= 0:
                node = links[node, 1 + (rows[row, links[node, 0]] > values[node])]
            sums[row, roots[tree, 1]] += values[node]
