"""Fitting and applying one step of a chain, the same way in a study and in the Python API."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nodehone.core.chain import Step
from nodehone.core.errors import InputError
from nodehone.core.inputs import Inputs
from nodehone.core.method import PREDICTION_STAGES, UNTOUCHED, Fitted, Method, Proposals, Scores
from nodehone.core.options import declared_options, options_for
from nodehone.core.roles import Labels
from nodehone.core.types import Options
from nodehone.metrics.classification import accuracy, nll
from nodehone.tuning.search import Budget, search


@dataclass(frozen=True)
class Objective:
    """Scores a method's output, given the validation labels."""

    score: Callable[[Any, Labels], float]
    maximize: bool


_STAGE_OBJECTIVES = {
    "refine": Objective(lambda probs, val: accuracy(probs[val.index], val.values), maximize=True),
    "calibrate": Objective(lambda probs, val: nll(probs[val.index], val.values), maximize=False),
}


def fit_step(
    step: Step, inputs: Inputs, budget: Budget, objective: Objective | None = None
) -> Fitted:
    """Search the options that are not fixed, then let the method learn the rest.

    Refiners and calibrators have their stage's objective; other stages must pass one to search.
    """
    method = step.method
    inputs.require(*sorted(method.inputs(required_only=True)), by=method.name)
    space = {name: axis for name, axis in method.space.items() if name not in step.options}
    if not space:
        return _learn(method, inputs, step.options)
    inputs.require("val", by=method.name)
    goal = objective or _STAGE_OBJECTIVES[method.stage]

    def score_trials(proposals: Proposals) -> Scores:
        if method.score_trials and objective is None:
            yield from inputs.with_values(proposals=proposals).call(method.score_trials)
            return
        for number, params in proposals:
            output = apply_method(method, inputs, _learn(method, inputs, params).params)
            yield number, goal.score(output, inputs["val"])

    found = search(
        space,
        score_trials,
        budget,
        maximize=goal.maximize,
        first=method.neutral,
        fixed=step.options,
    )
    return replace(found, params=_learn(method, inputs, found.params).params)


def _learn(method: Method, inputs: Inputs, options: Options) -> Fitted:
    learned = inputs.call(method.fit, options) if method.fit else {}
    fitted = learned if isinstance(learned, Fitted) else Fitted(learned)
    unheard = options.keys() - declared_options(method.fit or method.function).keys()
    if overwritten := unheard & fitted.params.keys():
        raise InputError(
            f"{method.name} learns `{min(overwritten)}` itself, so it cannot be set; remove it."
        )
    return replace(fitted, params={**options_for(method.function, options), **fitted.params})


def apply_method(method: Method, inputs: Inputs, params: Options) -> Any:
    """The method's output for all nodes."""
    inputs.require(*_required_to_apply(method), by=method.name)
    output = inputs.call(method.function, params)
    if method.stage in PREDICTION_STAGES:
        expected = inputs["raw_logits" if "raw_logits" in inputs else "probs"].shape
        if np.shape(output) != expected:
            raise InputError(
                f"The method {method.name} returned shape {list(np.shape(output))}; it must "
                f"return probabilities of shape {list(expected)}."
            )
    return output


def _required_to_apply(method: Method) -> list[str]:
    return sorted(replace(method, fit=None).inputs(required_only=True))


def advance(method: Method, inputs: Inputs, params: Options) -> Inputs:
    """Apply a refiner or calibrator, and return what the next step of the chain sees."""
    if method.name == UNTOUCHED:
        return inputs
    return inputs.after(method.name, apply_method(method, inputs, params))
