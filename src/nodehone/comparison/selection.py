"""Choosing a refiner and a calibrator by cross-validation, and giving each rival its verdict."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import filterfalse
from typing import Any

import numpy as np

from nodehone.comparison.attempts import Attempt, Search
from nodehone.comparison.cross_validation import cross_fitted
from nodehone.comparison.options import FEW_LABELS, Rival, rivals_with
from nodehone.comparison.scoring import Scorer
from nodehone.comparison.screening import Screening, is_screened
from nodehone.comparison.setup import Setup
from nodehone.core.deadline import OutOfTimeError, stopping_at
from nodehone.core.method import UNTOUCHED
from nodehone.core.traits import Trait
from nodehone.core.types import Floats
from nodehone.pipeline.folds import FOLDS
from nodehone.pipeline.objectives import FOR_TWO_CLASSES
from nodehone.pipeline.search import Budget
from nodehone.report.advice import metric_name
from nodehone.stats.nodes import CLEAR
from nodehone.store.params import params_text
from nodehone.store.recommendation import CHOSEN, HARMFUL, LOST, NOT_TRIED, TIED, Candidate

_OF_COUNTS = ("accuracy", "balanced_accuracy", "macro_f1")
_WORTH_KNOWING = 0.05  # a gain, in a rate or relative to a loss, that labels should rule out
_FEW_OF_A_CLASS = 20
_ENOUGH_TO_PROVE = 300  # labels of a rare class; with fewer, 4 points of ROC AUC are often unclear


@dataclass(frozen=True, eq=False)
class Round:
    """One slot's attempts, their rows in the table of candidates, and the one that won."""

    attempts: list[Attempt]
    candidates: list[Candidate]
    winner: Attempt


def candidate_of(slot: str, attempt: Attempt, metric: str, **figures: Any) -> Candidate:
    candidate = Candidate(slot, attempt.name, metric, variant=attempt.rival.variant, **figures)
    if attempt.pipeline is None:
        return replace(candidate, reason=attempt.reason, verdict=NOT_TRIED, why=attempt.reason)
    params = params_text(attempt.pipeline.params.get(attempt.name, {}))
    return replace(candidate, params=params, chosen=candidate.verdict == CHOSEN)


def after(refiner: Attempt, rivals: Iterable[Rival]) -> list[Rival]:
    """``rivals``, skipped where cross-validation could not judge them."""
    learners = [step.method.name for step in refiner.chain if step.method.learns]
    skip_reason = (
        f"It reads the neighbours' predictions, into which {''.join(learners)} has put the node's "
        "own label, so cross-validation would flatter it."
    )
    return [
        replace(r, skip_reason=r.skip_reason or skip_reason)
        if learners and "graph" in r.step.method.inputs()
        else r
        for r in rivals
    ]


