"""One stage's methods against each other: which enter, the time each gets, and which wins."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nodehone.conformal.chains import for_scoring, scores_of
from nodehone.conformal.scores import ClassScores
from nodehone.core.chain import Step, chain_name
from nodehone.core.errors import InapplicableError
from nodehone.core.inputs import Inputs
from nodehone.core.method import METHODS, UNTOUCHED, Method, method_of
from nodehone.core.probability import floored_log
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Array, Floats, Options
from nodehone.store.fitted_chain import params_text
from nodehone.store.recommendation import Candidate
from nodehone.study.compare import evidence
from nodehone.study.compare.arena import Arena, Prefix
from nodehone.study.task import TASKS
from nodehone.tuning.fitting import advance


@dataclass(frozen=True)
class Stage:
    """``leaders`` run first, so a short budget reaches them; the first is the baseline."""

    name: str
    task: str
    metric: str
    leaders: tuple[str, ...]
    time_share: float
    most_trials: float = float("inf")


STAGES = (
    Stage("refine", "refine", "accuracy", (UNTOUCHED, "appnp", "pts", "ppr_prob"), 0.7),
    Stage("calibrate", "calibrate", "nll", (UNTOUCHED, "temperature"), 0.15),
    # A score has one or two parameters, and each trial scores every node.
    Stage("score", "conformal", "set_size", ("tps", "aps", "daps"), 0.15, most_trials=40),
)
_NOT_BY_DEFAULT = {"slow", "ablation"}
_ALL_PAIRS_NODES = 20_000


def entrants(stage: Stage, named: Sequence[str], nodes: int) -> list[Method]:
    """The stage's baseline, and the ``named`` methods or else all that are quick enough."""
    stages = [stage.name for stage in STAGES]
    if named:
        methods = [method_of(stages, name, "`methods`") for name in dict.fromkeys(named)]
    else:
        unwanted = _NOT_BY_DEFAULT | ({"all_pairs"} if nodes > _ALL_PAIRS_NODES else set())
        methods = [m for m in METHODS.entries().values() if not unwanted & set(m.traits)]
    baseline, *leaders = stage.leaders
    rivals = [
        method
        for method in methods
        if method.stage == stage.name and method.name != baseline
        if "regression" not in method.traits
    ]
    rivals.sort(key=lambda m: leaders.index(m.name) if m.name in leaders else len(leaders))
    return [METHODS.get(baseline), *rivals]


@dataclass(frozen=True)
class _Run:
    """A fitted method. ``choice`` and ``test`` hold the stage's metric, node by node."""

    candidate: Candidate
    method: Method
    params: Options
    choice: Array | None = None
    test: Array | None = None


