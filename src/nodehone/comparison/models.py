"""Several models of the same nodes: which is best, each after its own chain."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nodehone.comparison.attempts import Attempt
from nodehone.comparison.goal import Goal
from nodehone.comparison.judging import Judge
from nodehone.comparison.options import CompareOptions
from nodehone.comparison.problem import Given, Problem, read_problem
from nodehone.comparison.recommend import Advice, Progress, recommend
from nodehone.comparison.roles import judges_of
from nodehone.core.errors import InputError
from nodehone.core.roles import Labels, Split
from nodehone.data.readers.formats import is_path
from nodehone.store.recommendation import CHOSEN, LOST, TIED, ModelFigures

_MOST_MODELS = 20


def named_models(predictions: Any) -> dict[str, Any]:
    """Each model's predictions by its name. Files in a list are named after themselves."""
    if isinstance(predictions, Mapping) and not _holds_rows(predictions):
        return {str(name): each for name, each in predictions.items()}
    if not (
        isinstance(predictions, list | tuple) and predictions and all(map(is_path, predictions))
    ):
        predictions = [predictions]
    if len(predictions) == 1:
        return {Path(predictions[0]).name if is_path(predictions[0]) else "model": predictions[0]}
    for naming in (lambda path: Path(path).stem, lambda path: Path(path).name, str):
        if len(named := {naming(path): path for path in predictions}) == len(predictions):
            return named
    raise InputError("`predictions` names a file twice; name each model's file once.")


def _holds_rows(mapping: Mapping[Any, Any]) -> bool:
    """Whether it maps nodes to their rows. No comparison is possible on as few nodes as models."""
    if not mapping:
        raise InputError("`predictions` is empty; pass a path, an array or a DataFrame.")
    first = next(iter(mapping.values()))
    return len(mapping) > _MOST_MODELS and not is_path(first) and np.ndim(first) < 2


def read_models(given: Given, models: Mapping[str, Any], notes: list[str]) -> dict[str, Problem]:
    """A problem for each model. They must have the same nodes and classes, and share one graph."""
    problems: dict[str, Problem] = {}
    for name, predictions in models.items():
        try:
            problem = read_problem(replace(given, predictions=predictions))
        except InputError as error:
            if len(models) == 1:
                raise
            raise InputError(f'With the model "{name}": {error}') from error
        first_name, first = next(iter(problems.items()), (name, problem))
        if problem.nodes.names != first.nodes.names or problem.classes != first.classes:
            differing = "nodes" if problem.classes == first.classes else "classes"
            raise InputError(
                f'The models "{first_name}" and "{name}" have different {differing}; give each '
                "a row for every node, and a column for every class."
            )
        shared: dict[str, Any] = {"graph": first.graph, "features": first.features}
        problems[name] = replace(problem, notes=[*problem.notes, *notes], **shared)
    return problems


def best_model(
    problems: Mapping[str, Problem],
    split: Split,
    goal: Goal,
    options: CompareOptions,
    progress: Progress,
    hearers: Mapping[str, Callable[[str, Attempt], None]],
) -> tuple[str, Advice]:
    """The model that is best under cross-validation. All get equal shares of the time."""
    advices, end = {}, time.monotonic() + (options.seconds or math.inf)
    for number, (name, problem) in enumerate(problems.items()):
        prefix = f"{name}: " * (len(problems) > 1)
        now = time.monotonic()
        deadline = now + (end - now) / (len(problems) - number)
        tell = partial(_tell, progress, prefix, number, len(problems))
        hear = hearers.get(name, lambda *_: None)
        advices[name] = recommend(problem, split, goal, options, deadline, tell, hear)
    if len(problems) == 1:
        return name, advices[name]
    judge = Judge(goal, judges_of(problem, split, options.seed), options.seed)
    name = max(advices, key=lambda name: judge.merit(goal.name, advices[name].held_out))
    return name, _among(name, advices, judge, problem.labels_of(split.test))


def _tell(
    progress: Progress, prefix: str, model: int, models: int, step: str, done: int, total: int
) -> None:
    progress(prefix + step, model * total + done, models * total)


def _among(name: str, advices: Mapping[str, Advice], judge: Judge, truth: Labels) -> Advice:
    """The advice for the model ``name``, with all models' figures."""
    goal, best = judge.goal, advices[name]

    def figures(model: str, advice: Advice) -> ModelFigures:
        objective = advice.recommendation.measures[0]
        found = ModelFigures(
            model,
            advice.recommendation.chain,
            CHOSEN,
            judge.value(goal.name, advice.held_out),
            objective.before,
            objective.after,
        )
        if advice is best:
            return found
        change, low, high = goal.difference(goal.name, advice.test, best.test, truth)
        verdict = LOST if judge.shortfall([goal.name], advice.held_out, best.held_out) else TIED
        return replace(
            found, verdict=verdict, difference=change, difference_low=low, difference_high=high
        )

    models = [figures(model, advice) for model, advice in advices.items()]
    return replace(best, recommendation=replace(best.recommendation, model=name, models=models))
