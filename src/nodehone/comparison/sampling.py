"""How the labelled nodes were chosen, which decides how they may be divided and weighed."""

from dataclasses import dataclass

import numpy as np

from nodehone.core.problem import Problem
from nodehone.core.roles import Labels, Split
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Floats, Ints
from nodehone.pipeline.folds import folds_of

TEST_SHARE = 0.3
ENOUGH_TEST = 50
_MOST_TEST = 20_000  # more would narrow no interval that matters


@dataclass(frozen=True)
class Sampling:
    """The labels are a uniformly random sample of the nodes."""

    seed: int

    def divide(self, problem: Problem) -> Split:
        """``val`` fits and chooses; ``test`` measures, and sets the thresholds.

        The division is uniformly random: one by class would void the coverage guarantee. Nodes
        that stopped the model's training are no test nodes if there are enough others.
        """
        unseen = problem.unseen.index
        nodes = derive_rng("compare", self.seed).permutation(unseen)
        count = min(round(TEST_SHARE * len(nodes)), _MOST_TEST)
        others = nodes[~np.isin(nodes, problem.role("stopped"))]
        pool = others if len(others) >= min(count, ENOUGH_TEST) else nodes
        test = np.sort(pool[-count:])
        return Split(
            problem.labels_of(problem.role("train")).index, np.setdiff1d(unseen, test), test
        )

    def folds(self, labels: Labels) -> Ints:
        """For each of these validation labels, the fold in which it is held out."""
        return folds_of(labels.index)

    def weights(self, problem: Problem) -> Floats | None:
        """How many nodes each of the problem's labels stands for. None if all count alike."""
        return problem.labels.weight
