"""What a conformal chain is made of, and what its score is tuned for."""

from collections.abc import Sequence

import numpy as np

from nodehone.conformal.quantile import Thresholds, nodes_needed, split_threshold
from nodehone.conformal.scores import Band, ClassScores, SetScores, as_scores
from nodehone.core.chain import Chain, Step
from nodehone.core.errors import InputError
from nodehone.core.inputs import Inputs
from nodehone.core.method import METHODS, PREDICTION_SLOTS, UNTOUCHED, Method
from nodehone.core.objective import Objective
from nodehone.core.roles import Labels
from nodehone.core.traits import Trait
from nodehone.core.types import Array, Floats, Options

CONFORMAL_SLOTS = (*PREDICTION_SLOTS, "score", "conformal")
GROWTH_SLOTS = (*PREDICTION_SLOTS, "score", "growth")
# By name, since importing a method would make it part of every job's identity.
SPLIT, CLASSWISE, NODEEX = "split", "classwise", "nodeex"


def completed(chain: Sequence[Step], *, regression: bool, procedure: str = SPLIT) -> Chain:
    """``chain`` ending in a score and a procedure, with the defaults for those it lacks."""
    steps = list(chain)
    if not steps or steps[-1].method.slot in (*PREDICTION_SLOTS, "score"):
        steps.append(Step(METHODS.get(procedure)))
    if not any(step.method.slot == "score" for step in steps):
        for_classes = "aps" if Trait.ON_APS in steps[-1].method.traits else "tps"
        steps.insert(-1, Step(METHODS.get("residual" if regression else for_classes)))
    return tuple(steps)


def procedure_traits(methods: Sequence[Method]) -> tuple[str, ...]:
    """Those of the procedure among a chain's ``methods``, or else of the default one."""
    procedures = (method for method in methods if method.slot in ("conformal", "growth"))
    return next(procedures, METHODS.get(SPLIT)).traits


def suits(method: Method, regression: bool) -> bool:
    """Whether it can take values, if the task is a ``regression``, or else classes."""
    if not regression:
        return not method.for_values
    takes_values = "values" in method.inputs() or method.name == UNTOUCHED
    for_classes = method.slot in PREDICTION_SLOTS or "probs" in method.inputs(required_only=True)
    return takes_values or not for_classes


def check_labels(method: Method, *, regression: bool) -> None:
    """Refuse a method for classes where the labels are values, and the other way round."""
    if not suits(method, regression):
        needs, found = ("classes", "values") if regression else ("values", "classes")
        scores = '"residual" or "cqr"' if regression else '"tps" or "aps"'
        other = f"use {scores}" if method.slot == "score" else "leave it out"
        raise InputError(f"{method.name} needs {needs}, but the labels are {found}; {other}.")


def for_scoring(inputs: Inputs, miscoverage: float) -> Inputs:
    """``inputs`` and what scores may also name: the ``miscoverage``, and a fresh ``memo``."""
    return inputs.with_values(miscoverage=miscoverage, memo={})


def scores_of(method: Method, inputs: Inputs, params: Options) -> SetScores:
    return as_scores(inputs.call(method.function, params), method.name)


def mean_size(scores: SetScores, val: Labels, miscoverage: float) -> float:
    """The mean size of the validation nodes' sets, at the threshold that they give themselves."""
    true = scores.of(val.index, val.values)
    enough = len(val) >= nodes_needed(miscoverage)
    threshold = split_threshold(true, miscoverage) if enough else true.max()
    if val.weight is not None:
        threshold = np.quantile(true, 1 - miscoverage, weights=val.weight, method="inverted_cdf")
    limit = Thresholds.filled((1,), threshold)
    if isinstance(scores, Band):
        sizes: Array = scores.sizes(val.index, limit)
    else:
        sizes = np.count_nonzero(scores.regions(val.index, limit), axis=1)
    return float(np.average(sizes, weights=val.weight))


def small_sets(miscoverage: float) -> Objective:
    """What a score is tuned for: :func:`mean_size` of its output."""

    def of_rows(rows: Floats, labels: Array, weights: Floats | None) -> float:
        val = Labels(np.arange(len(rows)), labels, weights)
        return mean_size(ClassScores(rows), val, miscoverage)

    return Objective(
        lambda output, val: mean_size(as_scores(output), val, miscoverage),
        maximize=False,
        of_rows=of_rows,
    )
