"""Building what a chain's first step sees: the same in a study and from a user's arrays."""

from itertools import combinations

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.inputs import Inputs
from nodehone.core.roles import Labels
from nodehone.core.types import Ints
from nodehone.pipeline.folds import folds_of


def method_inputs(
    given: Inputs,
    *,
    seed: int,
    regression: bool = False,
    train: Labels | None = None,
    val: Labels | None = None,
) -> Inputs:
    """Complete ``given`` with the other forms of its prediction, and with the open label roles.

    It holds the model's output as ``logits``, ``probs`` or both, and whatever else is known, such
    as the graph. For a ``regression``, ``logits`` are the predicted values.
    """
    if regression:
        inputs = given.with_values(values=given["logits"])
        inputs = inputs.without("probs", "logits", reason="the prediction is of values")
    elif "probs" not in given:
        inputs = given.with_logits(given["logits"])
    else:  # the prediction need not be softmax(logits), so methods start from it
        inputs = given.with_probs(given["probs"])
        if "logits" in given:
            inputs = inputs.with_values(raw_logits=given["logits"])
    return with_roles(inputs.with_values(seed=seed), train, val)


def with_roles(inputs: Inputs, train: Labels | None, val: Labels | None) -> Inputs:
    if train is not None:
        inputs = inputs.with_values(train=train, train_index=train.index)
    if val is not None:
        inputs = inputs.with_values(val=val, val_index=val.index)
        inputs = inputs.with_lazy(folds=lambda: folds_of(val.index))
    return inputs


def check_roles(names: list[str] | None = None, **roles: Ints | None) -> None:
    """Refuse a node that is in two of the ``roles``. ``names`` are the nodes' own ids."""
    given = {role: nodes for role, nodes in roles.items() if nodes is not None}
    for first, second in combinations(given, 2):
        if len(shared := np.intersect1d(given[first], given[second])):
            remedy = (
                ", which voids the guarantee; calibrate on nodes whose labels nothing else has seen"
                if second == "calibration"
                else "; give it one role"
            )
            node = f'"{names[shared[0]]}"' if names else shared[0]
            raise InputError(f"Node {node} is in {first}_index and {second}_index{remedy}.")
