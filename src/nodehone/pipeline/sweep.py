"""The sampler ``sweep``: a few runs spread over the space, each scored at many depths."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from nodehone.core.runs import Runs
from nodehone.core.space import Depth, Float, Space
from nodehone.core.types import Options

_MEMORY = 2  # a run is judged by how it moved over this many rungs of the ladder
_OPTIMISM = 2.0  # and may yet gain this many times as much


def can_sweep(space: Space) -> bool:
    """Whether the space says enough for a few runs to cover it."""
    return any(
        isinstance(axis, Depth) or (isinstance(axis, Float) and bool(axis.landmarks))
        for axis in space.values()
    )


def _spread(count: int, dimensions: int) -> list[list[float]]:
    """Points of the unit cube that are evenly spaced along every axis, and far from each other.

    The first axis ranks the points' numbers, and each further one their multiples of an irrational
    number, the powers of the generalised golden ratio.
    """
    ratio = np.roots([1, *[0] * max(dimensions - 2, 0), -1, -1]).real.max()
    keys = (0.5 + np.arange(count)[:, None] / ratio ** np.arange(dimensions)) % 1
    ranks = keys.argsort(axis=0, kind="stable").argsort(axis=0)
    return ((ranks + 0.5) / count).tolist()


class Sweep:
    """⌊√trials⌋ runs, each at as many depths as ``trials`` allows, after the trial ``first``.

    A space of one axis spends all trials along it. Trials are numbered by depth, so ties go to the
    shallowest. Nothing is drawn at random.
    """

    def __init__(self, space: Space, trials: int, first: Mapping[str, Any] | None) -> None:
        depth = next((name for name, axis in space.items() if isinstance(axis, Depth)), None)
        others = [name for name in space if name != depth]
        self.params: list[Options] = [] if first is None else [{n: first[n] for n in space}]
        runs = [[0]] if self.params else []
        left = trials - len(self.params)
        count = math.isqrt(trials) if len(space) > 1 else 1 if depth else trials
        spread = _spread(min(count, left), len(others))
        points = dict.fromkeys(
            tuple(space[name].at(share) for name, share in zip(others, shares, strict=True))
            for shares in spread
        )
        ladder: list[Options] = [{}]
        if depth and points and isinstance(axis := space[depth], Depth):
            ladder = [{depth: rung} for rung in axis.ladder(left // len(spread))]
        start = len(self.params)
        for rung in ladder:
            for point in points:
                values = dict(zip(others, point, strict=True)) | rung
                self.params.append({name: values[name] for name in space})
        runs += [[*range(start + n, len(self.params), len(points))] for n in range(len(points))]
        self._runs = runs
        self._earlier = {number: run[:at] for run in runs for at, number in enumerate(run)}
        self._merits: dict[int, float] = {}
        self._dropped: set[int] = set()
        self._best = -math.inf

    def proposals(self, fixed: Mapping[str, Any], in_time: Callable[[], bool]) -> Runs[Options]:
        runs = [[(n, {**fixed, **self.params[n]}) for n in run] for run in self._runs]
        return Runs(runs, lambda number: not number or (self._wanted(number) and in_time()))

    def tell(self, number: int, merit: float) -> None:
        self._merits[number] = merit
        self._best = max(self._best, merit)

    def _wanted(self, number: int) -> bool:
        """Whether the run, at its recent pace, could still beat the best score so far."""
        earlier = self._earlier[number]
        if earlier and earlier[-1] in self._dropped:
            wanted = False
        elif len(earlier) <= _MEMORY or earlier[-1] not in self._merits:
            wanted = True
        else:
            before, *recent = (self._merits.get(n, -math.inf) for n in earlier[-_MEMORY - 1 :])
            wanted = max(recent) + _OPTIMISM * (max(recent) - before) > self._best
        if not wanted:
            self._dropped.add(number)
        return wanted
