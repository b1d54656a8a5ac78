"""What a pipeline says of every node."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nodehone.conformal.chains import for_scoring
from nodehone.conformal.procedure import Calibration, NodeWeighted, Procedure
from nodehone.conformal.scores import SetScores, as_scores
from nodehone.core.inputs import Inputs
from nodehone.core.method import PREDICTION_SLOTS, Method
from nodehone.core.roles import Labels
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Array, Floats, Ints, Options
from nodehone.pipeline.adapting import ignores_weights
from nodehone.pipeline.measure import Rows
from nodehone.pipeline.periods import by_period, goes_by_period, of_period
from nodehone.pipeline.steps import advance, apply_method

CONFORMAL_STEPS = ("score", "conformal", "growth")
_SPLIT = NodeWeighted(smoothed=False)


@dataclass(frozen=True, eq=False)
class Output:
    """The outcome of the steps so far.

    Attributes:
        source: What the first step saw.
        inputs: What a further step sees.
        procedure: Turns calibration scores into thresholds; split conformal unless a step says.
        notes: What a user should know of how the steps took their inputs.
    """

    source: Inputs
    inputs: Inputs
    set_scores: SetScores | None = None
    procedure: Procedure = _SPLIT
    notes: tuple[str, ...] = ()

    @property
    def prediction(self) -> Floats:
        """Probabilities [N, C], or values."""
        return self.inputs.prediction

    @property
    def ood_scores(self) -> Floats | None:
        return self.inputs.get("scores")

    @property
    def scores(self) -> SetScores:
        """``set_scores``, of a chain that is known to have a score."""
        assert self.set_scores is not None
        return self.set_scores

    def ready_for(self, method: Method, miscoverage: float) -> Self:
        """With the inputs that only conformal methods may name, if ``method`` is the first such."""
        if method.slot not in CONFORMAL_STEPS or "miscoverage" in self.inputs:
            return self
        return replace(self, inputs=for_scoring(self.inputs, miscoverage))

    def after(self, method: Method, params: Options) -> Self:
        """The output once ``method`` has run too."""
        done = self._noting(method)
        if goes_by_period(method, self.inputs):
            prediction = self.prediction.copy()
            for period, rows, earlier in by_period(self.inputs):
                if (own := of_period(period, params)) is not None:
                    prediction[rows] = apply_method(method, earlier, own)[rows]
            return self.predicting(method, prediction)
        if method.slot in PREDICTION_SLOTS:
            advanced = advance(method, self.inputs, params)
            return done if advanced is self.inputs else self.predicting(method, advanced.prediction)
        result = apply_method(method, self.inputs, params)
        if method.slot == "score":
            return replace(done, set_scores=as_scores(result, method.name))
        if method.slot in CONFORMAL_STEPS:
            return replace(done, procedure=result)
        return replace(done, inputs=self.inputs.with_values(scores=result))

    def predicting(self, method: Method, prediction: Floats) -> Self:
        """The output once ``method`` has returned ``prediction``.

        The nodes that the input ``unlike`` marks keep the model's own. No label resembles them,
        so what was learned from the labels would only be extrapolated there.
        """
        if (unlike := self.inputs.get("unlike")) is not None:
            prediction = np.where(unlike[:, None], self.source.prediction, prediction)
        return replace(self._noting(method), inputs=self.inputs.after(method.name, prediction))

    def _noting(self, method: Method) -> Self:
        if not ignores_weights(method, self.inputs):
            return self
        return replace(self, notes=(*self.notes, f"{method.name} ignores edge weights."))

    def at(self, truth: Labels) -> Rows:
        """The prediction at some labelled nodes, to be measured."""
        before = self.source.prediction[truth.index]
        return Rows(self.prediction[truth.index], truth, self.inputs.target, before)

    def calibration(self, labels: Labels) -> Calibration:
        """The scores of these nodes' own labels."""
        scores = self.scores.of(labels.index, labels.values)
        return Calibration.sorted(labels.index, scores, labels.values, labels.weight, labels.group)

    def regions(self, calibration: Calibration, nodes: Ints | None = None) -> Array:
        """The sets or intervals of ``nodes``, by default all. A declined node gets a full one."""
        test = np.arange(len(self.prediction)) if nodes is None else nodes
        miscoverage, rng = self.inputs["miscoverage"], derive_rng("thresholds", self.inputs["seed"])
        found = self.procedure.thresholds(calibration, test[None], miscoverage, rng)[0]
        limits = np.where(np.isnan(found.value), np.inf, found.value)
        return self.scores.regions(test, replace(found, value=limits))
