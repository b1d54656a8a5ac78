"""Single entries of a polynomial in P, from short walks out of the row's node.

The last two steps of each walk are summed exactly, which leaves little variance (as in Lofgren,
Banerjee and Goel, 2016). An entry then costs the same on a graph of any size.
"""

from typing import Any

import numpy as np

from nodehone.core.graph import Sparse
from nodehone.core.parallel import in_parallel
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Floats, Ints
from nodehone.kernels.compilation import kernel

_WALKS = 1024  # times the chance of a walk of over two steps
_HUB = 256  # a walk that ends at more neighbours than this samples one of them
_LARGE, _THINNING = 0.1, 4  # an entry whose exact terms are so large needs fewer walks
_PARTS = 16


def estimated_entries(
    transitions: Sparse, degree: Floats, lengths: Floats, rows: Ints, columns: Ints
) -> Floats:
    """Σ ``lengths[t]``·Pᵗ at each pair of ``rows`` and ``columns``. Terms up to P² are exact."""
    chances = np.pad(lengths, (0, 4))
    longer = chances[3:].cumsum()
    walks = max(round(_WALKS * longer[-1]), 1)
    steps = 1 + longer.searchsorted((np.arange(walks) + 0.5) / walks * longer[-1])
    factors = np.array([*chances[:3], longer[-1]])
    rng = derive_rng("walks")
    marks, shifts = rng.random((walks, steps.max() + 1)), rng.random(len(rows))
    graph = (transitions.indptr, transitions.indices, transitions.data, transitions.data.cumsum())
    found = np.empty(len(rows))

    def fill(part: Ints) -> None:
        pairs = (rows[part], columns[part], shifts[part])
        found[part] = _entries(*graph, degree, factors, steps, marks, *pairs)

    in_parallel(fill, np.array_split(np.argsort(columns), _PARTS))
    return found


@kernel()
def _entries(
    indptr: Any,
    indices: Any,
    chances: Any,
    reached: Any,
    degree: Any,
    factors: Any,
    steps: Any,
    marks: Any,
    rows: Any,
    columns: Any,
    shifts: Any,
) -> Floats:
    """Equal ``columns`` lie together, and ``steps`` rise. Each pair turns the same ``marks``
    by its own shift.
    """
    found, last_step = np.empty(len(rows)), np.zeros(len(degree))  # P's column
    ends = np.empty(len(steps), np.int64)

    def stepped(node: int, mark: float) -> int:
        place, left = indptr[node], indptr[node + 1] - indptr[node]
        wanted = reached[place + left - 1] - (mark - np.floor(mark))
        while left > 1:  # a bisection without a branch to mispredict
            half = left >> 1
            place += half * (reached[np.uint64(place + half - 1)] < wanted)
            left -= half
        return indices[np.uint64(place)]

    def two_steps(node: int) -> float:
        total = 0.0
        for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
            total += chances[edge] * last_step[np.uint64(indices[edge])]
        return total

    for pair in range(len(rows)):
        row, column, shift = rows[pair], columns[pair], shifts[pair]
        edges = range(indptr[column], indptr[column + 1])
        if pair == 0 or columns[pair - 1] != column:
            for edge in edges:
                last_step[indices[edge]] = chances[edge] * degree[column] / degree[indices[edge]]
        exact = factors[0] * (row == column) + factors[1] * last_step[row]
        exact += factors[2] * two_steps(row)
        stride = _THINNING if exact > _LARGE else 1
        walks = range(min(stride // 2, len(steps) - 1), len(steps), stride)
        ends[:] = row
        for step in range(steps[-1]):  # side by side, so that their reads of memory overlap
            for walk in range(walks.start + stride * (len(walks) - 1), -1, -stride):
                if steps[walk] <= step:
                    break
                ends[walk] = stepped(ends[walk], marks[walk, step] + shift)
        walked = 0.0
        for walk in walks:
            if indptr[ends[walk] + 1] - indptr[ends[walk]] > _HUB:
                walked += last_step[stepped(ends[walk], marks[walk, -1] + shift)]
            else:
                walked += two_steps(ends[walk])
        found[pair] = exact + factors[3] * walked / len(walks)
        if pair + 1 == len(rows) or columns[pair + 1] != column:
            for edge in edges:
                last_step[indices[edge]] = 0
    return found
