"""The fitted steps of a chain. Every caller fits with ``extend`` and predicts with ``apply``."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from nodehone.conformal.chains import small_sets
from nodehone.core.chain import Chain, Step
from nodehone.core.errors import InapplicableError, InputError
from nodehone.core.inputs import Inputs
from nodehone.core.method import METHODS, Fitted, Method
from nodehone.core.objective import Objective
from nodehone.core.options import declared_options
from nodehone.core.shapes import check_stored
from nodehone.core.traits import Trait
from nodehone.core.types import Options
from nodehone.pipeline.objectives import objective_on
from nodehone.pipeline.output import Output
from nodehone.pipeline.periods import PERIODS, by_period, goes_by_period
from nodehone.pipeline.search import Budget
from nodehone.pipeline.steps import fit_step, selecting

MISCOVERAGE = 0.1


@dataclass(frozen=True, eq=False)
class Pipeline:
    """``fits`` holds each step's parameters and trials under its method's name, in order.

    A pipeline that ``extend`` returned keeps its output on those inputs, so applying it to them
    or extending it further repeats no step.
    """

    fits: Mapping[str, Fitted] = field(default_factory=dict)
    miscoverage: float = MISCOVERAGE
    _kept: Output | None = field(default=None, repr=False)

    @classmethod
    def of(cls, params: Mapping[str, Options], miscoverage: float = MISCOVERAGE) -> Self:
        """From stored parameters."""
        return cls({name: Fitted(values) for name, values in params.items()}, miscoverage)

    @property
    def name(self) -> str:
        return "+".join(self.fits)

    @property
    def params(self) -> dict[str, Options]:
        return {name: fitted.params for name, fitted in self.fits.items()}

    @property
    def methods(self) -> list[Method]:
        if missing := [name for name in self.fits if name not in METHODS.entries()]:
            raise InputError(
                f'The chain uses the method "{missing[0]}"; name its file in `plugins`.'
            )
        return list(map(METHODS.get, self.fits))

    @property
    def rescores(self) -> bool:
        """Whether its procedure wants the calibration nodes scored anew as the graph grows."""
        return any(
            m.slot == "growth" and Trait.KEEPS_THRESHOLD not in m.traits for m in self.methods
        )

    @property
    def learns(self) -> bool:
        """Whether its refiner takes in any label that it is given, without being fitted again."""
        return any(method.learns for method in self.methods)

    def described(self, classes: Sequence[str]) -> list[str]:
        """What its methods say that they learned, in sentences."""
        describing = [(m.describe, self.params[m.name]) for m in self.methods if m.describe]
        return [text for describe, params in describing for text in describe(params, classes)]

    def check(self, classes: int) -> None:
        """Refuse stored parameters that no fit gives. A plug-in that is not loaded must wait."""
        for name, params in self.params.items():
            if method := METHODS.entries().get(name):
                declared = declared_options(method.function).items()
                wanted = {
                    k: p.annotation for k, p in declared if k in params or p.default is p.empty
                }
                for each in (params, *filter(None, params.get(PERIODS, {}).values())):
                    check_stored(each, wanted, {"classes": classes} if classes else {}, name)

    def bare(self) -> Self:
        """The parameters alone, without the trials or the kept output."""
        return self.of(self.params, self.miscoverage)

    def apply(self, inputs: Inputs) -> Output:
        """Run every step. Nothing is tuned or learned."""
        if self._kept is not None and self._kept.source is inputs:
            return self._kept
        return self._run(Output(inputs, inputs), self.methods)

    def resumed(self, start: Self, inputs: Inputs) -> Self:
        """It, keeping its output on ``inputs``. Its first steps are ``start``, and do not rerun."""
        return replace(self, _kept=self._run(start.apply(inputs), self.methods[len(start.fits) :]))

    def _run(self, output: Output, methods: Sequence[Method]) -> Output:
        for method in methods:
            params = self.fits[method.name].params
            output = output.ready_for(method, self.miscoverage).after(method, params)
        return output

    def extend(
        self, chain: Chain, inputs: Inputs, budget: Budget, objective: str | Objective | None = None
    ) -> Self:
        """Fit ``chain`` after the present steps. ``inputs`` are what the very first step sees.

        A refiner is tuned for ``objective``, a calibrator for NLL and a score for small sets.
        """
        output, fits = self.apply(inputs), dict(self.fits)
        for step in chain:
            output = output.ready_for(step.method, self.miscoverage)
            fit = _fitted_by_period if goes_by_period(step.method, inputs) else _fitted
            fitted, output = fit(step, output, budget, objective)
            fits[step.method.name] = fitted
        return replace(self, fits=fits, _kept=output)


def _fitted(
    step: Step, before: Output, budget: Budget, objective: str | Objective | None
) -> tuple[Fitted, Output]:
    if step.method.slot == "refine":
        return _refined(step, before, budget, objective_on(before.inputs, objective))
    goal = None
    if step.method.slot == "score":
        goal = small_sets(before.inputs["miscoverage"])
    fitted = fit_step(step, before.inputs, budget, goal)
    return fitted, before.after(step.method, fitted.params)


def _fitted_by_period(
    step: Step, before: Output, budget: Budget, objective: str | Objective | None
) -> tuple[Fitted, Output]:
    """The step is fitted anew for each period. Where too few labels came before, it is left out."""
    *earlier, last = periods = list(by_period(before.inputs))
    budget = replace(budget, seconds=budget.seconds / len(periods))
    fitted, output = _fitted(step, replace(before, inputs=last[2]), budget, objective)
    prediction = np.where(last[1][:, None], output.prediction, before.prediction)
    params: Options = dict.fromkeys(str(period) for period, _, _ in earlier)
    for period, rows, inputs in earlier:
        if "val" in inputs or "val" not in before.inputs:
            with suppress(InapplicableError):
                own, output = _fitted(step, replace(before, inputs=inputs), budget, objective)
                params[str(period)], prediction[rows] = own.params, output.prediction[rows]
    fitted = replace(fitted, params=fitted.params | {PERIODS: params})
    return fitted, before.predicting(step.method, prediction)


def _refined(
    step: Step, before: Output, budget: Budget, objective: Objective
) -> tuple[Fitted, Output]:
    """A search runs in float32 and may stop short, so its winner must prove itself in float64."""
    method, inputs = step.method, before.inputs.with_values(objective=objective)
    fitted = fit_step(step, inputs, budget, objective)
    if fitted.output is not None:
        return replace(fitted, output=None), before.predicting(method, fitted.output)
    output = before.after(method, fitted.params)
    if not (fitted.selected and method.neutral):
        return fitted, output

    def merit(candidate: Output) -> float:
        return objective.merit(objective.score(candidate.prediction, inputs["val"]))

    if merit(output) < merit(before):
        first = selecting(fitted, 0, method, inputs)
        if merit(unchanged := before.after(method, first.params)) > merit(output):
            return first, unchanged
    return fitted, output
