"""What a comparison aims at: the objective, and why it is that one."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import entr

from nodehone.core.objective import ACCURACY, Objective
from nodehone.core.roles import Labels
from nodehone.core.target import Target
from nodehone.core.types import Array, Floats
from nodehone.pipeline.objectives import OBJECTIVES, objective_for
from nodehone.stats import nodes as node_stats
from nodehone.stats.influence import terms
from nodehone.stats.nodes import Estimate

_RARE = 1 / 3
_EVENNESS = float(entr([_RARE, 1 - _RARE]).sum() / np.log(2))


@dataclass(frozen=True)
class Goal:
    """Average precision is that of the ``rare`` class, whichever column that is.

    Attributes:
        rare: The class with the smallest share among the nodes to score; for values, None.
        uneven: Whether the classes are so uneven that accuracy would hide the rare ones.
    """

    name: str
    reason: str
    rare: int | None = None
    uneven: bool = False

    @classmethod
    def of(cls, asked: str | None, target: Target, val: Labels) -> Self:
        """From the validation labels alone, so that the test labels decide nothing."""
        name, classes = objective_for(asked, target, "`objective`").name, target.classes
        if target.is_values:
            return cls(name, "the labels are values")
        counts = np.bincount(val.values, val.weight, len(classes))
        counts = counts * (val.effective_size / counts.sum())
        rare = int(np.where((counts > 0) | (len(classes) == 2), counts, np.inf).argmin())
        uneven, share = _is_uneven(counts), counts[rare] / counts.sum()
        if asked:
            reason = "you asked for it"
        elif uneven:
            name = "roc_auc" if len(classes) == 2 else "balanced_accuracy"
            shown = f"only {share:.0%}" if share >= 0.01 else "under 1%"
            whole = "labels" if val.weight is None else "nodes to score"
            reason = f'the class "{classes[rare]}" has {shown} of the {whole}'
        else:
            reason = "the labels show no rare class"
        return cls(name, reason, rare, uneven)

    @property
    def objective(self) -> Objective:
        """What a refiner is tuned for."""
        plain = OBJECTIVES[self.name]
        if self.name != "average_precision":
            return plain

        def of_rows(rows: Floats, labels: Array, weights: Floats | None) -> float:
            assert plain.of_rows is not None
            return plain.of_rows(*self._facing(self.name, rows, labels), weights)

        def score(output: Floats, val: Labels) -> float:
            return of_rows(output[val.index], val.values, val.weight)

        return replace(plain, score=score, of_rows=of_rows)

    def merits(self, metric: str, rows: Floats, truth: Labels) -> Floats:
        """Each node's part in ``metric``, signed so that more is better; 0 if it is undefined."""
        summands = terms(metric, *self._facing(metric, rows, truth.values), truth.weight).summands
        return sign_of(metric) * np.nan_to_num(summands)

    def estimate(self, metric: str, rows: Floats, truth: Labels) -> Estimate:
        return node_stats.estimate(
            metric, *self._facing(metric, rows, truth.values), truth.weight, truth.group
        )

    def difference(self, metric: str, rows: Floats, baseline: Floats, truth: Labels) -> Estimate:
        (own, labels), (other, _) = (
            self._facing(metric, r, truth.values) for r in (rows, baseline)
        )
        return node_stats.difference(metric, own, other, labels, truth.weight, truth.group)

    def gain(self, metric: str, rows: Floats, baseline: Floats, truth: Labels) -> Estimate:
        """The difference, signed so that more is better."""
        value, low, high = self.difference(metric, rows, baseline, truth)
        return (value, low, high) if sign_of(metric) > 0 else (0 - value, 0 - high, 0 - low)

    def _facing(self, metric: str, rows: Floats, labels: Array) -> tuple[Floats, Array]:
        if metric != "average_precision":
            return rows, labels
        risk = rows[:, self.rare]
        return np.stack([1 - risk, risk], axis=1), (labels == self.rare).astype(np.int64)

    @property
    def guards_rare_classes(self) -> bool:
        """Whether a calibrator must not trade their recall for NLL."""
        return self.uneven and self.name not in (ACCURACY, "nll", "brier")


def sign_of(metric: str) -> int:
    return 1 if OBJECTIVES[metric].maximize else -1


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
