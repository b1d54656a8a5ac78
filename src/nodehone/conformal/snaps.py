"""Similarity-navigated adaptive prediction sets (Song et al., 2024)."""

from typing import Any

import numpy as np

from nodehone.conformal.all_pairs import check_size
from nodehone.conformal.aps import aps
from nodehone.conformal.daps import pull
from nodehone.conformal.scores import Memo, remembered, score
from nodehone.core.dataset import dense
from nodehone.core.deadline import check_deadline
from nodehone.core.graph import Graph, Sparse
from nodehone.core.parallel import in_parallel
from nodehone.core.space import Float
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Fraction, PositiveCount

_BLOCK_ENTRIES = 2**22


@score(
    "snaps",
    space={"neighbor_weight": Float(0, 0.95), "similar_share": Float(0, 1)},
    neutral={"neighbor_weight": 0.0, "similar_share": 0.0},
    traits=(Trait.ALL_PAIRS, Trait.WEIGHTED),
)
def snaps(
    probs: Floats,
    graph: Graph,
    features: Any,
    seed: int,
    memo: Memo | None = None,
    *,
    neighbor_weight: Fraction = 2 / 3,
    similar_share: Fraction = 0.5,
    similar_nodes: PositiveCount = 20,
    randomized: bool = True,
) -> Floats:
    """(1 − λ − μ)·S + λ·B·S + μ·D⁻¹A·S, where S is the APS matrix.

    B averages over the ``similar_nodes`` nodes nearest by the cosine of their features, weighted
    by it. λ + μ is ``neighbor_weight``, of which λ is the ``similar_share``, so every setting is
    a mixture. A node that lacks either kind of neighbour stands in for them itself.
    """
    check_size(len(probs), "snaps", 'use "daps"')
    scores = aps(probs, seed, memo, randomized=randomized)
    similar, adjacent = remembered(
        memo,
        ("snaps", seed, randomized, similar_nodes),
        lambda: [
            pull(m, scores) for m in (nearest_by_cosine(features, similar_nodes), graph.adjacency())
        ],
    )
    return scores + neighbor_weight * (similar_share * similar + (1 - similar_share) * adjacent)


def nearest_by_cosine(features: Any, count: int) -> Sparse:
    """Row v holds the cosines of v's ``count`` nearest other nodes; negative ones become 0."""
    from sklearn.preprocessing import normalize

    unit = normalize(features)
    nodes = unit.shape[0]
    count = min(count, nodes - 1)
    columns, cosines = np.empty((nodes, count), dtype=np.int64), np.empty((nodes, count))
    height = max(1, _BLOCK_ENTRIES // max(nodes, unit.shape[1]))

    def fill(start: int) -> None:
        check_deadline()
        rows = slice(start, start + height)
        block = np.ascontiguousarray((unit @ dense(unit[rows]).T).T)
        np.fill_diagonal(block[:, rows], -np.inf)
        columns[rows] = np.argpartition(-block, count - 1, axis=1)[:, :count]
        cosines[rows] = np.take_along_axis(block, columns[rows], axis=1)

    in_parallel(fill, range(0, nodes, height))
    starts = count * np.arange(nodes + 1)
    return Sparse((np.maximum(cosines, 0).ravel(), columns.ravel(), starts), shape=(nodes, nodes))