@dataclass(frozen=True)
class Contest:
    """``started`` hears each method's name. No search starts a trial after ``deadline``."""

    arena: Arena
    stage: Stage
    prefix: Prefix
    trials: int
    miscoverage: float
    deadline: float
    started: Callable[[str], None]

    def hold(self, methods: list[Method]) -> tuple[list[Candidate], Prefix]:
        """Every method's figures, and the prefix extended by the winner."""
        inputs = for_scoring(self.prefix.inputs, self.miscoverage)
        able = [all(name in inputs for name in m.inputs(required_only=True)) for m in methods]
        runs = [
            self._run(method, sum(able[n:]) if able[n] else 0, is_baseline=n == 0)
            for n, method in enumerate(methods)
        ]
        finished = [run for run in runs if run.candidate.reason is None]
        if self.stage.name == "score":
            winner = min(finished, key=lambda run: run.candidate.choice_value or 0)
        else:
            finished = self._against_baseline(finished)
            winner = self._clear_winner(finished)
        candidates = {run.method.name: run.candidate for run in (*runs, *finished)}
        candidates[winner.method.name] = replace(winner.candidate, chosen=True)
        return list(candidates.values()), self._extended(winner)

    def _run(self, method: Method, waiting: int, *, is_baseline: bool) -> _Run:
        """The time left is shared among ``waiting`` methods; 0 marks one that lacks an input."""
        task, before = TASKS.get(self.stage.task), self.prefix.chain
        chain = before if before and method.name == UNTOUCHED else (*before, Step(method))
        label = chain_name(chain)
        self.started(label)
        options = task.schema.model_construct().task_options()
        if self.stage.name == "score":
            options["miscoverage"] = self.miscoverage
        seconds = (self.deadline - time.monotonic()) / max(waiting, 1)
        trials = min(self.trials, self.stage.most_trials)
        spec: dict[str, Any] = {"options": options, "trials": trials, "seconds": seconds}
        if waiting and seconds <= 0 and method.name not in self.stage.leaders[:2]:
            spec["skip"] = "The time budget was spent before its turn; raise `seconds`."
        candidate = Candidate(self.stage.name, method.name, self.stage.metric)
        try:
            fits, probs = self.arena.evaluate(task, self.prefix, chain, label, spec)
        except Exception as error:  # one method's failure must not cost the user all the others
            if is_baseline:
                raise
            reason = str(error) if isinstance(error, InapplicableError) else f"Failed: {error!r}"
            return _Run(replace(candidate, reason=reason), method, {})
        params = fits.get(method.name, {})
        candidate = replace(candidate, params=params_text(params))
        if probs is None:
            return _Run(self._with_set_sizes(candidate, method, params), method, params)
        choice, test = (self._by_node(probs, part) for part in ("choice", "test"))
        return _Run(candidate, method, params, choice, test)

    def _by_node(self, probs: Floats, part: str) -> Array:
        truth = self.arena.dataset.labels_of(self.arena.split.part(part))
        if self.stage.metric == "accuracy":
            return probs[truth.index].argmax(axis=1) == truth.values
        return -floored_log(probs[truth.index, truth.values])

    def _with_set_sizes(self, candidate: Candidate, method: Method, params: Options) -> Candidate:
        scores = class_scores(method, self.prefix.inputs, params, self.miscoverage)
        choice, (value, low, high) = (
            evidence.set_size(
                scores, scores[nodes, self.arena.problem.labels[nodes]], self.miscoverage
            )
            for nodes in map(self.arena.split.part, ("choice", "test"))
        )
        return replace(candidate, choice_value=choice[0], value=value, ci_low=low, ci_high=high)

    def _against_baseline(self, runs: list[_Run]) -> list[_Run]:
        choice = np.stack([np.asarray(run.choice, np.float64) for run in runs], axis=1)
        rng = derive_rng("choice", self.stage.name, self.arena.seed)
        p_values = evidence.adjusted_p_values(self._sign * (choice - choice[:, :1]), rng)
        measured = []
        for number, run in enumerate(runs):
            test, baseline = np.asarray(run.test), np.asarray(runs[0].test)
            if test.dtype == bool:
                value, change = evidence.rate(test), evidence.rate_difference(test, baseline)
            else:
                value, change = evidence.mean(test), evidence.mean(test - baseline)
            figures: dict[str, Any] = {"choice_value": float(choice[:, number].mean())}
            figures |= zip(("value", "ci_low", "ci_high"), value, strict=True)
            if number:
                names = ("difference", "difference_low", "difference_high", "p_adjusted")
                figures |= zip(names, map(float, (*change, p_values[number])), strict=True)
            measured.append(replace(run, candidate=replace(run.candidate, **figures)))
        return measured

    @property
    def _sign(self) -> int:
        return 1 if self.stage.metric == "accuracy" else -1

    def _clear_winner(self, runs: list[_Run]) -> _Run:
        """The best on the choice nodes of those that clearly beat the baseline there, if any."""
        clear = [run for run in runs if (run.candidate.p_adjusted or 1) <= evidence.CLEAR]
        return max(clear or runs[:1], key=lambda r: self._sign * (r.candidate.choice_value or 0))

    def _extended(self, winner: _Run) -> Prefix:
        method, prefix = winner.method, self.prefix
        if method.name == UNTOUCHED:
            return prefix
        scores = self.stage.name == "score"
        return Prefix(
            (*prefix.chain, Step(method)),
            {**prefix.params, method.name: winner.params},
            prefix.inputs if scores else advance(method, prefix.inputs, winner.params),
        )


def class_scores(method: Method, inputs: Inputs, params: Options, miscoverage: float) -> Floats:
    """The conformal score of every class at every node."""
    scores = scores_of(method, for_scoring(inputs, miscoverage), params)
    assert isinstance(scores, ClassScores)
    return scores.matrix
