"""Choosing one slot's method: which are tried, the time each gets, and which wins."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nodehone.comparison.problem import Problem
from nodehone.conformal.chains import check_labels
from nodehone.conformal.scores import ClassScores
from nodehone.core.chain import Chain, Step
from nodehone.core.checks import checked_probs
from nodehone.core.errors import InapplicableError
from nodehone.core.inputs import Inputs
from nodehone.core.method import METHODS, UNTOUCHED, Method, method_of
from nodehone.core.probability import floored_log
from nodehone.core.roles import Split
from nodehone.core.seeds import derive_rng, derive_seed
from nodehone.core.types import Array, Options
from nodehone.pipeline.output import Output
from nodehone.pipeline.pipeline import Pipeline
from nodehone.pipeline.search import Budget
from nodehone.stats import nodes as node_stats
from nodehone.store.fitted_chain import params_text
from nodehone.store.recommendation import Candidate
from nodehone.store.stopwatch import Stopwatch


@dataclass(frozen=True)
class Round:
    """How a slot is filled. ``leaders`` run first, so a short budget reaches them.

    The first of them is the baseline. ``task`` is the one that measures such methods in a study.
    """

    slot: str
    task: str
    metric: str
    leaders: tuple[str, ...]
    time_share: float
    most_trials: float = float("inf")


ROUNDS = (
    Round("refine", "refine", "accuracy", (UNTOUCHED, "appnp", "pts", "ppr_prob"), 0.7),
    Round("calibrate", "calibrate", "nll", (UNTOUCHED, "temperature"), 0.15),
    # A score has one or two parameters, and each trial scores every node.
    Round("score", "conformal", "set_size", ("tps", "aps", "daps"), 0.15, most_trials=40),
)
FAILED = "Failed"
_NOT_BY_DEFAULT = {"slow", "ablation"}
_ALL_PAIRS_NODES = 20_000


def checked_methods(names: Sequence[str]) -> list[str]:
    """The ``names``, if ``compare`` can try each."""
    slots = [round_.slot for round_ in ROUNDS]
    for name in names:
        check_labels(method_of(slots, name, "`methods`"), regression=False)
    return list(dict.fromkeys(names))


def methods_to_try(round_: Round, named: Sequence[str], nodes: int) -> list[Method]:
    """The baseline, and the ``named`` methods or else all that are quick enough."""
    unwanted = _NOT_BY_DEFAULT | ({"all_pairs"} if nodes > _ALL_PAIRS_NODES else set())
    quick = (m for m in METHODS.entries().values() if not unwanted & set(m.traits))
    methods = map(METHODS.get, named) if named else (m for m in quick if not m.for_values)
    baseline, *leaders = round_.leaders
    rivals = [m for m in methods if m.slot == round_.slot and m.name != baseline]
    rivals.sort(key=lambda m: leaders.index(m.name) if m.name in leaders else len(leaders))
    return [METHODS.get(baseline), *rivals]


@dataclass(frozen=True, eq=False)
class Attempt:
    """One method after the steps chosen so far. It has a ``pipeline`` unless it could not run.

    Attributes:
        cut_short: Whether the time budget ended its search, or left it out.
        choice, test: The round's metric at each node of those parts.
    """

    candidate: Candidate
    chain: Chain
    stopwatch: Stopwatch
    pipeline: Pipeline | None = None
    cut_short: bool = False
    choice: Array | None = None
    test: Array | None = None


@dataclass(frozen=True)
class Selection:
    """No search starts a trial after ``deadline``.

    ``started`` hears of each chain before it is fitted. ``ended`` gets its attempt while the
    pipeline still keeps its output, which is then let go.
    """

    round_: Round
    problem: Problem
    split: Split
    inputs: Inputs
    chosen: Pipeline
    trials: int
    deadline: float
    started: Callable[[Chain], None]
    ended: Callable[[Round, Attempt], None]

    def choose(self, methods: list[Method]) -> tuple[list[Attempt], Pipeline]:
        """Every method's figures, and the pipeline extended by the winner."""
        seen = self.chosen.apply(self.inputs).ready_for(methods[0], self.chosen.miscoverage).inputs
        given = seen.with_values(objective=True)  # which a refiner is handed as it is fitted
        able = [all(name in given for name in m.inputs(required_only=True)) for m in methods]
        attempts = []
        for number, method in enumerate(methods):
            attempt = self._attempt(method, sum(able[number:]) if able[number] else 0)
            self.ended(self.round_, attempt)
            attempts.append(replace(attempt, pipeline=attempt.pipeline and attempt.pipeline.bare()))
        finished = [attempt for attempt in attempts if attempt.pipeline]
        if self.round_.slot == "score":
            winner = min(finished, key=lambda attempt: attempt.candidate.choice_value or 0)
        else:
            finished = self._against_baseline(finished)
            winner = self._clear_winner(finished)
        name = winner.candidate.method
        by_name = {attempt.candidate.method: attempt for attempt in (*attempts, *finished)}
        by_name[name] = replace(winner, candidate=replace(winner.candidate, chosen=True))
        assert winner.pipeline is not None
        extended = self.chosen if name == UNTOUCHED else winner.pipeline
        return list(by_name.values()), extended.extend((), self.inputs, Budget())

    def _attempt(self, method: Method, waiting: int) -> Attempt:
        """The time left is shared among ``waiting`` methods; 0 marks one that lacks an input."""
        before = tuple(map(Step, self.chosen.methods))
        steps = () if before and method.name == UNTOUCHED else (Step(method),)
        self.started((*before, *steps))
        candidate = Candidate(self.round_.slot, method.name, self.round_.metric)
        attempt = Attempt(candidate, (*before, *steps), Stopwatch())
        seconds = (self.deadline - time.monotonic()) / max(waiting, 1)
        if waiting and seconds <= 0 and method.name not in self.round_.leaders[:2]:
            reason = "The time budget was spent before its turn; raise `seconds`."
            return replace(attempt, candidate=replace(candidate, reason=reason), cut_short=True)
        trials = int(min(self.trials, self.round_.most_trials))
        seed = derive_seed("compare", self.inputs["seed"], "search", 0.0, 0)
        try:
            budget = Budget(trials, seed=seed, seconds=seconds)
            pipeline = self.chosen.extend(steps, self.inputs, budget)
            params = pipeline.params.get(method.name, {})
            measured = self._measured(attempt, pipeline.apply(self.inputs), params)
        except Exception as error:  # one method's failure must not cost the user all the others
            if method.name == self.round_.leaders[0]:
                raise
            reason = str(error) if isinstance(error, InapplicableError) else f"{FAILED}: {error!r}"
            return replace(attempt, candidate=replace(candidate, reason=reason))
        cut_short = bool(method.space) and len(pipeline.fits[method.name].trials) < trials
        return replace(measured, pipeline=pipeline, cut_short=cut_short)

    def _measured(self, attempt: Attempt, output: Output, params: Options) -> Attempt:
        candidate = replace(attempt.candidate, params=params_text(params))
        parts = [self.problem.labels_of(self.split.part(part)) for part in ("choice", "test")]
        if isinstance(scores := output.set_scores, ClassScores):
            true = (scores.of(part.index, part.values) for part in parts)
            on_choice, (value, low, high) = (
                node_stats.set_size(scores.matrix, each, self.chosen.miscoverage) for each in true
            )
            sizes = replace(
                candidate, choice_value=on_choice[0], value=value, ci_low=low, ci_high=high
            )
            return replace(attempt, candidate=sizes)
        probs = checked_probs(output.prediction, f"The output of {candidate.method}")
        choice, test = (
            probs[part.index].argmax(axis=1) == part.values
            if self.round_.metric == "accuracy"
            else -floored_log(probs[part.index, part.values])
            for part in parts
        )
        return replace(attempt, candidate=candidate, choice=choice, test=test)

    def _against_baseline(self, attempts: list[Attempt]) -> list[Attempt]:
        choice = np.stack([np.asarray(each.choice, np.float64) for each in attempts], axis=1)
        rng = derive_rng("choice", self.round_.slot, self.inputs["seed"])
        p_values = node_stats.adjusted_p_values(self._sign * (choice - choice[:, :1]), rng)
        measured = []
        for number, attempt in enumerate(attempts):
            test, baseline = np.asarray(attempt.test), np.asarray(attempts[0].test)
            if test.dtype == bool:
                value, change = node_stats.rate(test), node_stats.rate_difference(test, baseline)
            else:
                value, change = node_stats.mean(test), node_stats.mean(test - baseline)
            figures: dict[str, Any] = {"choice_value": float(choice[:, number].mean())}
            figures |= zip(("value", "ci_low", "ci_high"), value, strict=True)
            if number:
                names = ("difference", "difference_low", "difference_high", "p_adjusted")
                figures |= zip(names, map(float, (*change, p_values[number])), strict=True)
            measured.append(replace(attempt, candidate=replace(attempt.candidate, **figures)))
        return measured

    @property
    def _sign(self) -> int:
        return 1 if self.round_.metric == "accuracy" else -1

    def _clear_winner(self, attempts: list[Attempt]) -> Attempt:
        """The best on the choice nodes of those that clearly beat the baseline there, if any."""
        clear = [each for each in attempts if (each.candidate.p_adjusted or 1) <= node_stats.CLEAR]
        return max(
            clear or attempts[:1], key=lambda a: self._sign * (a.candidate.choice_value or 0)
        )
