"""Fitting one rival after the steps chosen so far, within the time that is left."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from nodehone.comparison.cross_validation import FoldedSearch, cross_fitted
from nodehone.comparison.goal import Goal
from nodehone.comparison.options import CompareOptions, Rival
from nodehone.comparison.problem import Problem
from nodehone.comparison.roles import judges_of
from nodehone.core.chain import Chain, Step, chain_name
from nodehone.core.checks import checked_matrix, checked_probs
from nodehone.core.deadline import OutOfTimeError, check_deadline, stopping_at
from nodehone.core.errors import InapplicableError
from nodehone.core.inputs import Inputs
from nodehone.core.method import ONLY_TUNES, UNTOUCHED
from nodehone.core.roles import Labels, Split
from nodehone.core.seeds import derive_seed
from nodehone.core.types import Floats
from nodehone.pipeline.inputs import with_roles
from nodehone.pipeline.objectives import OBJECTIVES
from nodehone.pipeline.output import Output
from nodehone.pipeline.pipeline import Pipeline
from nodehone.pipeline.search import Budget
from nodehone.stats.nodes import Estimate
from nodehone.store.stopwatch import Stopwatch

FAILED = "Failed"
_TIME_SHARES = {"refine": 0.75, "calibrate": 0.5, "score": 1.0}  # of what is left


@dataclass(frozen=True, eq=False)
class Attempt:
    """A rival's outcome. It has a ``pipeline``, fitted on ``inputs``, or else a ``reason``.

    Attributes:
        cut_short: Whether the time budget ended its search, or left it out.
        held_out, test: The prediction at the judges, out of fold, and at the test nodes.
        val_size, size: For a score, the size of the judges' sets, and that of all untrained nodes'.
    """

    rival: Rival
    chain: Chain
    inputs: Inputs
    pipeline: Pipeline | None = None
    reason: str | None = None
    cut_short: bool = False
    held_out: Floats = field(default_factory=lambda: np.empty((0, 0)))
    test: Floats = field(default_factory=lambda: np.empty((0, 0)))
    val_size: float = np.nan
    size: Estimate = (np.nan, np.nan, np.nan)
    stopwatch: Stopwatch = field(default_factory=Stopwatch)

    @property
    def name(self) -> str:
        return self.rival.step.method.name

    @property
    def label(self) -> str:
        variant = self.rival.variant
        return chain_name(self.chain) + (f" ({variant})" if variant else "")

    @property
    def output(self) -> Output:
        assert self.pipeline is not None
        return self.pipeline.apply(self.inputs)

    def let_go(self) -> "Attempt":
        """Without the output for all nodes."""
        return replace(self, pipeline=self.pipeline and self.pipeline.bare())

    def kept(self) -> "Attempt":
        """With it, for longer chains. They need not carry this one's trials."""
        assert self.pipeline is not None
        start = replace(self.pipeline, fits=self.pipeline.bare().fits)
        return replace(self, pipeline=start.extend((), self.inputs, Budget()))


