"""What the public functions share: a chain and its settings, checked, and fitting it."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from nodehone.api._arguments import READING, calibration_labels, problem_of
from nodehone.conformal.chains import CONFORMAL_SLOTS, SPLIT, check_labels, completed
from nodehone.core.chain import Chain, option_takers, parse_chain
from nodehone.core.inputs import Inputs
from nodehone.core.options import checked_options
from nodehone.core.outputs import READOUTS, Form
from nodehone.core.plugins import load_plugins
from nodehone.core.problem import Problem
from nodehone.core.types import Count, OpenFraction, Options, TrialCount
from nodehone.pipeline.inputs import missing_keywords, problem_inputs
from nodehone.pipeline.objectives import ObjectiveName
from nodehone.pipeline.output import Output
from nodehone.pipeline.pipeline import MISCOVERAGE, Pipeline
from nodehone.pipeline.samplers import Sampler
from nodehone.pipeline.search import Budget


def _settings(
    *,
    objective: ObjectiveName,
    miscoverage: OpenFraction,
    trials: TrialCount,
    sampler: Sampler,
    seed: Count,
) -> None:
    """Declares the settings of a fit."""


@dataclass(frozen=True)
class Request:
    """``readouts`` are the keywords that describe the inputs, and are no method's options."""

    chain: Chain
    budget: Budget
    objective: str | None
    miscoverage: float
    readouts: Options

    @classmethod
    def of(
        cls,
        function: str,
        method: str,
        slots: Sequence[str],
        keywords: Mapping[str, Any],
        complete: Callable[[Chain], Chain] = tuple,
        **settings: Any,
    ) -> Self:
        """``function`` is the caller's name, for messages."""
        load_plugins()
        takers = option_takers(complete(parse_chain(method, slots, {})))
        ours = {*READOUTS, *READING} - set(takers)
        readouts = {key: value for key, value in keywords.items() if key in ours}
        options = {key: value for key, value in keywords.items() if key not in readouts}
        chain = complete(parse_chain(method, slots, options, complete=complete))
        objective = settings.pop("objective", None)
        given = settings | ({} if objective is None else {"objective": objective})
        checked = checked_options(given, _settings, where=function)
        objective, level = checked.pop("objective", None), checked.pop("miscoverage", MISCOVERAGE)
        return cls(chain, Budget(**checked), objective, level, readouts)

    @classmethod
    def conformal(
        cls,
        function: str,
        method: str,
        keywords: Mapping[str, Any],
        *,
        regression: bool,
        slots: Sequence[str] = CONFORMAL_SLOTS,
        procedure: str = SPLIT,
        **settings: Any,
    ) -> Self:
        """A request whose chain ends in a score and a procedure."""
        complete = partial(completed, regression=regression, procedure=procedure)
        return cls.of(function, method, slots, keywords, complete, **settings)

    @property
    def for_values(self) -> bool:
        return any(step.method.for_values for step in self.chain)

    @property
    def probs_form(self) -> Form:
        """How to read a first argument called ``probs``. Some methods would rather have logits."""
        return "either" if "raw_logits" in self.chain[0].method.inputs() else "probs"

    def check_labels(self, *, regression: bool) -> None:
        for step in self.chain:
            check_labels(step.method, regression=regression)

    def read(
        self, prediction: Any, form: Form, spelling: str = "`{}`", **given: Any
    ) -> tuple[Problem, Inputs]:
        """``spelling`` shows a keyword in messages."""
        self.check_labels(regression=form == "values")
        # Neural calibrators name `train`, but read it only if they are told to stop on it.
        reads_train = any(
            "train" in step.method.inputs(required_only=step.method.slot == "calibrate")
            or step.options.get("stop_on") == "train"
            for step in self.chain
        )
        given = self.readouts | {name: v for name, v in given.items() if v is not None}
        problem = problem_of(prediction, form, stacklevel=4, reads_train=reads_train, **given)
        return problem, problem_inputs(problem, self.budget.seed, missing_keywords(spelling))

    def fit(self, inputs: Inputs) -> Pipeline:
        start = Pipeline(miscoverage=self.miscoverage)
        return start.extend(self.chain, inputs, self.budget, self.objective)


def noted(pipeline: Pipeline, inputs: Inputs, stacklevel: int = 3) -> Output:
    """The pipeline's output. An array has no room for notes, so they become warnings."""
    output = pipeline.apply(inputs)
    for note in output.notes:
        warnings.warn(note, stacklevel=stacklevel)
    return output


def regions(request: Request, problem: Problem, inputs: Inputs) -> Any:
    """The sets or intervals of the tested nodes."""
    known = calibration_labels(problem)
    output = noted(request.fit(inputs), inputs, stacklevel=4)
    return output.regions(output.calibration(known), problem.roles.get("test"))
