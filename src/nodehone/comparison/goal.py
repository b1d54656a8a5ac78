"""What a comparison aims at: the objective, and why it is that one."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import entr

from nodehone.comparison.sampling import Sampling
from nodehone.core.errors import InputError
from nodehone.core.objective import ACCURACY, Objective
from nodehone.core.policy import NO_POLICY, Policy
from nodehone.core.problem import Problem
from nodehone.core.roles import Labels
from nodehone.core.target import Target
from nodehone.core.types import Array, Floats
from nodehone.metrics.budget import AT_BUDGET, precision_at_budget
from nodehone.metrics.catalog import METRICS
from nodehone.pipeline.objectives import OBJECTIVES, objective_name
from nodehone.stats import nodes as node_stats
from nodehone.stats.hits import as_counts
from nodehone.stats.influence import terms
from nodehone.stats.nodes import Estimate

_OF_ONE_CLASS = ("average_precision", AT_BUDGET)
_FEWEST_AT_THE_TOP = 50
_RARE = 1 / 3
_EVENNESS = float(entr([_RARE, 1 - _RARE]).sum() / np.log(2))


@dataclass(frozen=True)
class Goal:
    """Precision, of either kind, is that of the class in ``focus``, whichever column that is.

    Attributes:
        rare: The class with the smallest share among the nodes to score; for values, None.
        uneven: Whether the classes are so uneven that accuracy would hide the rare ones.
        policy, positive: With the name of the class that matters, if one does; and its number.
        top: The share of the nodes over which the precision at the budget is taken.
    """

    name: str
    reason: str
    rare: int | None = None
    uneven: bool = False
    policy: Policy = NO_POLICY
    positive: int | None = None
    top: float = 1

    @classmethod
    def of(
        cls,
        asked: str | None,
        target: Target,
        val: Labels,
        policy: Policy = NO_POLICY,
        to_score: int = 0,
    ) -> Self:
        """From the validation labels alone, so that the test labels decide nothing."""
        name, classes = objective_name(asked, target, "`objective`"), target.classes
        if not classes:
            return cls(name, "the labels are values", policy=policy.among(classes))
        counts = np.bincount(val.values, as_counts(val) if val else None, len(classes))
        rare = int(np.where((counts > 0) | (len(classes) == 2), counts, np.inf).argmin())
        uneven = bool(val) and _is_uneven(counts)
        needed_by = f'The objective "{name}"' * (name == AT_BUDGET)
        policy = policy.among(classes, classes[rare] if uneven else None, needed_by)
        positive = None if policy.positive is None else classes.index(policy.positive)
        if asked:
            reason = "you asked for it"
        elif uneven:
            name = "roc_auc" if len(classes) == 2 else "balanced_accuracy"
            share = counts[rare] / counts.sum()
            shown = f"only {share:.0%}" if share >= 0.01 else "under 1%"
            whole = "labels" if val.weight is None else "nodes to score"
            reason = f'the class "{classes[rare]}" has {shown} of the {whole}'
        elif positive is not None and len(classes) == 2:
            name, reason = "roc_auc", f'the nodes are ranked by the class "{policy.positive}"'
        else:
            reason = "the labels show no rare class"
        goal = cls(name, reason, rare, uneven, policy, positive)
        return goal._at_budget(to_score, val) if name == AT_BUDGET else goal

    def _at_budget(self, to_score: int, val: Labels) -> Self:
        """The top must hold enough labels to tell two rankings apart."""
        if self.policy.budget is None:
            raise InputError(
                f'`objective` is "{AT_BUDGET}", but there is no `budget`; say how many nodes you '
                "can review."
            )
        asked = self.policy.budget / max(to_score, 1)
        top = min(max(asked, _FEWEST_AT_THE_TOP / max(val.effective_size, 1)), 1)
        if top <= asked:
            return replace(self, top=top)
        reason = (
            f"{self.reason}. It is taken over the top {100 * top:.2g}% of the nodes, since fewer "
            "would hold too few labels"
        )
        return replace(self, top=top, reason=reason)

    @property
    def focus(self) -> int | None:
        """The class that matters, or else the rarest."""
        return self.rare if self.positive is None else self.positive

    @property
    def has_focus(self) -> bool:
        """Whether that class deserves figures of its own."""
        return self.uneven or self.positive is not None

    @property
    def objective(self) -> Objective:
        """What a refiner is tuned for."""
        if self.name not in _OF_ONE_CLASS:
            return OBJECTIVES[self.name]
        metric: Any = partial(precision_at_budget, share=self.top)
        metric = metric if self.name == AT_BUDGET else OBJECTIVES[self.name].of_rows

        def of_rows(rows: Floats, labels: Array, weights: Floats | None) -> float:
            return metric(*self._facing(self.name, rows, labels), weights)

        def score(output: Floats, val: Labels) -> float:
            return of_rows(output[val.index], val.values, val.weight)

        return Objective(score, maximize=True, name=self.name, of_rows=of_rows)

    def merits(self, metric: str, rows: Floats, truth: Labels) -> Floats:
        """Each node's part in ``metric``, signed so that more is better; 0 if it is undefined."""
        rows, labels = self._facing(metric, rows, truth.values)
        summands = terms(metric, rows, labels, truth.weight, **self._settings(metric)).summands
        return sign_of(metric) * np.nan_to_num(summands)

    def estimate(self, metric: str, rows: Floats, truth: Labels) -> Estimate:
        rows, labels = self._facing(metric, rows, truth.values)
        return node_stats.estimate(
            metric, rows, labels, truth.weight, truth.group, **self._settings(metric)
        )

    def difference(self, metric: str, rows: Floats, baseline: Floats, truth: Labels) -> Estimate:
        (own, labels), (other, _) = (
            self._facing(metric, r, truth.values) for r in (rows, baseline)
        )
        return node_stats.difference(
            metric, own, other, labels, truth.weight, truth.group, **self._settings(metric)
        )

    def gain(self, metric: str, rows: Floats, baseline: Floats, truth: Labels) -> Estimate:
        """The difference, signed so that more is better."""
        value, low, high = self.difference(metric, rows, baseline, truth)
        return (value, low, high) if sign_of(metric) > 0 else (0 - value, 0 - high, 0 - low)

    def _facing(self, metric: str, rows: Floats, labels: Array) -> tuple[Floats, Array]:
        if metric not in _OF_ONE_CLASS:
            return rows, labels
        risk = rows[:, self.focus]
        return np.stack([1 - risk, risk], axis=1), (labels == self.focus).astype(np.int64)

    def _settings(self, metric: str) -> dict[str, float]:
        return {"share": self.top} if metric == AT_BUDGET else {}

    @property
    def guards_rare_classes(self) -> bool:
        """Whether a calibrator must not trade their recall for NLL."""
        return self.uneven and self.name not in (ACCURACY, "nll", "brier")


