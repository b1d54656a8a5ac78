"""Fitting one rival after the steps chosen so far, within the time that is left."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from nodehone.comparison.cross_validation import FoldedSearch, cross_fitted
from nodehone.comparison.options import Rival
from nodehone.comparison.setup import Setup
from nodehone.core.chain import Chain, Step, chain_name
from nodehone.core.checks import checked_matrix, checked_probs
from nodehone.core.deadline import OutOfTimeError, check_deadline, stopping_at
from nodehone.core.errors import InapplicableError
from nodehone.core.inputs import Inputs
from nodehone.core.method import UNTOUCHED
from nodehone.core.seeds import derive_seed
from nodehone.core.traits import Trait
from nodehone.core.types import Floats
from nodehone.pipeline.objectives import OBJECTIVES
from nodehone.pipeline.output import Output
from nodehone.pipeline.periods import PERIODS
from nodehone.pipeline.pipeline import Pipeline
from nodehone.pipeline.search import Budget
from nodehone.stats.nodes import Estimate
from nodehone.store.records import Record
from nodehone.store.stopwatch import Stopwatch

_TIME_SHARES = {"refine": 0.75, "calibrate": 0.5, "score": 1.0}  # of what is left


@dataclass(frozen=True)
class SetFigures:
    """What a conformal score gives.

    Attributes:
        val_size: The size of the validation nodes' sets at their own threshold, which decides.
        size: That of all untrained nodes' sets, at the threshold of the test nodes.
        coverage: Of the validation nodes, out of fold, at that threshold.
    """

    val_size: float = np.nan
    size: Estimate = (np.nan, np.nan, np.nan)
    coverage: float = np.nan


@dataclass(frozen=True, eq=False)
class Attempt:
    """A rival's outcome. It has a ``pipeline``, fitted on ``inputs``, or else a ``reason``.

    Attributes:
        failed: Whether that reason is an error of the method's.
        cut_short: Whether the time limit ended its search, or left it out.
        held_out, test: The prediction at the scorer's nodes, out of fold, and at the test nodes.
        record: What it cost.
    """

    rival: Rival
    chain: Chain
    inputs: Inputs
    pipeline: Pipeline | None = None
    reason: str | None = None
    failed: bool = False
    cut_short: bool = False
    held_out: Floats = field(default_factory=lambda: np.empty((0, 0)))
    test: Floats = field(default_factory=lambda: np.empty((0, 0)))
    sets: SetFigures = field(default_factory=SetFigures)
    record: Record | None = None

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

    def released(self) -> "Attempt":
        """Without the output for all nodes, which is as large as the prediction."""
        fitted = self.pipeline
        return replace(self, pipeline=fitted and Pipeline(fitted.fits, fitted.miscoverage))

    def continued(self) -> "Attempt":
        """With that output, for longer chains. They need not carry this one's trials."""
        assert self.pipeline is not None
        start = replace(self.pipeline, fits=self.pipeline.bare().fits)
        return replace(self, pipeline=start.extend((), self.inputs, Budget()))


