"""Whether the promises held in the past: each period under the thresholds of the one before."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Self

import numpy as np

from nodehone.comparison.decisions import confidence_if_alone, decision_threshold, with_references
from nodehone.comparison.regions import covers, regions_of, without_limits
from nodehone.comparison.setup import Setup
from nodehone.comparison.survey import Doubt
from nodehone.core.roles import Labels
from nodehone.core.types import Array, Bools, Floats
from nodehone.pipeline.output import Output
from nodehone.store.fitted_chain import StoredCalibration
from nodehone.store.recommendation import PeriodFigures

# Standard errors by which one period, or all together, may miss: one-sided tests at 1% and 5%.
_ONE_PERIOD, _ALL_PERIODS = 2.33, 1.645


@dataclass(frozen=True, eq=False)
class Backtest:
    """``regions`` are the sets or intervals of the periods that were tested, with their labels."""

    periods: list[PeriodFigures]
    regions: list[tuple[Labels, Array]]
    doubt: Doubt | None

    @classmethod
    def of(cls, setup: Setup, output: Output) -> Self:
        """The first period had no labels to fit on, so it sets no threshold unless it must."""
        if (periods := setup.sampling.periods) is None:
            return cls([], [], None)
        numbers = periods.of_row[setup.split.val]
        parts = [setup.val[numbers == number] for number in np.unique(numbers)]
        parts += [setup.test] * (not len(setup.problem.role("audit")))
        figures = [_described(setup, output, part) for part in parts]
        regions, misses = [], []
        for number, (before, labels) in list(enumerate(pairwise(parts), 1))[len(parts) > 2 :]:
            found = regions_of(output, before, labels.index)
            figures[number], own = _tested(setup, output, before, labels, found)
            regions.append((labels, found))
            misses.append(own)
        is_audited = parts[-1] is not setup.test
        return cls(figures, regions, None if is_audited else _doubt(np.array(misses)))

    def in_order(self, setup: Setup, regions: Array) -> Array:
        """``regions``, in which no labelled node has a threshold that a later label set."""
        if not self.periods:
            return regions
        earlier = np.zeros(len(regions), bool)
        earlier[np.append(setup.split.train, setup.split.val)] = True
        regions = without_limits(regions, earlier)
        for labels, found in self.regions:
            regions[labels.index] = found
        return regions


def _described(setup: Setup, output: Output, labels: Labels, **figures: float) -> PeriodFigures:
    assert labels.time is not None
    goal, own = setup.goal, setup.problem.prediction
    before, after = (
        goal.estimate(goal.name, rows[labels.index], labels)[0] for rows in (own, output.prediction)
    )
    start, end = (_time_text(t, setup.problem.time_is_date) for t in np.sort(labels.time)[[0, -1]])
    return PeriodFigures(start, end, len(labels), before, after, **figures)


def _tested(
    setup: Setup, output: Output, before: Labels, labels: Labels, regions: Array
) -> tuple[PeriodFigures, list[float]]:
    """Also how many standard errors the misses, those of a rare class, and the errors are over."""
    options, goal, problem = setup.options, setup.goal, setup.problem
    missed, everyone = ~covers(regions, labels.values), np.ones(len(labels), bool)

    def excess(failed: Bools, among: Bools, level: float, calibrated: float) -> tuple[float, float]:
        if not among.any() or not calibrated:
            return np.nan, 0
        part = labels[among]
        share = float(np.average(failed[among], weights=part.weight))
        error = np.sqrt(level * (1 - level) * (1 / part.effective_size + 1 / calibrated))
        return share, float((share - level) / error)

    share, overall = excess(missed, everyone, options.miscoverage, before.effective_size)
    figures, of_rare, of_errors = {"coverage": 1 - share}, 0.0, 0.0
    if setup.is_classwise:
        count = before[before.values == goal.rare].effective_size
        share, of_rare = excess(missed, labels.values == goal.rare, options.miscoverage, count)
        figures["rare_coverage"] = 1 - share
    if problem.classes:
        rows, blank = output.prediction[labels.index], StoredCalibration([], np.empty(0))
        stored = with_references(blank, problem, output.prediction, before)
        confidence = confidence_if_alone(rows, regions)
        least = decision_threshold(stored, confidence, options.max_error, labels.weight)
        decided, wrong = confidence >= least, rows.argmax(axis=1) != labels.values
        figures["decided"] = float(np.average(decided, weights=labels.weight))
        count = figures["decided"] * before.effective_size
        figures["errors"], of_errors = excess(wrong, decided, options.max_error, count)
    return _described(setup, output, labels, **figures), [overall, of_rare, of_errors]


def _doubt(misses: Floats) -> Doubt | None:
    """``misses`` has a row for each period, and a column for each promise."""
    together = misses.sum(axis=0) / np.sqrt(len(misses))
    failed = (misses.max(axis=0) > _ONE_PERIOD) | (together > _ALL_PERIODS)
    if not failed.any():
        return None
    what = (
        "the coverage fell short" if failed[:2].any() else "the decided nodes had too many errors"
    )
    return Doubt(f"Under the thresholds of the period before, {what} in the past.")


def _time_text(time: float, is_date: bool) -> str:
    if not is_date:
        return f"{time:.12g}"
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=time)
    return f"{moment:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
