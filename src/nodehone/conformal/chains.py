"""Completing a conformal chain and tuning its score, the same way in a study and in Python."""

from collections.abc import Callable, Sequence

import numpy as np

from nodehone.conformal import aps, residual, split, tps
from nodehone.conformal.quantile import Thresholds, nodes_needed, split_threshold
from nodehone.conformal.scores import Band, Scores, as_scores
from nodehone.core.chain import Chain, Step
from nodehone.core.errors import InputError
from nodehone.core.inputs import Inputs
from nodehone.core.method import METHODS, PREDICTION_STAGES, Method
from nodehone.core.roles import Labels
from nodehone.core.types import Floats, Options

CONFORMAL_STAGES = (*PREDICTION_STAGES, "score", "conformal")
GROWTH_STAGES = (*PREDICTION_STAGES, "score", "growth")


def completed(chain: Sequence[Step], *, regression: bool, procedure: str = "") -> Chain:
    """``chain`` ending in a score and a procedure, with the defaults for those it lacks."""
    steps = list(chain)
    if not steps or steps[-1].method.stage in (*PREDICTION_STAGES, "score"):
        steps.append(Step(METHODS.get(procedure or split.split.__name__)))
    if not any(step.method.stage == "score" for step in steps):
        for_classes = aps.aps if "on_aps" in steps[-1].method.traits else tps.tps
        default = residual.residual if regression else for_classes
        steps.insert(-1, Step(METHODS.get(default.__name__)))
    for step in steps:
        _check_labels(step.method, regression)
    return tuple(steps)


def _check_labels(method: Method, regression: bool) -> None:
    for_classes = method.stage in PREDICTION_STAGES or "probs" in method.inputs(required_only=True)
    if regression and for_classes:
        raise InputError(
            f'{method.name} needs classes, but the labels are values; use "residual" or "cqr".'
        )
    if not regression and "regression" in method.traits:
        raise InputError(
            f'{method.name} needs values, but the labels are classes; use "tps" or "aps".'
        )


def for_scoring(inputs: Inputs, miscoverage: float) -> Inputs:
    """``inputs`` and what scores may also name: the ``miscoverage``, and a fresh ``memo``."""
    return inputs.with_values(miscoverage=miscoverage, memo={})


def scores_of(method: Method, inputs: Inputs, params: Options) -> Scores:
    return as_scores(inputs.call(method.function, params), method.name)


def mean_size(scores: Scores, val: Labels, miscoverage: float) -> float:
    """The mean size of the validation nodes' sets, at the threshold that they give themselves."""
    true = scores.of(val.index, val.values)
    enough = len(val) >= nodes_needed(miscoverage)
    threshold = split_threshold(true, miscoverage) if enough else true.max()
    return float(np.mean(scores.sizes(val.index, Thresholds.filled((1,), threshold))))


def validation_size(miscoverage: float) -> Callable[[Floats | Band, Labels], float]:
    """What a score is tuned for: :func:`mean_size` of its output."""
    return lambda output, val: mean_size(as_scores(output), val, miscoverage)