@dataclass(frozen=True)
class Search:
    """Tries rivals until the ``deadline``. ``on_start`` is called with each attempt's label."""

    setup: Setup
    deadline: float
    on_start: Callable[[str], None]

    def attempts(
        self,
        slot: str,
        rivals: Iterable[Rival],
        before: Attempt | None = None,
        procedure: Chain = (),
        measure: Callable[[Attempt], Attempt] = lambda attempt: attempt,
    ) -> Iterator[Attempt]:
        """Each rival after the chain ``before``.

        Under a time limit, a search may take a third of the slot's time that is left, and a fit
        that outlasts the slot is given up. Only those that any answer may need always end.
        """
        now = time.monotonic()
        until = now + _TIME_SHARES[slot] * (self.deadline - now)
        for rival in rivals:
            attempt, stopwatch = self._blank(rival, before, procedure), Stopwatch()
            self.on_start(attempt.label)
            is_needed = rival.has(Trait.BASELINE) or rival.has(Trait.MENDS_CONFIDENCE)
            try:
                if rival.skip_reason:
                    raise InapplicableError(rival.skip_reason)
                with stopping_at(math.inf if is_needed else until):
                    check_deadline()
                    seconds = (until - time.monotonic()) / 3
                    attempt = measure(self._fitted(slot, attempt, before, seconds))
            except OutOfTimeError:
                reason = "The time budget was spent before it could finish; raise `seconds`."
                attempt = replace(attempt, reason=reason, cut_short=True)
            except Exception as error:  # one method's failure must not cost all the others
                if rival.has(Trait.BASELINE):
                    raise
                failed = not isinstance(error, InapplicableError)
                reason = f"Failed: {error!r}" if failed else str(error)
                attempt = replace(attempt, reason=reason, failed=failed)
            status = "done" if attempt.pipeline else "failed" if attempt.failed else "skipped"
            record = stopwatch.record("", "", status=status, reason=attempt.reason)
            yield replace(attempt, record=record)

    def _blank(self, rival: Rival, before: Attempt | None, procedure: Chain) -> Attempt:
        earlier = tuple(s for s in before.chain if s.method.name != UNTOUCHED) if before else ()
        own = () if earlier and rival.step.method.name == UNTOUCHED else (rival.step, *procedure)
        inputs = before.inputs if before else self.setup.inputs
        if rival.unweighted:
            inputs = inputs.with_values(graph=inputs["graph"].unweighted())
        if not before and not rival.step.method.learns:  # its search is all that reads them
            inputs = self.setup.scored_only(inputs)
        return Attempt(rival, (*earlier, *own), inputs)

    def _fitted(
        self, slot: str, attempt: Attempt, before: Attempt | None, seconds: float
    ) -> Attempt:
        setup = self.setup
        seed = derive_seed("compare", setup.options.seed, "search", 0.0, 0)
        budget = Budget(setup.trials_for(slot), "sweep", seed, seconds)
        start = Pipeline(miscoverage=setup.options.miscoverage)
        if before is None:
            pipeline, held_out = self._refined(start, attempt, budget)
        else:
            assert before.pipeline is not None
            start = start if UNTOUCHED in before.pipeline.fits else before.pipeline
            pipeline = start.extend(attempt.chain[len(start.fits) :], attempt.inputs, budget)
            held_out = before.held_out
            if slot == "calibrate" and attempt.name != UNTOUCHED:
                seen = setup.scored_only(start.apply(attempt.inputs).inputs)
                held_out = cross_fitted(attempt.rival.step, seen, held_out, budget)
        prediction = pipeline.apply(attempt.inputs).prediction
        if slot != "score":
            check = checked_matrix if setup.problem.target.is_values else checked_probs
            check(prediction, f"The output of {attempt.name}")
        own = pipeline.fits.get(attempt.name)
        return replace(
            attempt,
            pipeline=pipeline,
            cut_short=own is not None and own.cut_short,
            held_out=held_out,
            test=prediction[setup.split.test],
        )

    def _refined(
        self, start: Pipeline, attempt: Attempt, budget: Budget
    ) -> tuple[Pipeline, Floats]:
        """The fitted refiner, and its rows at the scorer's nodes, out of fold."""
        setup, step, inputs = self.setup, attempt.rival.step, attempt.inputs
        objective = OBJECTIVES["nll"] if attempt.rival.for_nll else setup.goal.objective
        search = FoldedSearch(objective, setup.scorer.folds)
        if _is_searched(step) and PERIODS not in inputs:  # with periods, each has its own search
            found = start.extend((step,), setup.scored_only(inputs), budget, search.objective)
            pipeline = found.extend((), inputs, budget)
        else:
            pipeline = start.extend((step,), inputs, budget, objective)
        if search.rows is not None:
            return pipeline, search.rows
        return pipeline, pipeline.apply(inputs).prediction[setup.scorer.truth.index]


def _is_searched(step: Step) -> bool:
    method = step.method
    return bool(method.space.keys() - step.options.keys()) or Trait.ONLY_TUNES in method.traits
