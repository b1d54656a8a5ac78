"""A method's rows at the validation nodes, each made without the labels of its fold."""

import math
from dataclasses import replace

import numpy as np

from nodehone.core.chain import Step
from nodehone.core.inputs import Inputs
from nodehone.core.objective import Objective
from nodehone.core.types import Array, Floats, Ints
from nodehone.pipeline.folds import held_out
from nodehone.pipeline.inputs import with_roles
from nodehone.pipeline.periods import PERIODS
from nodehone.pipeline.pipeline import Pipeline
from nodehone.pipeline.search import Budget
from nodehone.pipeline.steps import apply_method, fit_step

_OF_ONE_NODE = {"probs", "logits", "val", "val_index", "folds", "seed"}


class FoldedSearch:
    """Cross-validates a search as it runs, at no cost in propagation.

    It sees each trial's validation rows. For each fold it keeps those of the trial that is best
    on the other folds, which is what a search without that fold would have chosen among them.
    """

    def __init__(self, plain: Objective, folds: Ints) -> None:
        assert plain.of_rows is not None
        self._plain, self._of_rows, self._count = plain, plain.of_rows, len(folds)
        self._inside = [folds == fold for fold in np.unique(folds)]
        self._best = [-math.inf] * len(self._inside)
        self.rows: Floats | None = None

    @property
    def objective(self) -> Objective:
        """Under a name of its own, since a kernel that knows the name would keep the rows."""
        return Objective(
            lambda output, val: self._score(output[val.index], val.values, val.weight),
            self._plain.maximize,
            f"{self._plain.name} by folds",
            self._score,
        )

    def _score(self, rows: Floats, labels: Array, weights: Floats | None) -> float:
        if len(labels) == self._count:
            if self.rows is None:
                self.rows = np.array(rows, np.float64, order="C")
            for fold, score in enumerate(self._without_each_fold(rows, labels, weights)):
                if (merit := self._plain.merit(score)) > self._best[fold]:
                    inside = self._inside[fold]
                    self._best[fold], self.rows[inside] = merit, rows[inside]
        return self._of_rows(rows, labels, weights)

    def _without_each_fold(
        self, rows: Floats, labels: Array, weights: Floats | None
    ) -> list[float]:
        others = [
            (~inside, None if weights is None else weights[~inside]) for inside in self._inside
        ]
        if self._plain.of_nodes:  # then no row need be copied
            terms = self._plain.of_nodes(rows, labels)
            return [float(np.average(terms[kept], weights=w)) for kept, w in others]
        return [self._of_rows(rows[kept], labels[kept], w) for kept, w in others]


def cross_fitted(step: Step, inputs: Inputs, rows: Floats, budget: Budget) -> Floats:
    """A calibrator's rows, where the step before it gave ``rows`` at the validation nodes."""
    val = inputs["val"]
    if PERIODS in inputs:  # the pipeline then keeps every label from its own row
        return Pipeline().extend((step,), inputs, budget).apply(inputs).prediction[val.index]
    if step.method.inputs() <= _OF_ONE_NODE:  # the other nodes would only cost time
        alone = Inputs().with_probs(rows).with_values(seed=inputs["seed"])
        inputs = with_roles(alone, None, replace(val, index=np.arange(len(val))), inputs["folds"])
    elif not np.array_equal(rows, inputs.prediction[val.index]):
        probs = inputs.prediction.copy()
        probs[val.index] = rows
        inputs = inputs.with_probs(probs)
    calibrated = np.empty(rows.shape)
    for fold, nodes, blind in held_out(inputs):
        params = fit_step(step, blind, budget).params
        calibrated[inputs["folds"] == fold] = apply_method(step.method, blind, params)[nodes]
    return calibrated
