"""Scoring trials of a linear recurrence without running it for each.

With weights a and b, U_K = a·Σ_{k<K} bᵏ SᵏA + bᴷ SᴷA. So the validation rows of SᵏA are
computed once, and a trial is a small weighted sum of them.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from nodehone.core.graph import Graph
from nodehone.core.method import TrialScores
from nodehone.core.roles import Labels
from nodehone.core.types import Floats
from nodehone.kernels.accuracy import RowScore, hit_rate
from nodehone.kernels.device import propagation_on
from nodehone.kernels.recurrence import Recurrence, Setting

NumberedSettings = Iterator[tuple[int, Setting]]

MEMORY_BYTES = 2**31
_USUAL_DEPTH = 100
_NEGLIGIBLE = 1e-9  # below float32's precision, and above its slow denormal numbers


def _coefficients(setting: Setting) -> Floats:
    coefficients = setting.neighbor_weight ** np.arange(setting.steps + 1.0)
    kept = np.count_nonzero(coefficients > _NEGLIGIBLE)
    coefficients[:-1] *= setting.anchor_weight
    return coefficients[:kept].astype(np.float32)


def _powers(graph: Graph, anchor: Floats, val: Labels) -> Iterator[Floats]:
    yield anchor[val.index].astype(np.float32)
    propagation = propagation_on(graph, anchor, Recurrence())
    propagation.restart(Setting(anchor_weight=0, neighbor_weight=1, steps=0), anchor)
    while True:
        propagation.step()
        yield propagation.read(val.index)


def powers_fit(anchor: Floats, val: Labels) -> bool:
    """Whether a search's powers can be kept in memory."""
    return 4 * len(val) * int(anchor.shape[1]) * (_USUAL_DEPTH + 1) <= MEMORY_BYTES


class StoredPowers:
    """The validation rows of SᵏA, computed as far as trials have needed them."""

    def __init__(self, graph: Graph, anchor: Floats, val: Labels) -> None:
        self._val = val
        self._source = _powers(graph, anchor, val)
        self._stored = np.empty((_USUAL_DEPTH + 1, len(val) * anchor.shape[1]), np.float32)
        self._count = 0

    def rows(self, setting: Setting) -> Floats:
        """U at the validation nodes."""
        coefficients = _coefficients(setting)
        needed = len(coefficients)
        if needed > len(self._stored):
            self._stored = np.pad(self._stored, [(0, needed - len(self._stored)), (0, 0)])
        while self._count < needed:
            self._stored[self._count] = next(self._source).ravel()
            self._count += 1
        return (coefficients @ self._stored[:needed]).reshape(len(self._val), -1)


def score_linear(
    graph: Graph,
    anchor: Floats,
    val: Labels,
    settings: NumberedSettings,
    *,
    score: RowScore | None = None,
) -> TrialScores:
    """Each trial's ``score``. Where the powers are too large to keep, trials share a pass."""
    score = score or partial(hit_rate, val=val)
    if powers_fit(anchor, val):
        powers = StoredPowers(graph, anchor, val)
        yield from ((number, score(powers.rows(setting))) for number, setting in settings)
        return
    shape = (len(val), anchor.shape[1])
    batch_size = max(1, MEMORY_BYTES // (4 * shape[0] * shape[1]))
    while batch := list(islice(settings, batch_size)):
        series = [_coefficients(setting) for _, setting in batch]
        sums = np.zeros((len(batch), *shape), np.float32)
        for k, power in enumerate(islice(_powers(graph, anchor, val), max(map(len, series)))):
            for total, coefficients in zip(sums, series, strict=True):
                if k < len(coefficients):
                    total += coefficients[k] * power
        scores = [score(total) for total in sums]
        del sums, total
        yield from zip((number for number, _ in batch), scores, strict=True)
