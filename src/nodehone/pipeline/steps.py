"""Fitting and applying one step of a chain."""

from dataclasses import replace
from typing import Any

import numpy as np

from nodehone.core.chain import Step
from nodehone.core.errors import InputError
from nodehone.core.inputs import Inputs, declared_inputs
from nodehone.core.method import PREDICTION_SLOTS, UNTOUCHED, Fitted, Method, Proposals, TrialScores
from nodehone.core.objective import ACCURACY, Objective
from nodehone.core.options import declared_options, default_options, options_for
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Options
from nodehone.pipeline import folds
from nodehone.pipeline.adapting import as_given, seen_by
from nodehone.pipeline.objectives import OBJECTIVES, objective_on
from nodehone.pipeline.search import Budget, search


def fit_step(
    step: Step, inputs: Inputs, budget: Budget, objective: Objective | None = None
) -> Fitted:
    """Search the options that are not fixed, then let the method learn the rest.

    Without validation labels nothing is searched, and the defaults hold. Refiners and calibrators
    have a default objective; a method in another slot must be given one to search.
    """
    method = step.method
    if method.name == UNTOUCHED:
        return Fitted({})
    objective = objective or _default_objective(method, inputs)
    given, inputs = inputs, seen_by(method, inputs).with_values(objective=objective)
    inputs.require(*_required_to_apply(method), by=method.name)
    space = {name: axis for name, axis in method.space.items() if name not in step.options}
    if not space or "val" not in inputs:
        fitted = _learn(method, inputs, step.options)
        is_final = method.slot == "refine" and not _is_cross_fitted(method, inputs)
        return replace(fitted, output=as_given(fitted.output, method, given) if is_final else None)
    if objective is None:
        raise InputError(f"{method.name} has no objective to search by; set {', '.join(space)}.")

    def score_trials(proposals: Proposals) -> TrialScores:
        if method.score_trials and _has_fast_route(method, objective):
            proposing = inputs.with_values(proposals=proposals)
            yield from proposing.call(method.score_trials, step.options)
            return
        for number, params in proposals:
            output = _applied(method, inputs, _learn(method, inputs, params).params)
            yield number, objective.score(output, inputs["val"])

    found = search(
        space,
        score_trials,
        budget,
        maximize=objective.maximize,
        first=method.neutral,
        fixed=step.options,
    )
    return selecting(found, found.selected or 0, method, inputs)


def selecting(found: Fitted, trial: int, method: Method, inputs: Inputs) -> Fitted:
    """The search ``found``, ending in this trial and in what the method learns under it."""
    learned = _learn(method, seen_by(method, inputs), found.trials[trial].params)
    return replace(found, params=learned.params, selected=trial)


def _default_objective(method: Method, inputs: Inputs) -> Objective | None:
    if method.slot == "refine":
        return objective_on(inputs, None)
    return OBJECTIVES["nll"] if method.slot == "calibrate" else None


def _has_fast_route(method: Method, objective: Objective) -> bool:
    assert method.score_trials is not None
    told = "objective" in declared_inputs(method.score_trials) and objective.of_rows is not None
    return told or objective.name == (ACCURACY if method.slot == "refine" else "nll")


def _is_cross_fitted(method: Method, inputs: Inputs) -> bool:
    return method.learns and Trait.OUT_OF_FOLD not in method.traits and "val" in inputs


def _learn(method: Method, inputs: Inputs, options: Options) -> Fitted:
    given = options_for(method.function, options)
    if method.fit is None or _needs_no_fit(method, inputs, options):
        return Fitted(given)
    inputs.require(*sorted(method.inputs(required_only=True)), by=method.name)
    fitted = _as_fitted(inputs.call(method.fit, options))
    not_for_fit = options.keys() - declared_options(method.fit).keys()
    if "val" in inputs and (overwritten := not_for_fit & fitted.params.keys()):
        raise InputError(
            f"{method.name} learns `{min(overwritten)}` itself, so it cannot be set; remove it."
        )
    params = {**given, **fitted.params, **{name: given[name] for name in not_for_fit}}
    if _is_cross_fitted(method, inputs) and "val" in declared_inputs(method.fit):
        for fold, _, blind in folds.held_out(inputs):
            params |= folds.of_fold(fold, _as_fitted(blind.call(method.fit, options)).params)
    return replace(fitted, params=params)


def _as_fitted(learned: Options | Fitted) -> Fitted:
    return learned if isinstance(learned, Fitted) else Fitted(learned)


def _needs_no_fit(method: Method, inputs: Inputs, options: Options) -> bool:
    """Whether all that it would learn is given, or has defaults and no labels to learn from."""
    assert method.fit is not None
    keywords = declared_options(method.function).keys()
    if declared_inputs(method.fit).get("val") and "val" not in inputs:
        return keywords <= {*options, *default_options(method.function)}
    return keywords <= options.keys() and bool(keywords - declared_options(method.fit).keys())


def apply_method(method: Method, inputs: Inputs, params: Options) -> Any:
    """The method's output for all nodes; out of fold at validation nodes, if it learns."""
    return as_given(_applied(method, seen_by(method, inputs), params), method, inputs)


def _applied(method: Method, inputs: Inputs, params: Options) -> Any:
    inputs.require(*_required_to_apply(method), by=method.name)
    if method.slot not in PREDICTION_SLOTS:
        return inputs.call(method.function, params)
    prediction = _predict(method, inputs, params)
    if _is_cross_fitted(method, inputs):
        prediction = prediction.copy()  # it may be the method's own input
        for fold, nodes, blind in folds.held_out(inputs):
            prediction[nodes] = _predict(method, blind, folds.without_fold(fold, params))[nodes]
    return prediction


def advance(method: Method, inputs: Inputs, params: Options) -> Inputs:
    """Apply a refiner or a calibrator, and return what the next step of the chain sees."""
    if method.name == UNTOUCHED:
        return inputs
    return inputs.after(method.name, apply_method(method, inputs, params))


def _predict(method: Method, inputs: Inputs, params: Options) -> Floats:
    output = np.asarray(inputs.call(method.function, params))
    before = inputs.prediction
    if inputs.target.is_values and output.shape == before.shape[:1]:  # quantiles move with it
        return np.column_stack([output, before[:, 1:] + (output - before[:, 0])[:, None]])
    if output.shape != before.shape:
        raise InputError(
            f"The method {method.name} returned shape {list(output.shape)}; it must return "
            f"{'values' if inputs.target.is_values else 'probabilities'} of shape "
            f"{list(before.shape)}."
        )
    return output


def _required_to_apply(method: Method) -> list[str]:
    return sorted(name for name, required in declared_inputs(method.function).items() if required)
