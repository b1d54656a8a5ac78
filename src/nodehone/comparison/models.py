"""Several models of the same nodes: which is best, each after its own chain."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from nodehone.comparison.recommend import Advice, Progress, recommend
from nodehone.comparison.setup import Setup
from nodehone.store.recommendation import CHOSEN, LOST, TIED, ModelFigures


def best_model(setups: Mapping[str, Setup], progress: Progress) -> tuple[str, Advice]:
    """The model that is best under cross-validation. All get equal shares of any time limit."""
    first = next(iter(setups.values()))
    advices, end = {}, time.monotonic() + (first.options.seconds or math.inf)
    for number, (name, setup) in enumerate(setups.items()):
        prefix, now = f"{name}: " * (len(setups) > 1), time.monotonic()
        deadline = now + (end - now) / (len(setups) - number)
        advices[name] = recommend(
            setup, deadline, partial(_tell, progress, prefix, number, len(setups))
        )
    if len(setups) == 1:
        return name, advices[name]
    name = max(
        advices, key=lambda n: first.scorer.merit(first.goal.name, advices[n].winner.held_out)
    )
    best = advices[name]
    models = [_figures(model, advice, best) for model, advice in advices.items()]
    return name, replace(
        best, recommendation=replace(best.recommendation, model=name, models=models)
    )


def _tell(
    progress: Progress, prefix: str, model: int, models: int, step: str, done: int, total: int
) -> None:
    progress(prefix + step, model * total + done, models * total)


def _figures(model: str, advice: Advice, best: Advice) -> ModelFigures:
    goal, scorer, own, other = best.setup.goal, best.setup.scorer, advice.winner, best.winner
    objective, value = advice.recommendation.measures[0], scorer.value(goal.name, own.held_out)
    found = ModelFigures(
        model, advice.recommendation.chain, CHOSEN, value, objective.before, objective.after
    )
    if advice is best:
        return found
    change, low, high = goal.difference(goal.name, own.test, other.test, best.setup.test)
    verdict = LOST if scorer.shortfall([goal.name], own.held_out, other.held_out) else TIED
    return replace(
        found, verdict=verdict, difference=change, difference_low=low, difference_high=high
    )
