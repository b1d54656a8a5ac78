"""Searching a space with a fixed number of trials."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from nodehone.core.errors import InapplicableError
from nodehone.core.method import Fitted, Proposals, Trial, TrialScores
from nodehone.core.space import Space
from nodehone.core.types import Options
from nodehone.pipeline.samplers import Sampler, create_study


@dataclass(frozen=True)
class Budget:
    """What every rival gets alike.

    After ``seconds`` no further trial starts. Studies set no such limit, so they repeat exactly.
    """

    trials: int = 250
    sampler: Sampler = "rustuna"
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
    study = create_study(budget.sampler, budget.seed)
    if first is not None:
        encoded = (dimension.encode(name, first[name]) for name, dimension in space.items())
        study.enqueue_trial({key: value for part in encoded for key, value in part.items()})
    proposed: list[Options] = []
    deadline = time.monotonic() + budget.seconds

    def propose() -> Proposals:
        for number in range(budget.trials):
            if number and time.monotonic() > deadline:
                return
            trial = study.ask()
            chosen = {name: dimension.suggest(trial, name) for name, dimension in space.items()}
            proposed.append({**(fixed or {}), **chosen})
            yield number, proposed[-1]

    values = [math.nan] * budget.trials
    merits = [-math.inf] * budget.trials
    for number, value in score_trials(propose()):
        values[number] = value
        if math.isfinite(value):
            merits[number] = value if maximize else -value
        study.tell(number, merits[number])
    if max(merits) == -math.inf:
        raise InapplicableError("No trial gave a finite score on the validation nodes.")
    best = merits.index(max(merits))
    return Fitted(proposed[best], tuple(map(Trial, proposed, values)), best)