@dataclass(frozen=True)
class Trying:
    """The labels' roles and the limits that all attempts share.

    ``started`` hears of each attempt before it is fitted. ``ended`` gets it with its slot, while
    its pipeline still keeps its output.
    """

    problem: Problem
    split: Split
    goal: Goal
    options: CompareOptions
    deadline: float
    started: Callable[[str], None]
    ended: Callable[[str, Attempt], None]

    @cached_property
    def inputs(self) -> Inputs:
        """As in a study, no method sees a label of the test nodes."""
        problem, split = self.problem, self.split
        return problem.inputs_with(problem.labels, split.train, split.val, self.options.seed)

    @cached_property
    def judges(self) -> Labels:
        return judges_of(self.problem, self.split, self.options.seed)

    @cached_property
    def truth(self) -> Labels:
        return self.problem.labels_of(self.split.test)

    def attempts(
        self,
        slot: str,
        rivals: Sequence[Rival],
        before: Attempt | None = None,
        procedure: Chain = (),
        measure: Callable[[Attempt], Attempt] = lambda attempt: attempt,
    ) -> Iterator[Attempt]:
        """Each rival after the chain ``before``.

        Under a time limit, a search may take a third of the slot's time that is left, and a fit
        that outlasts the slot is given up. Only the baseline always ends.
        """
        now = time.monotonic()
        until = now + _TIME_SHARES[slot] * (self.deadline - now)
        for rival in rivals:
            attempt = self._blank(rival, before, procedure)
            self.started(attempt.label)
            is_baseline = attempt.name in (UNTOUCHED, "tps", "residual")
            if rival.excuse:
                attempt = replace(attempt, reason=rival.excuse)
            else:
                try:
                    with stopping_at(math.inf if is_baseline else until):
                        check_deadline()
                        seconds = (until - time.monotonic()) / 3
                        attempt = measure(self._fitted(slot, attempt, before, seconds))
                except OutOfTimeError:
                    reason = "The time budget was spent before it could finish; raise `seconds`."
                    attempt = replace(attempt, reason=reason, cut_short=True)
                except Exception as error:  # one method's failure must not cost all the others
                    if is_baseline:
                        raise
                    known = isinstance(error, InapplicableError)
                    attempt = replace(
                        attempt, reason=str(error) if known else f"{FAILED}: {error!r}"
                    )
            self.ended(slot, attempt)
            yield attempt

    def _blank(self, rival: Rival, before: Attempt | None, procedure: Chain) -> Attempt:
        earlier = tuple(s for s in before.chain if s.method.name != UNTOUCHED) if before else ()
        own = () if earlier and rival.step.method.name == UNTOUCHED else (rival.step, *procedure)
        inputs = before.inputs if before else self.inputs
        if rival.unweighted:
            inputs = inputs.with_values(graph=inputs["graph"].unweighted())
        if not before and not rival.step.method.learns:  # its search is all that reads them
            inputs = self.judged(inputs)
        return Attempt(rival, (*earlier, *own), inputs)

    def _fitted(
        self, slot: str, attempt: Attempt, before: Attempt | None, seconds: float
    ) -> Attempt:
        seed = derive_seed("compare", self.options.seed, "search", 0.0, 0)
        budget = Budget(
            self.options.trials_for(slot, self.problem.step_size), "sweep", seed, seconds
        )
        start = Pipeline(miscoverage=self.options.miscoverage)
        if before is None:
            pipeline, held_out = self._refined(start, attempt, budget)
        else:
            assert before.pipeline is not None
            start = start if UNTOUCHED in before.pipeline.fits else before.pipeline
            pipeline = start.extend(attempt.chain[len(start.fits) :], attempt.inputs, budget)
            held_out = before.held_out
            if slot == "calibrate" and attempt.name != UNTOUCHED:
                seen = self.judged(start.apply(attempt.inputs).inputs)
                held_out = cross_fitted(attempt.rival.step, seen, held_out, budget)
        prediction = pipeline.apply(attempt.inputs).prediction
        if slot != "score":
            check = checked_matrix if self.problem.kind == "values" else checked_probs
            check(prediction, f"The output of {attempt.name}")
        own = pipeline.fits.get(attempt.name)
        return replace(
            attempt,
            pipeline=pipeline,
            cut_short=own is not None and own.cut_short,
            held_out=held_out,
            test=prediction[self.split.test],
        )

    def _refined(
        self, start: Pipeline, attempt: Attempt, budget: Budget
    ) -> tuple[Pipeline, Floats]:
        """The fitted refiner, and its rows at the judges, out of fold."""
        step, inputs = attempt.rival.step, attempt.inputs
        objective = OBJECTIVES["nll"] if attempt.rival.for_nll else self.goal.objective
        search = FoldedSearch(objective, self.judges)
        if _is_searched(step):
            found = start.extend((step,), self.judged(inputs), budget, search.objective)
            pipeline = found.extend((), inputs, budget)
        else:
            pipeline = start.extend((step,), inputs, budget, objective)
        if search.rows is not None:
            return pipeline, search.rows
        return pipeline, pipeline.apply(inputs).prediction[self.judges.index]

    def judged(self, inputs: Inputs) -> Inputs:
        """``inputs`` with the judges alone as validation nodes."""
        all_judge = len(self.judges) == len(inputs["val"])
        return inputs if all_judge else with_roles(inputs, None, self.judges)


def _is_searched(step: Step) -> bool:
    return bool(step.method.space.keys() - step.options.keys()) or ONLY_TUNES in step.method.traits
