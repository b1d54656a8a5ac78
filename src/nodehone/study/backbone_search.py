"""The search over a backbone's options: its space, checked, and the settings that it tries."""

import math
from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

from nodehone.core.errors import InputError
from nodehone.core.method import Fitted, Trial
from nodehone.core.space import Float, Int, OneOf
from nodehone.core.target import Target
from nodehone.core.types import Options
from nodehone.evaluation.schema import BackboneSearch, Range
from nodehone.pipeline.objectives import OBJECTIVES, objective_for
from nodehone.pipeline.samplers import TreeParzen
from nodehone.study.specs import BackboneSearchSpec


def checked_search(
    search: BackboneSearch,
    options_with: Callable[[Options, str], Options],
    given: Options,
    target: Target,
    objective: str | None,
    where: str,
) -> BackboneSearchSpec:
    """``options_with`` checks options as the backbone would. ``objective`` is the experiment's."""
    space: dict[str, Any] = {}
    for name, values in search.space.items():
        if name in given:
            raise InputError(f"{where}.space holds {name}, which the entry also fixes; drop one.")
        ends = [values.low, values.high] if isinstance(values, Range) else values
        checked = [options_with({name: value}, f"{where}.space")[name] for value in ends]
        if not isinstance(values, Range):
            space[name] = checked
        elif values.low >= values.high or (values.log and values.low <= 0):
            raise InputError(
                f"{where}.space.{name} runs from {values.low:g} to {values.high:g}; `low` should "
                "be below `high`, and above 0 with `log`."
            )
        elif values.log and isinstance(checked[0], int):
            raise InputError(f"{where}.space.{name} is a whole number; list its values instead.")
        else:
            space[name] = {"low": checked[0], "high": checked[1], "log": values.log}
    name = objective_for(search.objective or objective, target, f"{where}.objective").name
    return BackboneSearchSpec(space=space, trials=search.trials, objective=name)


def count_trials(search: BackboneSearchSpec) -> int:
    """At most so many trainings: the backbone's own settings, and then the grid or the samples."""
    return 1 + min(_grid_size(search["space"]), search["trials"])


def run_search(
    search: BackboneSearchSpec, own: Options, score: Callable[[Options], float], seed: int
) -> Fitted:
    """Score ``own`` settings first, so that they win a tie, and then each other setting once.

    A grid that has no more points than there are trials is tried whole; else Optuna's TPE chooses.
    ``score`` gives NaN for a training that failed.
    """
    space, trials = search["space"], list[Trial]()
    merit_of = OBJECTIVES[search["objective"]].merit

    def merit(params: Options) -> float:
        if not (known := [trial for trial in trials if trial.params == params]):
            trials.append(Trial(params, score(params)))
        value = (known or trials)[-1].value
        return merit_of(value) if math.isfinite(value) else -math.inf

    merit({name: own[name] for name in space})
    if _grid_size(space) <= search["trials"]:
        for values in product(*space.values()):
            merit(dict(zip(space, values, strict=True)))
    else:
        axes = {name: _axis(values) for name, values in space.items()}
        sampler = TreeParzen(axes, search["trials"], None, "optuna", seed)
        for number, drawn in sampler.proposals({}, lambda: True):
            listed = {
                n: space[n][place] for n, place in drawn.items() if isinstance(space[n], list)
            }
            sampler.tell(number, merit(drawn | listed))
    best = max(range(len(trials)), key=lambda number: merit(trials[number].params))
    if not math.isfinite(trials[best].value):
        raise InputError(
            "No trial of the search gave a finite score; its log says why each failed."
        )
    return Fitted(trials[best].params, tuple(trials), best)


def _grid_size(space: Mapping[str, Any]) -> Any:
    return math.prod(len(v) if isinstance(v, list) else math.inf for v in space.values())


def _axis(values: Any) -> Float | Int | OneOf:
    """A list is sampled by place, since Optuna takes only plain values as choices."""
    if isinstance(values, list):
        return OneOf(tuple(range(len(values))))
    return Int(values["low"], values["high"]) if isinstance(values["low"], int) else Float(**values)
