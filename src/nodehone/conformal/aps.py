"""Adaptive prediction sets (Romano, Sesia and Candès, 2020)."""

import numpy as np

from nodehone.conformal.scores import Memo, remembered, score
from nodehone.core.parallel import blocks, in_parallel
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Floats, Ints


@score("aps", priority=2)
def aps(probs: Floats, seed: int, memo: Memo | None = None, *, randomized: bool = True) -> Floats:
    """The probability of all likelier classes, plus ξ·p(y).

    ξ is one uniform draw a node, shared by its classes, or 1 if not ``randomized``. Of equally
    likely classes, the first counts as the likelier.
    """
    return remembered_aps(memo, probs, seed, randomized)[0]


def remembered_aps(
    memo: Memo | None, probs: Floats, seed: int, randomized: bool
) -> tuple[Floats, Ints]:
    """:func:`aps_and_ranks`, computed once for all trials of a search."""
    return remembered(
        memo,
        ("aps", seed, randomized),
        lambda: aps_and_ranks(probs, node_draws(len(probs), seed, randomized)),
    )


def node_draws(count: int, seed: int, randomized: bool) -> Floats:
    """ξ. A node keeps its draw when further nodes are appended."""
    return derive_rng("aps", seed).random(count) if randomized else np.ones(count)


def aps_and_ranks(probs: Floats, draws: Floats) -> tuple[Floats, Ints]:
    """The APS scores, and each class's rank at its node; the likeliest has rank 1."""
    scores, ranks = np.empty(probs.shape), np.empty(probs.shape, dtype=np.int32)

    def fill(block: slice) -> None:
        rows = probs[block].astype(np.float64, copy=False)
        order = np.argsort(-rows, axis=1, kind="stable")
        places = order + np.arange(0, rows.size, rows.shape[1])[:, None]
        descending = rows.take(places)
        ordered = descending * draws[block, None]
        ordered[:, 1:] += np.cumsum(descending[:, :-1], axis=1)
        scores[block].ravel()[places] = ordered
        ranks[block].ravel()[places] = np.arange(1, rows.shape[1] + 1)

    in_parallel(fill, blocks(*probs.shape))
    return scores, ranks
