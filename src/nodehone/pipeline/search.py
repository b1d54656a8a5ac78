"""Searching a space with a fixed number of trials."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from nodehone.core.errors import InapplicableError
from nodehone.core.method import Fitted, Proposals, Trial, TrialScores
from nodehone.core.space import Space
from nodehone.pipeline.samplers import Sampler, TreeParzen
from nodehone.pipeline.sweep import Sweep, can_sweep


@dataclass(frozen=True)
class Budget:
    """What every rival gets alike. ``sweep`` may score fewer settings than ``trials``.

    After ``seconds`` no further trial starts. Studies set no such limit, so they repeat exactly.
    """

    trials: int = 250
    sampler: Sampler = "sweep"
    seed: int = 0
    seconds: float = math.inf


def search(
    space: Space,
    score_trials: Callable[[Proposals], TrialScores],
    budget: Budget,
    *,
    maximize: bool,
    first: Mapping[str, Any] | None = None,
    fixed: Mapping[str, Any] | None = None,
) -> Fitted:
    """Run the trials, starting with ``first``, and select the earliest of the best.

    ``score_trials`` may hold several proposals at once. The sampler learns each score as soon
    as it is yielded, so the search repeats exactly as long as that order does.
    """
    deadline, cut_short = time.monotonic() + budget.seconds, False

    def in_time() -> bool:
        nonlocal cut_short
        cut_short = time.monotonic() > deadline
        return not cut_short

    sampler: Sweep | TreeParzen
    if budget.sampler == "sweep" and can_sweep(space):
        sampler = Sweep(space, budget.trials, first)
    else:
        sampler = TreeParzen(space, budget.trials, first, budget.sampler, budget.seed)
    values: dict[int, float] = {}
    merits: dict[int, float] = {}
    for number, value in score_trials(sampler.proposals(fixed or {}, in_time)):
        values[number] = value
        merits[number] = (value if maximize else -value) if math.isfinite(value) else -math.inf
        sampler.tell(number, merits[number])
    if max(merits.values(), default=-math.inf) == -math.inf:
        raise InapplicableError("No trial gave a finite score on the validation nodes.")
    numbers = sorted(values)
    best = numbers.index(max(numbers, key=merits.__getitem__))
    trials = tuple(Trial({**(fixed or {}), **sampler.params[n]}, values[n]) for n in numbers)
    return Fitted(trials[best].params, trials, best, cut_short)
