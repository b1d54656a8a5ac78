"""Building what a chain's first step sees: the same in a study and for a user's problem."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.inputs import Inputs
from nodehone.core.missing import filled
from nodehone.core.outputs import READOUTS
from nodehone.core.problem import Problem
from nodehone.core.roles import Labels
from nodehone.core.target import UNLABELLED, Target
from nodehone.core.types import Ints
from nodehone.pipeline.folds import folds_of

_KEYWORD_OF = {
    **{name: name for name in (*READOUTS, "train_index", "val_index")},
    "graph": "edge_index",
    "backbone": "model",
    "val": "val_index",
    "folds": "val_index",
}
_FROM_A_NETWORK = "that comes from the network itself; use this score in a study of the task ood"


def method_inputs(
    given: Inputs, target: Target, *, seed: int, train: Labels | None, val: Labels | None
) -> Inputs:
    """Complete ``given`` with the other forms of its prediction, and with the open label roles.

    It holds the model's output as ``logits``, ``probs`` or both, and whatever else is known, such
    as the graph. Predicted values come as ``logits``.
    """
    inputs = given.with_values(target=target, seed=seed)
    if target.is_values:
        inputs = inputs.with_values(values=given["logits"])
        inputs = inputs.without("probs", "logits", reason="the prediction is of values")
    elif "probs" not in given:
        inputs = inputs.with_logits(given["logits"])
    else:  # the prediction need not be softmax(logits), so methods start from it
        inputs = inputs.with_probs(given["probs"]).with_values(raw_logits=given.get("logits"))
    return with_roles(inputs, train, val)


def with_roles(
    inputs: Inputs, train: Labels | None, val: Labels | None, folds: Ints | None = None
) -> Inputs:
    """``folds`` are those of ``val``. By default they are drawn at random."""
    if train is not None:
        inputs = inputs.with_values(train=train, train_index=train.index)
    if val is not None:
        inputs = inputs.with_values(val=val, val_index=val.index)
        inputs = inputs.with_lazy(folds=lambda: folds_of(val.index) if folds is None else folds)
    return inputs


def problem_inputs(problem: Problem, seed: int, absent: Mapping[str, str]) -> Inputs:
    """With the labels of the roles ``train`` and ``val``, and no others.

    ``absent`` says why an input may be missing, in the words of the function that the user called.
    """
    given = Inputs(absent=absent).with_values(
        graph=problem.graph, features=problem.features, **problem.readouts
    )
    in_double = cache(lambda: problem.output.astype(float, copy=False))
    if problem.is_logits or problem.target.is_values:
        given = given.with_values(logits=problem.output if problem.is_logits else in_double())
    else:
        given = given.with_values(probs=problem.prediction)
    if "model" in given:
        if lacking := [name for name in ("graph", "features") if name not in given]:
            given = given.without("backbone", reason=absent[lacking[0]])
        elif given["graph"].context:
            given = given.without("backbone", reason="a `model` cannot be run on context nodes")
        else:
            given = given.with_lazy(backbone=lambda: _live_backbone(problem))
    train, val = (problem.labels_of(problem.role(role)) or None for role in ("train", "val"))
    inputs = method_inputs(given, problem.target, seed=seed, train=train, val=val)
    if problem.is_logits:  # each is computed only once, and only if a method reads it
        inputs = inputs.with_lazy(
            probs=lambda: problem.prediction, logits=in_double, raw_logits=in_double
        )
    trained = problem.role("train")  # some of them may have no label
    return inputs.with_values(train_index=trained if len(trained) else None)


def missing_keywords(spelling: str = "`{}`") -> dict[str, str]:
    """For each input, the keyword that would have given it. ``spelling`` shows one in a message."""
    reasons = {name: f"{spelling.format(key)} was not given" for name, key in _KEYWORD_OF.items()}
    reasons["backbone"] += "; pass it, or use this method in a study"
    reasons["train"] = (
        f"{spelling.format('labels')} and {spelling.format('train_index')} were not given"
    )
    return reasons | dict.fromkeys(("chaos_energy", "anchor_spread"), _FROM_A_NETWORK)


def _live_backbone(problem: Problem) -> Any:
    from nodehone.calibration.networks.own_model import frozen_copy

    assert problem.features is not None
    assert problem.graph is not None
    dataset = Dataset(
        filled(problem.features), np.full(problem.num_nodes, UNLABELLED), problem.graph
    )
    return frozen_copy(problem.readouts["model"], dataset, problem.output.shape)
