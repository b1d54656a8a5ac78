"""What every attempt of a comparison shares: the problem, the labels' roles and the objective."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from nodehone.comparison.goal import Goal, despite_doubt
from nodehone.comparison.inputs import inputs_of
from nodehone.comparison.options import CompareOptions
from nodehone.comparison.sample import open_nodes
from nodehone.comparison.sampling import Sampling
from nodehone.comparison.scoring import Scorer
from nodehone.core.inputs import Inputs
from nodehone.core.problem import Problem
from nodehone.core.roles import Labels, Split
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Floats, Ints
from nodehone.pipeline.inputs import with_roles

_MOST_SCORED = 20_000  # a search keeps their rows for every depth, and more would not move it


@dataclass(frozen=True)
class Setup:
    problem: Problem
    sampling: Sampling
    split: Split
    goal: Goal
    options: CompareOptions

    @classmethod
    def of(cls, problem: Problem, sampling: Sampling, options: CompareOptions) -> Self:
        problem = sampling.applied_to(problem)
        split = sampling.divide(problem)
        val = sampling.judges or problem.labels_of(split.val)
        policy = despite_doubt(options.policy, problem, sampling)
        goal = Goal.of(options.objective, problem.target, val, policy, len(open_nodes(problem)))
        return cls(problem, sampling, split, goal, options)

    def for_model(self, problem: Problem) -> Self:
        """The same roles and objective, for another model of the same nodes."""
        return replace(self, problem=self.sampling.applied_to(problem))

    @cached_property
    def val(self) -> Labels:
        return self.problem.labels_of(self.split.val)

    @cached_property
    def test(self) -> Labels:
        return self.problem.labels_of(self.split.test)

    @cached_property
    def inputs(self) -> Inputs:
        """As in a study, no method sees a label of the test nodes."""
        folds = self.sampling.folds(self.val)
        return self.sampling.marked(
            inputs_of(self.problem, self.split.val, self.options.seed, folds)
        )

    @cached_property
    def sized(self) -> Ints:
        """The nodes over which the size of the sets is reported."""
        nodes, unlike = self.problem.untrained, self.inputs.get("unlike")
        return nodes if unlike is None else nodes[~unlike[nodes]]

    @property
    def is_classwise(self) -> bool:
        return self.goal.uneven if self.options.classwise is None else self.options.classwise

    @cached_property
    def scorer(self) -> Scorer:
        """Over the validation nodes on which rivals are searched and compared."""
        order = derive_rng("judges", self.options.seed).permutation(len(self.val))
        if judges := self.sampling.judges:
            order = order[np.argsort(~np.isin(self.val.index[order], judges.index), kind="stable")]
        scored = self.val[np.sort(order[:_MOST_SCORED])]
        periods = self.sampling.periods
        folds = self.sampling.folds(scored) if periods is None else periods.of_row[scored.index]
        return Scorer(
            self.goal, scored, folds, self.options.seed, judges and judges.at(scored.index)
        )

    @cached_property
    def own_rows(self) -> Floats:
        """The user's own predictions at the scorer's nodes, against which every chain is scored."""
        return self.inputs.prediction[self.scorer.truth.index]

    def harm(self, rows: Floats, *, tempered: bool = False) -> str | None:
        """In what ``rows`` are clearly worse than those, if they are."""
        for metric in self.scorer.guarded:
            scored = self.scorer.as_judged(metric, rows) if tempered else rows
            if shortfall := self.scorer.shortfall([metric], scored, self.own_rows):
                return f"Against your predictions, {shortfall}."
        return None

    def scored_only(self, inputs: Inputs) -> Inputs:
        """``inputs`` with the scorer's nodes alone as validation nodes."""
        scored, folds = self.scorer.truth, self.scorer.folds
        return (
            inputs if len(scored) == len(inputs["val"]) else with_roles(inputs, None, scored, folds)
        )

    def trials_for(self, slot: str) -> int:
        problem = self.problem
        edges = problem.graph.num_edges if problem.graph else 0
        step_size = (2 * edges + problem.num_nodes) * problem.output.shape[1]
        return self.options.trials_for(slot, step_size)
