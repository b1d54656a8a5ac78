"""Conformal prediction with estimated weights, for calibration nodes that are no random sample.

Both procedures compare the calibration nodes with the test nodes, whose labels they never read.
With the true weights they would keep the coverage. With estimated ones that is no guarantee.
"""

from dataclasses import dataclass

import numpy as np

from nodehone.conformal.procedure import Procedure, Query, part, procedure
from nodehone.conformal.quantile import ClassThresholds, Thresholds, weighted_quantile
from nodehone.conformal.shift.attributes import Attributes
from nodehone.conformal.shift.class_shares import class_weights, telling_classes
from nodehone.conformal.shift.density_ratio import DensityRatio
from nodehone.core.graph import Graph
from nodehone.core.traits import Trait
from nodehone.core.types import Bools, Floats, Ints

_FEWEST_OTHERS, _MOST_OTHERS = 30, 20_000


@procedure("covariate_shift", traits=(Trait.NO_GUARANTEE,))
def covariate_shift(
    probs: Floats | None = None,
    values: Floats | None = None,
    graph: Graph | None = None,
    *,
    smoothed: bool = False,
) -> Procedure:
    """For labels that were chosen by the nodes' attributes (Tibshirani et al., 2019).

    A node weighs the odds that one with its prediction, neighbours and degree is tested and does
    not calibrate. A test node that is unlike the calibration nodes weighs so much that its set is
    full.
    """
    prediction = values if probs is None else probs
    assert prediction is not None
    return CovariateShift(
        smoothed=smoothed, attributes=_attributes(prediction, probs is None, graph)
    )


@procedure("label_shift", traits=(Trait.NO_GUARANTEE, Trait.READS_LABELS))
def label_shift(probs: Floats, graph: Graph | None = None, *, smoothed: bool = False) -> Procedure:
    """For labels that were chosen by their class (Podkopaev and Ramdas, 2021).

    A node weighs its class's estimated share among the test nodes over its share among the
    calibration nodes. A test node weighs as the class that is being tried.
    """
    return LabelShift(smoothed=smoothed, attributes=_attributes(probs, False, graph))


def _attributes(prediction: Floats, is_values: bool, graph: Graph | None) -> Attributes:
    return Attributes(prediction[: graph.num_predicted] if graph else prediction, is_values, graph)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Shifted(Procedure):
    attributes: Attributes

    def _table(self, calibration: Ints, test: Ints) -> tuple[Floats, Bools] | None:
        """The attributes of both, and which rows calibrate. None if too few nodes are tested."""
        others = np.setdiff1d(test, calibration)
        if len(others) < _FEWEST_OTHERS:
            return None
        nodes = np.append(calibration, others[:: -(-len(others) // _MOST_OTHERS)])
        return self.attributes.of(nodes), np.arange(len(nodes)) < len(calibration)


@dataclass(frozen=True, eq=False, kw_only=True)
class CovariateShift(_Shifted):
    def solve(self, query: Query) -> Thresholds:
        calibration, test, miscoverage, draws, _ = query
        found = Thresholds.filled(test.shape, np.nan)
        for split, (nodes, tested) in enumerate(zip(calibration.nodes, test, strict=True)):
            ratio = DensityRatio([], [])
            if both := self._table(nodes, tested):
                ratio = DensityRatio.fit(both[0], self.attributes.names, both[1])
            weights, own = (ratio.at(self.attributes, each) for each in (nodes, tested))
            found[split] = weighted_quantile(
                calibration.scores[split], weights, own, miscoverage, part(draws, split)
            )
        return found


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelShift(_Shifted):
    def solve(self, query: Query) -> ClassThresholds:
        calibration, test, miscoverage, draws, _ = query
        classes, width = self.attributes.prediction.shape[1], 1 if draws is None else test.shape[1]
        found = ClassThresholds.filled((len(test), width, classes), np.nan)
        for split, (nodes, tested) in enumerate(zip(calibration.nodes, test, strict=True)):
            labels = calibration.classes[split]
            weights: Floats = np.ones(classes)
            if both := self._table(nodes, tested):
                rows = telling_classes(both[0], self.attributes.names)
                weights = class_weights(rows[both[1]], labels, rows[~both[1]], classes)
            for label in range(classes):
                found[split, :, label] = weighted_quantile(
                    calibration.scores[split],
                    weights[labels],
                    weights[[label]],
                    miscoverage,
                    part(draws, split),
                )
        return found
