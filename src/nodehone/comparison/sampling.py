"""How the labelled nodes were chosen, which decides how they may be divided and weighed."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from nodehone.comparison.survey import Doubt
from nodehone.conformal.shift.density_ratio import Overlap
from nodehone.core.inputs import Inputs
from nodehone.core.problem import Problem
from nodehone.core.promise import RANDOM
from nodehone.core.roles import NO_NODES, Labels, Split
from nodehone.core.types import Bools, Floats, Ints
from nodehone.pipeline.folds import folds_for
from nodehone.pipeline.periods import Periods


@dataclass(frozen=True, eq=False)
class Sampling:
    """What :mod:`nodehone.comparison.examination` found, and what follows from it.

    Attributes:
        test: The nodes that measure, and set the thresholds.
        account: What was found, in plain words.
        weighted: Labels with their weights and groups. A later part overrides an earlier one.
        judges: Validation labels as they stand for the nodes to score, if they fit under other
            weights. They decide the objective, and no chain may clearly harm them.
        spread_only: Labelled nodes that can neither choose nor measure. They join the role `train`.
        overlap, unlike: Which nodes are unlike every labelled one, as a rule and as a mask.
        stands_for_none: Whether nearly all nodes to score are, so that nothing may be learned.
        doubt: Why figures on the labelled nodes may not carry over to the others.
        is_estimate: Whether the weights were estimated.
        training_unknown: Whether the test nodes may have trained the model.
    """

    test: Ints
    way: str = RANDOM
    account: str = ""
    weighted: list[Labels] = field(default_factory=list)
    spread_only: Ints = field(default_factory=lambda: NO_NODES)
    judges: Labels | None = None
    periods: Periods | None = None
    overlap: Overlap | None = None
    unlike: Bools | None = None
    stands_for_none: bool = False
    doubt: Doubt | None = None
    is_estimate: bool = False
    training_unknown: bool = False
    warnings: list[str] = field(default_factory=list)

    def doubting(self, doubt: Doubt | None) -> Self:
        """The first doubt stands."""
        return replace(self, doubt=self.doubt or doubt)

    def applied_to(self, problem: Problem) -> Problem:
        """``problem`` with the labels' weights and groups, and with all that only spread."""
        labels = replace(problem.labels, weight=self.weights(problem), group=self._groups(problem))
        roles = {**problem.roles, "train": np.union1d(problem.role("train"), self.spread_only)}
        return replace(problem, labels=labels, roles=roles)

    def marked(self, inputs: Inputs) -> Inputs:
        """``inputs`` with what the pipeline must know: the periods, and the unlike nodes."""
        unlike = None if self.unlike is None else self.unlike.copy()
        for role in inputs.providers.keys() & {"train_index", "val_index"}:
            if unlike is not None:
                unlike[inputs[role]] = False
        return inputs.with_values(periods=self.periods, unlike=unlike)

    def divide(self, problem: Problem) -> Split:
        """``val`` fits and chooses; ``test`` measures, and sets the thresholds."""
        train = problem.labels_of(np.union1d(problem.role("train"), self.spread_only)).index
        return Split(
            train, np.setdiff1d(problem.labels.index, np.append(train, self.test)), self.test
        )

    def folds(self, labels: Labels) -> Ints:
        """For each of these validation labels, the fold in which it is held out."""
        return folds_for(labels)

    def weights(self, problem: Problem) -> Floats | None:
        """How many nodes each of the problem's labels stands for. None if all count alike."""
        if not (parts := [part for part in self.weighted if part.weight is not None]):
            return None
        weights = np.ones(problem.num_nodes)
        for part in parts:
            weights[part.index] = part.weight
        return weights[problem.labels.index]

    def _groups(self, problem: Problem) -> Ints | None:
        """Those that the user gave; or those that were inferred, and for other labels their own."""
        parts = [part for part in self.weighted if part.group is not None]
        if problem.labels.group is not None or not parts:
            return problem.labels.group
        groups = np.arange(problem.num_nodes)
        for part in parts:
            assert part.group is not None
            _, firsts, members = np.unique(part.group, return_index=True, return_inverse=True)
            groups[part.index] = part.index[firsts][members]
        return groups[problem.labels.index]