def despite_doubt(policy: Policy, problem: Problem, sampling: Sampling) -> Policy:
    """If the labels are in doubt, the positive class is the one that the model seldom predicts.

    Among reviewed alerts, the class that matters can be the commoner one.
    """
    if not (sampling.doubt and problem.has_model and len(problem.classes) == 2):
        return policy
    counts = np.bincount(problem.prediction.argmax(axis=1), minlength=2)
    rare = problem.classes[counts.argmin()]
    return policy.among(problem.classes, rare) if _is_uneven(counts) else policy


def sign_of(metric: str) -> int:
    return 1 if METRICS.get(metric).better == "higher" else -1


def _is_uneven(counts: Array) -> bool:
    """Two classes are if one has under a third of the labels.

    More are if their evenness, the entropy over its largest value, is clearly below that of such
    a pair. Without "clearly", any few labels over many classes would count as uneven.
    """
    if len(counts) == 2:
        return bool(counts.min() < _RARE * counts.sum())
    shares, total = counts[counts > 0] / counts.sum(), counts.sum()
    entropy = entr(shares).sum()
    error = np.sqrt(shares @ np.square(np.log(shares) + entropy) / total)
    bias = (len(shares) - 1) / (2 * total)
    return bool(entropy + bias + 2 * error < _EVENNESS * np.log(len(shares)))
