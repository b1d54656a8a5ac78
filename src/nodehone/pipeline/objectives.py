"""The objectives that a refiner can be tuned for. Each is also a metric of the same name."""

import inspect
from collections.abc import Callable
from typing import Literal, get_args

import numpy as np

from nodehone import metrics
from nodehone.core.errors import InapplicableError, InputError
from nodehone.core.inputs import Inputs
from nodehone.core.objective import ACCURACY, Objective
from nodehone.core.target import Target
from nodehone.metrics.budget import AT_BUDGET
from nodehone.metrics.catalog import METRICS
from nodehone.metrics.classification import NODE_TERMS

ObjectiveName = Literal[
    "accuracy",
    "balanced_accuracy",
    "macro_f1",
    "roc_auc",
    "average_precision",
    "nll",
    "brier",
    "rmse",
]
# `compare` and `fit` know the nodes to score, and so what share of them a budget is.
GoalName = Literal[ObjectiveName, "precision_at_budget"]
FOR_TWO_CLASSES = ("roc_auc", "average_precision", AT_BUDGET)
_FOR_VALUES = "rmse"


def _of_metric(name: str) -> Objective:
    metric: Callable[..., float] = getattr(metrics, name)
    return Objective(
        lambda output, val: metric(output[val.index], val.values, val.weight),
        maximize=METRICS.get(name).better == "higher",
        name=name,
        of_rows=inspect.unwrap(metric),
        of_nodes=NODE_TERMS.get(name),
    )


OBJECTIVES = {name: _of_metric(name) for name in get_args(ObjectiveName)}


def objective_for(name: str | None, target: Target, where: str = "objective") -> Objective:
    """The objective ``name``, or the default one."""
    return OBJECTIVES[objective_name(name, target, where)]


def objective_name(name: str | None, target: Target, where: str = "objective") -> str:
    """``name``, if it suits the target, or that of the default objective."""
    classes = len(target.classes)
    name = name or (ACCURACY if classes else _FOR_VALUES)
    if (name == _FOR_VALUES) != (classes == 0):
        labels, fitting = ("classes", ACCURACY) if classes else ("values", _FOR_VALUES)
        raise InputError(f'{where} is "{name}", but the labels are {labels}; use "{fitting}".')
    if name in FOR_TWO_CLASSES and classes != 2:
        raise InputError(
            f'{where} is "{name}", which needs two classes, but there are {classes}; use '
            '"balanced_accuracy" or "macro_f1".'
        )
    return name


def objective_on(inputs: Inputs, name: str | Objective | None) -> Objective:
    """:func:`objective_for` a prediction, if its validation labels can give a score."""
    if isinstance(name, Objective):
        return name
    objective = objective_for(name, inputs.target)
    if name in FOR_TWO_CLASSES and "val" in inputs and np.ptp(inputs["val"].values) == 0:
        raise InapplicableError(
            f"{name} needs validation nodes of both classes, but all {len(inputs['val'])} are of "
            "one; label more nodes, or choose another objective."
        )
    return objective
