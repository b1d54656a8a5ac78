"""What the chosen chain does to the held-out test nodes: its figures, curves and side effects."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nodehone import metrics
from nodehone.comparison.goal import Goal
from nodehone.comparison.node_table import NodeTable
from nodehone.conformal.quantile import nodes_needed
from nodehone.core.errors import listed
from nodehone.core.objective import ACCURACY
from nodehone.core.roles import Labels
from nodehone.core.types import Bools, Floats
from nodehone.report.advice import change_text, metric_name
from nodehone.store.recommendation import ClassFigures, Curve, Measure

_POINTS = 100
_BINS = 10
_VANISHED = 0.25  # of the nodes that had the class, and of those that its labels lead one to expect
_FEWEST_NODES = 5
_LOST_RECALL = 0.1
_MOSTLY = 0.5


@dataclass(frozen=True, eq=False)
class Evidence:
    """``test`` set the thresholds, so ``val`` checks them; its rows are out of fold."""

    nodes: NodeTable
    goal: Goal
    val: Labels
    test: Labels

    @cached_property
    def _rows(self) -> dict[str, Floats]:
        own = self.nodes.problem.prediction
        return {"before": own[self.test.index], "after": self.nodes.prediction[self.test.index]}

    @cached_property
    def measures(self) -> list[Measure]:
        """The objective comes first."""
        goal, (before, after), truth = self.goal, self._rows.values(), self.test

        def paired(name: str) -> Measure:
            old, new = (goal.estimate(name, rows, truth)[0] for rows in (before, after))
            return Measure(name, old, new, *goal.difference(name, after, before, truth)[1:])

        if goal.rare is None:
            r2 = Measure(
                "r2", *(metrics.r2(rows, truth.values, truth.weight) for rows in (before, after))
            )
            return [paired(goal.name), r2]
        rare = ["balanced_accuracy"] * goal.uneven + ["average_precision"] * goal.has_focus
        found = list(map(paired, dict.fromkeys([goal.name, "accuracy", "roc_auc", *rare])))
        if goal.has_focus and (is_rare := truth.values == goal.focus).any():
            rare_labels = truth[is_rare]
            given = self.nodes.predicted[rare_labels.index, None] == np.arange(after.shape[1])
            pair = before[is_rare], given.astype(float)
            old, new = (goal.estimate(ACCURACY, rows, rare_labels)[0] for rows in pair)
            interval = goal.difference(ACCURACY, *pair[::-1], rare_labels)[1:]
            found.append(Measure("recall", old, new, *interval))
        return [*found, *self.calibration(before)[goal.name == "nll" :]]

    def calibration(self, before: Floats) -> list[Measure]:
        """NLL and ECE, from these rows at the test nodes to the chain's."""
        goal, truth, both = self.goal, self.test, (before, self._rows["after"])
        old, new = (goal.estimate("nll", rows, truth)[0] for rows in both)
        return [
            Measure("nll", old, new, *goal.difference("nll", *both[::-1], truth)[1:]),
            Measure("ece15", *(metrics.ece(r, truth.values, 15, truth.weight) for r in both)),
        ]

    @cached_property
    def by_class(self) -> list[ClassFigures]:
        nodes, val, test = self.nodes, self.val, self.test
        if not (names := nodes.problem.classes):
            return []
        assert nodes.regions is not None
        assert nodes.sure is not None
        old, new = nodes.problem.prediction.argmax(axis=1), nodes.predicted

        def shares(marks: Bools, labels: Labels) -> list[float | None]:
            weights = _weights(labels)
            sums, counts = (
                np.bincount(labels.values, w, len(names)) for w in (weights * marks, weights)
            )
            return [float(s / n) if n else None for s, n in zip(sums, counts, strict=True)]

        counted = (old[nodes.problem.untrained], new[nodes.problem.untrained], test.values)
        columns = [
            *(np.bincount(classes, minlength=len(names)).tolist() for classes in counted),
            *(shares(given[test.index] == test.values, test) for given in (old, new)),
            shares(nodes.regions[val.index, val.values], val),
            shares(nodes.sure[val.index] & (new[val.index] != val.values), val),
            np.bincount(new[nodes.decided], minlength=len(names)).tolist(),
        ]
        return [ClassFigures(*row) for row in zip(names, *columns, strict=True)]

    def curves(self) -> list[Curve]:
        found, labels, rare = [], self.test.values, self.goal.focus
        weights = _weights(self.test)
        for series, rows in self._rows.items():
            if rare is None:
                errors = np.abs(rows[:, 0] - labels)
                within = weights[np.argsort(errors)].cumsum() / len(labels)
                lines = {"errors": _thinned(np.sort(errors), within)}
            else:
                is_wrong = rows.argmax(axis=1) != labels
                flagged, wrong = _from_the_top(rows.max(axis=1), is_wrong, weights)
                lines = {"decisions": _thinned(flagged / len(labels), wrong / flagged)}
                if (self.goal.has_focus or rows.shape[1] == 2) and 0 < np.mean(labels == rare) < 1:
                    flagged, true = _from_the_top(rows[:, rare], labels == rare, weights)
                    false, recall = np.append(0, flagged - true), np.append(0, true / true[-1])
                    lines["roc"] = _thinned(false / false[-1], recall)
                    lines["precision_recall"] = _thinned(recall[1:], true / flagged)
                bins = metrics.reliability(rows, labels, _BINS, weights)
                parts = (bins.confidence, bins.accuracy, bins.count)
                found.append(Curve("reliability", series, *(part.tolist() for part in parts)))
            found += [Curve(name, series, x, y, []) for name, (x, y) in lines.items()]
        return found

    def warnings(self, *, classwise: bool, miscoverage: float) -> list[str]:
        found = [*self._contradictions(), *self._vanishing(), *self._rare_class()]
        needed = nodes_needed(miscoverage)
        if classwise and (always := [c.name for c in self.by_class if c.test_nodes < needed]):
            found.append(
                f"Every set holds the class {listed(always, 5)}: to cover a class, {needed} of the "
                "nodes that set the thresholds must have it. Label more nodes, or turn `classwise` "
                "off."
            )
        return found

    def notes(self, max_error: float) -> list[str]:
        if not self.by_class or len(self.test) >= (needed := nodes_needed(max_error)):
            return []
        return [
            f"No node is decided: an error of {100 * max_error:g}% takes {needed:,} test nodes to "
            f"show, and there are {len(self.test):,}. Label more nodes, or raise `max_error`."
        ]

    def _contradictions(self) -> list[str]:
        guarded = [self.goal.name, *(("nll", "roc_auc") if self.goal.rare is not None else ())]
        before, after = self._rows.values()
        gains = {name: self.goal.gain(name, after, before, self.test) for name in guarded}
        return [
            f"On the test nodes {metric_name(name)} is worse by {change_text(-gain, name)}, which "
            "cross-validation did not show. Label more nodes before you rely on this chain."
            for name, (gain, _, high) in gains.items()
            if high < 0
        ]

    def _vanishing(self) -> list[str]:
        if not self.by_class or self.goal.policy.cost:
            return []
        shares = np.bincount(self.val.values, _weights(self.val), len(self.by_class)) / len(
            self.val
        )
        counts = shares * len(self.nodes.problem.untrained)
        gone = [
            each
            for each, expected in zip(self.by_class, counts, strict=True)
            if each.predicted_before >= _FEWEST_NODES
            and each.predicted < _VANISHED * min(each.predicted_before, expected or np.inf)
        ]
        if not gone:
            return []
        now, before = sum(c.predicted for c in gone), sum(c.predicted_before for c in gone)
        return [
            f"The class {listed([c.name for c in gone], 5)} all but vanishes: {now:,} nodes are "
            f"given it, where your model gave it to {before:,}. To find such nodes, use their "
            "probabilities or sets in place of the column `prediction`."
        ]

    def _rare_class(self) -> list[str]:
        if not self.goal.uneven or (rare := self.goal.rare) is None:
            return []
        own, found = self.by_class[rare], []
        is_lost = (own.recall or 0) < (own.recall_before or 0) - _LOST_RECALL
        if is_lost and own.predicted_before and not self.goal.policy.cost:
            risk = self.nodes.prediction[:, rare]
            cut = np.sort(risk[self.nodes.problem.untrained])[-own.predicted_before]
            of_class = self.test[self.test.values == rare]
            recall = np.average(risk[of_class.index] >= cut, weights=of_class.weight)
            found.append(
                f'The recall of the class "{own.name}" falls from {own.recall_before:.0%} to '
                f"{own.recall:.0%}, as {own.predicted:,} nodes are given it in place of "
                f"{own.predicted_before:,}. To flag as many as before, take those whose "
                f"probability of it is at least {cut:.3g}; that finds {recall:.0%}."
            )
        if (own.wrongly_decided or 0) > _MOSTLY:
            found.append(
                f'The decided nodes include {own.wrongly_decided:.0%} of the class "{own.name}", '
                "under another class: the bound is on all errors together. If those are the nodes "
                "that matter, turn `classwise` on."
            )
        return found


def _weights(labels: Labels) -> Floats:
    """With a mean of 1."""
    return np.ones(len(labels)) if labels.weight is None else labels.weight / labels.weight.mean()


def _from_the_top(scores: Floats, marks: Bools, weights: Floats) -> tuple[Floats, Floats]:
    """At each distinct score, the weight of the nodes that reach it, and of the marked ones."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    return weights[order].cumsum()[ends], (weights * marks)[order].cumsum()[ends]


def _thinned(x: Floats, y: Floats) -> tuple[list[float], list[float]]:
    kept = np.unique(np.linspace(0, len(x) - 1, _POINTS).round().astype(int))
    return x[kept].tolist(), y[kept].tolist()
