"""What the cross-validated rows say of the rivals: who gains, who harms, and who ties."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from nodehone.calibration.temperature import best_temperature
from nodehone.comparison.goal import Goal, sign_of
from nodehone.conformal.scores import remembered
from nodehone.core.probability import floored_log, softmax
from nodehone.core.roles import Labels
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Floats, Ints
from nodehone.pipeline.objectives import FOR_TWO_CLASSES
from nodehone.report.advice import change_text, metric_name
from nodehone.stats.nodes import Estimate, adjusted_p_values, by_group, mean

_OF_CONFIDENCE = ("nll", "brier")
_NEGLIGIBLE = 1e-3  # with many labels, even a loss that matters to nobody is clear


@dataclass(frozen=True)
class Scorer:
    """All rows are those of the nodes of ``truth``, out of fold.

    ``judges`` are some of them, weighted to stand for the nodes to score, if ``truth`` does not.
    """

    goal: Goal
    truth: Labels
    folds: Ints
    seed: int
    judges: Labels | None = None
    _memos: dict[int, dict[str, Any]] = field(default_factory=dict, repr=False, compare=False)

    def _memo(self, rows: Floats) -> dict[str, Any]:
        """What is known of ``rows``, for as long as they exist. Each is compared many times."""
        if id(rows) not in self._memos:
            weakref.finalize(rows, self._memos.pop, id(rows), None)
        return self._memos.setdefault(id(rows), {})

    @property
    def guarded(self) -> list[str]:
        """The metrics in which no chain may be clearly worse than the user's own predictions."""
        further = ("nll", "roc_auc") if self.goal.rare is not None else ()
        return list(dict.fromkeys((self.goal.name, *further)))

    @cached_property
    def _ranked_folds(self) -> list[Ints]:
        """The places of each fold's nodes, for the folds in which there is anything to rank."""
        folds, labels = self.folds, self.truth.values
        places = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
        return [each for each in places if np.ptp(labels[each])] or [np.arange(len(labels))]

    def _merits(self, metric: str, rows: Floats) -> Floats:
        return remembered(self._memo(rows), metric, lambda: self._new_merits(metric, rows))

    def _new_merits(self, metric: str, rows: Floats) -> Floats:
        """One for each node, or for each group.

        Ranks are taken within a fold. Each fold's rows come from another fit, so ranking them
        together would count against any method that is fitted, even one that keeps the order.
        """
        goal, truth = self.goal, self.truth
        if metric not in FOR_TWO_CLASSES:
            return by_group(goal.merits(metric, rows, truth), truth.group)
        folds = self._ranked_folds
        merits = np.concatenate([goal.merits(metric, rows[f], truth[f]) for f in folds])
        return by_group(merits, truth[np.concatenate(folds)].group)

    def merit(self, metric: str, rows: Floats) -> float:
        return float(self._merits(metric, rows).mean())

    def gain(self, metric: str, rows: Floats, baseline: Floats) -> Estimate:
        if metric not in FOR_TWO_CLASSES:
            return self.goal.gain(metric, rows, baseline, self.truth)
        return mean(self._merits(metric, rows) - self._merits(metric, baseline))

    def value(self, metric: str, rows: Floats) -> float:
        return sign_of(metric) * self.merit(metric, rows)

    def tempered(self, rows: Floats) -> Floats:
        """At the best temperature, so that a refiner is not judged on what a calibrator mends."""
        logits, truth = floored_log(rows), self.truth
        best = partial(best_temperature, logits, truth.values, truth.weight)
        return softmax(logits / remembered(self._memo(rows), "temperature", best))

    def as_judged(self, metric: str, rows: Floats) -> Floats:
        """A refiner's ``rows``, :meth:`tempered` if the ``metric`` is one of confidence."""
        return self.tempered(rows) if metric in _OF_CONFIDENCE else rows

    def p_values(self, metric: str, rivals: Sequence[Floats], baseline: Floats) -> Floats:
        """For each rival: might it be no better than ``baseline``? Trying many is paid for."""
        merits = np.stack([self._merits(metric, rows) for rows in (baseline, *rivals)], axis=1)
        gains = merits[:, 1:] - merits[:, :1]
        gains[np.abs(gains) < 1e-6] = 0  # a search runs in float32
        return adjusted_p_values(gains, derive_rng("choice", metric, self.seed))

    def shortfall(
        self, metrics: Sequence[str], rows: Floats, baseline: Floats, *, by_how_much: bool = False
    ) -> str | None:
        """The first of ``metrics`` in which ``rows`` are clearly worse, in words."""
        for metric in metrics:
            gain, _, high = self.gain(metric, rows, baseline)
            if high < 0 and gain < -_NEGLIGIBLE * abs(self.merit(metric, baseline)):
                amount = f"worse by {change_text(-gain, metric)}"
                return f"{metric_name(metric)} is {amount if by_how_much else 'clearly worse'}"
        if not self.judges:
            return None
        places = self.truth.index.searchsorted(self.judges.index)
        alone = Scorer(self.goal, self.judges, self.folds[places], self.seed)
        found = alone.shortfall(metrics, rows[places], baseline[places])
        return found and f"{found} on the nodes to score"