@dataclass(frozen=True)
class Selection:
    search: Search

    @property
    def setup(self) -> Setup:
        return self.search.setup

    @property
    def scorer(self) -> Scorer:
        return self.setup.scorer

    def choose(self, refiners: list[Rival], calibrators: list[Rival]) -> tuple[Round, Round]:
        """The best refiner that some calibrator, or none, makes into a harmless chain."""
        rescaled = self._rescaled(calibrators)
        attempts = self._refiners(self._with_enough_labels(refiners))
        harms = {a: self.setup.harm(a.held_out, tempered=True) for a in _finished(attempts)[1:]}
        p_values, ranked = self._ranked(_finished(attempts), harms, rescaled)
        if favourite := self._favourite(harms, ranked[0]):
            ranked = [favourite, *(attempt for attempt in ranked if attempt is not favourite)]
        for refiner in ranked:
            calibration = self._calibration(
                refiner.continued(), self._with_enough_labels(calibrators)
            )
            if calibration is not None:
                break
            harms[refiner] = self.setup.harm(refiner.held_out)
        assert calibration is not None  # the last refiner is `none`, which harms nothing
        goal = self.setup.goal.name
        why = f"No refiner clearly improves {metric_name(goal)} without harm."
        if refiner.name != UNTOUCHED:
            why = f"The best {metric_name(goal)} of those that clearly beat your predictions."
            if refiner is favourite:
                why = (
                    f"Ahead in {metric_name(goal)} and in NLL. The rare class has too few labels "
                    "to ask for more."
                )
            elif p_values[refiner] > CLEAR:
                why = f"Better in {metric_name(goal)}, and clearly better in NLL."
        return self._round("refine", goal, attempts, refiner, why, harms, p_values), calibration

    def cannot_tell(self, refinement: Round) -> bool:
        """Whether the labels are too few to rule out a gain that would matter."""
        goal, truth = self.setup.goal, self.scorer.truth
        few_rare = goal.uneven and self._rare_labels < _FEW_OF_A_CLASS
        if truth.effective_size < FEW_LABELS / 2 or few_rare:
            return True
        scale = abs(min(self.scorer.merit(goal.name, self.setup.own_rows), 0)) or 1
        tied = [c.verdict == TIED for c in refinement.candidates]
        rivals = (
            attempt for attempt, is_tied in zip(refinement.attempts, tied, strict=True) if is_tied
        )
        best = (self.scorer.gain(goal.name, a.held_out, self.setup.own_rows)[2] for a in rivals)
        return any(high > _WORTH_KNOWING * scale for high in best)

    @property
    def _rare_labels(self) -> int:
        return int(np.count_nonzero(self.scorer.truth.values == self.setup.goal.rare))

    def _with_enough_labels(self, rivals: list[Rival]) -> list[Rival]:
        skip_reason = (
            f"The rare class has {self._rare_labels} validation labels, too few to judge by."
        )
        if self.setup.sampling.stands_for_none:
            skip_reason = (
                "The labelled nodes are unlike the nodes to score, so they cannot judge it."
            )
        elif self.setup.goal.name not in FOR_TWO_CLASSES or self._rare_labels >= FOLDS:
            return rivals
        return [rivals[0], *(replace(rival, skip_reason=skip_reason) for rival in rivals[1:])]

    def _refiners(self, rivals: list[Rival]) -> list[Attempt]:
        """A learner that harms NLL to serve the objective gets a second attempt, for NLL."""
        attempts = self._best_kept(self._promising(rivals), self.setup.goal.name)
        again = [
            replace(attempt.rival, for_nll=True)
            for attempt in _finished(attempts)
            if self.setup.goal.name in _OF_COUNTS[1:]
            and attempt.rival.step.method.learns
            and self.scorer.shortfall(
                ["nll"], self.scorer.tempered(attempt.held_out), self.setup.own_rows
            )
        ]
        return attempts + self._best_kept(self.search.attempts("refine", again), "nll")

    def _promising(self, rivals: list[Rival]) -> Iterator[Attempt]:
        """On a large graph the learners run first, and then those that a part of it speaks for."""
        search, goal = self.search, self.setup.goal.name
        later = list(filter(is_screened, rivals))
        if all(r.skip_reason for r in later) or (screening := Screening.of(search)) is None:
            yield from search.attempts("refine", rivals)
            return
        early = replace(search, deadline=(time.monotonic() + search.deadline) / 2)
        first = self._best_kept(early.attempts("refine", filterfalse(is_screened, rivals)), goal)
        leader = max(_finished(first), key=lambda a: self.scorer.merit(goal, a.held_out))
        is_sound = leader is not first[0] and not self.setup.harm(leader.held_out, tempered=True)
        search.on_start(f"the other refiners, on {len(screening.nodes):,} nodes")
        later = screening.screened(later, leader if is_sound else None)
        del leader, screening  # so that a better attempt frees the leader's output
        while first:
            yield first.pop(0)
        yield from search.attempts("refine", later)

    def _best_kept(self, attempts: Iterable[Attempt], metric: str) -> list[Attempt]:
        """Only the likely winner keeps its output, which is as large as the prediction."""
        done: list[Attempt] = []
        best = -np.inf
        for attempt in attempts:
            merit = self.scorer.merit(metric, attempt.held_out) if attempt.pipeline else -np.inf
            if merit > best:
                done, best = [*map(Attempt.released, done), attempt], merit
            else:
                done.append(attempt.released())
            del attempt  # or its output would outlive the next attempt
        return done

    def _ranked(
        self, attempts: list[Attempt], harms: dict[Attempt, str | None], rescaled: list[Floats]
    ) -> tuple[dict[Attempt, float], list[Attempt]]:
        """The rivals' p-values, and those that clearly gain, best first; then the baseline."""
        scorer, goal, (baseline, *rivals) = self.scorer, self.setup.goal.name, attempts
        rows = {a: self._as_scored(goal, a) for a in attempts}
        merits = {a: scorer.merit(goal, rows[a]) for a in attempts}
        blind = max([rows[baseline], *rescaled], key=partial(scorer.merit, goal))
        tested = scorer.p_values(goal, [rows[a] for a in rivals], blind)
        clear = tested <= CLEAR
        if goal in _OF_COUNTS and scorer.truth.effective_size < FEW_LABELS:
            # A count of hits throws away how near each miss was, which few labels cannot afford.
            own, *tempered = (scorer.tempered(a.held_out) for a in attempts)
            ahead = np.array([merits[a] > merits[baseline] for a in rivals], bool)
            clear |= ahead & (scorer.p_values("nll", tempered, own) <= CLEAR)
        gaining = [a for a, gains in zip(rivals, clear, strict=True) if gains and not harms[a]]
        gaining.sort(key=lambda attempt: -merits[attempt])
        return dict(zip(rivals, tested.tolist(), strict=True)), [*gaining, baseline]

    def _favourite(self, harms: dict[Attempt, str | None], leader: Attempt) -> Attempt | None:
        """A learner that takes the ``leader``'s place, where a rare class has few labels.

        Those labels would leave most real gains unproven, and they are worth the most to a refiner
        that spreads them. So it need only be ahead of a recalibration, in the objective and in
        NLL, and not clearly behind the leader.
        """
        scorer, goal = self.scorer, self.setup.goal.name
        learners = [a for a, harm in harms.items() if not harm and a.rival.step.method.learns]
        is_short = self.setup.goal.uneven and self._rare_labels < _ENOUGH_TO_PROVE
        if goal not in FOR_TWO_CLASSES or not is_short or not learners or leader in learners:
            return None
        best = max(learners, key=lambda attempt: scorer.merit(goal, attempt.held_out))
        blind = [self.setup.own_rows, *self._rescaled(rivals_with(Trait.GRAPH_FREE_CONTROL))]
        is_ahead = all(
            scorer.merit(metric, scorer.tempered(best.held_out))
            > max(scorer.merit(metric, scorer.tempered(rows)) for rows in blind)
            for metric in (goal, "nll")
        )
        is_behind = scorer.shortfall([goal], best.held_out, leader.held_out)
        return best if is_ahead and not is_behind else None

    def _rescaled(self, calibrators: list[Rival]) -> list[Floats]:
        """What a recalibration gains without the graph. A refiner must clearly gain more."""
        steps = [
            r.step for r in calibrators if r.has(Trait.GRAPH_FREE_CONTROL) and not r.skip_reason
        ]
        inputs = self.setup.scored_only(self.setup.inputs)
        found = []
        with suppress(OutOfTimeError), stopping_at(self.search.deadline):  # then no refiner runs
            found = [cross_fitted(step, inputs, self.setup.own_rows, Budget()) for step in steps]
        return [rows for rows in found if not self.setup.harm(rows)]

    def _as_scored(self, metric: str, attempt: Attempt) -> Floats:
        is_refiner = attempt.rival.step.method.slot == "refine"
        return self.scorer.as_judged(metric, attempt.held_out) if is_refiner else attempt.held_out

    def _calibration(self, refiner: Attempt, rivals: list[Rival]) -> Round | None:
        """None if every chain that starts with ``refiner`` does harm."""
        scorer, goal = self.scorer, self.setup.goal
        if self.setup.problem.target.is_values:
            return Round([], [], refiner)
        harm = self.setup.harm(refiner.held_out)
        if harm and not any(rival.has(Trait.MENDS_CONFIDENCE) for rival in rivals):
            rivals = [*rivals, *rivals_with(Trait.MENDS_CONFIDENCE)]
        tried = self.search.attempts("calibrate", after(refiner, rivals), refiner)
        attempts = list(map(Attempt.released, tried))  # the winner's output is quickly made again
        baseline, *others = _finished(attempts)
        kept = [goal.name, *["balanced_accuracy"] * goal.guards_rare_classes]
        harms = {baseline: harm}
        for attempt in others:
            undoes = scorer.shortfall(kept, attempt.held_out, refiner.held_out)
            harms[attempt] = self.setup.harm(attempt.held_out) or (undoes and f"With it, {undoes}.")
        tested = scorer.p_values("nll", [a.held_out for a in others], baseline.held_out)
        p_values = dict(zip(others, tested.tolist(), strict=True))
        fit = [a for a in others if not harms[a] and (harm or p_values[a] <= CLEAR)]
        if fit:
            winner = max(fit, key=lambda attempt: scorer.merit("nll", attempt.held_out))
            why = "The lowest NLL of those that clearly lower it, and do no harm."
        elif harm:
            return None
        else:
            winner, why = baseline, "No calibrator clearly lowers NLL without harm."
        done = self._round("calibrate", "nll", attempts, winner, why, harms, p_values)
        return replace(done, winner=_continuing(refiner, winner))

    def _round(
        self,
        slot: str,
        metric: str,
        attempts: list[Attempt],
        winner: Attempt,
        why: str,
        harms: dict[Attempt, str | None],
        p_values: dict[Attempt, float],
    ) -> Round:
        def as_scored(attempt: Attempt) -> Floats:
            return self._as_scored(metric, attempt) if slot == "refine" else attempt.held_out

        def verdict(attempt: Attempt) -> tuple[str, str]:
            if attempt is winner:
                return CHOSEN, why
            if harm := harms.get(attempt):
                return HARMFUL, harm
            if shortfall := self.scorer.shortfall(
                [metric], as_scored(attempt), best, by_how_much=True
            ):
                return LOST, f"Against {winner.name}, {shortfall}."
            if winner.name == UNTOUCHED:
                return TIED, "Not clearly better than doing without it."
            return TIED, f"Too close to {winner.name} to tell apart."

        best, candidates = as_scored(winner), []
        baseline = attempts[0]
        for attempt in attempts:
            figures: dict[str, Any] = {}
            if attempt.pipeline is not None:
                figures = self._on_test_nodes(metric, attempt, baseline)
                figures |= zip(("verdict", "why"), verdict(attempt), strict=True)
                figures["choice_value"] = self.scorer.value(metric, as_scored(attempt))
                figures["p_adjusted"] = p_values.get(attempt)
            candidates.append(candidate_of(slot, attempt, metric, **figures))
        return Round(attempts, candidates, winner)

    def _on_test_nodes(self, metric: str, attempt: Attempt, baseline: Attempt) -> dict[str, Any]:
        goal, truth = self.setup.goal, self.setup.test
        value = goal.estimate(metric, attempt.test, truth)
        figures = dict(zip(("value", "ci_low", "ci_high"), value, strict=True))
        if attempt is not baseline:
            change = goal.difference(metric, attempt.test, baseline.test, truth)
            figures |= zip(("difference", "difference_low", "difference_high"), change, strict=True)
        return figures


def _finished(attempts: list[Attempt]) -> list[Attempt]:
    return [attempt for attempt in attempts if attempt.pipeline is not None]


def _continuing(refiner: Attempt, calibrator: Attempt) -> Attempt:
    """``calibrator``, with its output for all nodes."""
    if calibrator.name == UNTOUCHED:
        return replace(calibrator, pipeline=refiner.pipeline)
    if refiner.name == UNTOUCHED:
        return calibrator.continued()
    assert calibrator.pipeline is not None
    assert refiner.pipeline is not None
    pipeline = calibrator.pipeline.bare().resumed(refiner.pipeline, calibrator.inputs)
    return replace(calibrator, pipeline=pipeline)
