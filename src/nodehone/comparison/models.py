"""Several models of the same nodes: which is best, each after its own chain."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from nodehone.comparison.division import Division
from nodehone.comparison.examination import examine
from nodehone.comparison.options import CompareOptions
from nodehone.comparison.promises import withheld
from nodehone.comparison.recommend import Advice, Progress, recommend
from nodehone.comparison.sample import Sample, open_nodes
from nodehone.comparison.sampling import Sampling
from nodehone.comparison.setup import Setup
from nodehone.comparison.survey import Doubt, survey
from nodehone.core.blas import one_blas_thread
from nodehone.core.problem import Problem
from nodehone.core.promise import BY_ATTRIBUTES
from nodehone.store.fitted_chain import FittedChain
from nodehone.store.recommendation import CHOSEN, LOST, TIED, ModelFigures


@one_blas_thread()
def best_model(
    setups: Mapping[str, Setup], examined: str, progress: Progress
) -> tuple[str, Advice]:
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
    recommendation = replace(best.recommendation, model=name, models=models)
    return name, replace(best, recommendation=recommendation, chain=_portable(best, name, examined))


@one_blas_thread()
def examined_models(
    problems: Mapping[str, Problem], options: CompareOptions
) -> tuple[str, Sampling]:
    """The labels may follow any one model's scores, so the gravest finding holds for all."""
    division = Division(options.seed, options.miscoverage, options.max_error)
    found = {name: examine(each, options.sampled, division) for name, each in problems.items()}
    return max(found.items(), key=lambda item: _gravity(item[1]))


def _gravity(sampling: Sampling) -> tuple[bool, ...]:
    findings = (sampling.stands_for_none, sampling.doubt, sampling.overlap, sampling.is_estimate)
    return tuple(map(bool, findings))


def _portable(best: Advice, name: str, examined: str) -> FittedChain:
    """``apply`` gets one model's predictions, so the chain cannot lean on another's."""
    chain, problem = best.chain, best.setup.problem
    if name == examined or chain.refined_overlap is None:
        return chain
    sample = Sample(problem, replace(problem.unseen, weight=None), open_nodes(problem))
    overlap = survey(sample, BY_ATTRIBUTES).overlap
    doubt = Doubt(f'The labels were weighted by the model "{examined}", which the chain lacks.')
    promise = withheld(chain.promise, problem, doubt)
    return replace(chain, promise=promise, refined_overlap=overlap, promised_overlap=overlap)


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
