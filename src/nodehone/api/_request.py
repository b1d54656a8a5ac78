"""What the public functions share: a chain and its settings, checked, and fitting it."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from nodehone.api._arguments import (
    INDICES,
    OF_THE_GRAPH,
    READING,
    TYPES,
    calibration_labels,
    problem_of,
)
from nodehone.conformal.chains import CONFORMAL_SLOTS, check_labels, completed
from nodehone.core.chain import Chain, option_takers, parse_chain
from nodehone.core.errors import InputError
from nodehone.core.inputs import Inputs
from nodehone.core.objective import Objective
from nodehone.core.options import checked_value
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

_SETTINGS = {
    "objective": ObjectiveName,
    "miscoverage": OpenFraction,
    "trials": TrialCount,
    "sampler": Sampler,
    "seed": Count,
}
_INPUTS = {*OF_THE_GRAPH, "labels", *INDICES, *READOUTS, *READING}


@dataclass(frozen=True)
class Request:
    """``inputs`` are the keywords that describe the problem, and are no method's options."""

    chain: Chain
    budget: Budget
    objective: str | Objective | None
    miscoverage: float
    inputs: Options

    @classmethod
    def of(
        cls,
        function: str,
        slots: Sequence[str],
        arguments: Mapping[str, Any],
        complete: Callable[[Chain], Chain] = tuple,
    ) -> Self:
        """Sort the ``arguments`` of a public ``function``, which are its ``locals()`` on entry."""
        load_plugins()
        method, further = arguments["method"], arguments["options"]
        takers = option_takers(complete(parse_chain(method, slots, {})))
        inputs = {
            k: v for k, v in further.items() if k in {*READOUTS, *READING, *TYPES} - set(takers)
        }
        options = {key: value for key, value in further.items() if key not in inputs}
        inputs |= {k: v for k, v in arguments.items() if k in _INPUTS and v is not None}
        chain = complete(parse_chain(method, slots, options, complete=complete))
        settings = {
            name: checked_value(arguments[name], kind, f"{function}.{name}")
            for name, kind in _SETTINGS.items()
            if name in arguments and (name != "objective" or arguments[name] is not None)
        }
        objective, level = settings.pop("objective", None), settings.pop("miscoverage", MISCOVERAGE)
        return cls(chain, Budget(**settings), objective, level, inputs)

    @classmethod
    def conformal(cls, function: str, arguments: Mapping[str, Any], *, regression: bool) -> Self:
        """A request whose chain ends in a score and a procedure."""
        complete = partial(completed, regression=regression)
        return cls.of(function, CONFORMAL_SLOTS, arguments, complete)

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

    def read(self, prediction: Any, form: Form, spelling: str = "`{}`") -> tuple[Problem, Inputs]:
        """``spelling`` shows a keyword in messages."""
        self.check_labels(regression=form == "values")
        if prediction is None and not (first := self.chain[0].method).learns:
            raise InputError(
                f"{'logits' if form == 'either' else form} holds None, but {first.name} needs a "
                'prediction; pass one, or start the chain with "stack", which needs only labels.'
            )
        # Neural calibrators name `train`, but read it only if they are told to stop on it.
        reads_train = any(
            "train" in step.method.inputs(required_only=step.method.slot == "calibrate")
            or step.options.get("stop_on") == "train"
            for step in self.chain
        )
        problem = problem_of(prediction, form, stacklevel=4, reads_train=reads_train, **self.inputs)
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
