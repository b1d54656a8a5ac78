"""The one door for a user's arrays: they are checked here, and become a chain's inputs."""

import math
import warnings
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from scipy import sparse

from nodehone.core.checks import (
    as_numpy,
    checked_index,
    checked_matrix,
    checked_probs,
    checked_sparse,
)
from nodehone.core.dataset import UNLABELLED, Dataset, dense
from nodehone.core.errors import InputError, unknown_choice
from nodehone.core.graph import Graph, Sparse
from nodehone.core.inputs import Inputs
from nodehone.core.probability import FLOOR
from nodehone.core.roles import Labels
from nodehone.core.types import Array, Floats
from nodehone.kernels.placement import placed
from nodehone.pipeline.inputs import check_roles, method_inputs

# "either" takes rows that sum to 1 for probabilities, and all others for logits.
Form = Literal["probs", "logits", "either", "values"]

# What a model can give beside its prediction. Every public function takes these keywords.
READOUTS = ("features", "embeddings", "gram", "bias", "samples", "sample_weights", "model")
_KEYWORD_OF = {
    **{name: name for name in (*READOUTS, "train_index", "val_index")},
    "graph": "edge_index",
    "backbone": "model",
    "val": "val_index",
    "folds": "val_index",
}
_FROM_A_NETWORK = "that comes from the network itself; use this score in a study of the task ood"


def user_inputs(
    prediction: Any,
    form: Form,
    *,
    edge_index: Any = None,
    edge_weight: Any = None,
    directed: bool = False,
    labels: Any = None,
    train_index: Any = None,
    val_index: Any = None,
    seed: int = 0,
    reads_train: bool = True,
    spelling: str = "`{}`",
    **readouts: Any,
) -> Inputs:
    """Only the labels of ``val_index`` are read, and with ``reads_train`` of ``train_index``.

    ``edge_index`` may be a :class:`Graph` already. ``spelling`` shows a keyword in messages.
    """
    name, matrix = checked_prediction(prediction, form)
    matrix = matrix.astype(np.float64, copy=False)  # in single precision, scores would tie
    nodes, shape = len(matrix), matrix.shape[:1] if form == "values" else matrix.shape
    given = Inputs(absent=_reasons(spelling)).with_values(**{name: matrix})
    if edge_index is not None:
        graph = edge_index
        if not isinstance(graph, Graph):
            graph = Graph.from_edge_index(graph, nodes, edge_weight=edge_weight, directed=directed)
        given = given.with_values(graph=placed(graph, str(getattr(prediction, "device", "cpu"))))
    elif edge_weight is not None:
        raise InputError("edge_weight is given, but edge_index is None; pass the edges too.")
    given = _with_readouts(
        given, {k: v for k, v in readouts.items() if v is not None}, matrix.shape
    )

    if labels is None and val_index is not None:
        raise InputError("val_index is given, but labels is None; pass the labels too.")
    val = None if val_index is None else Labels.checked(labels, val_index, shape, "val_index")
    train = None
    if train_index is not None:
        index = checked_index(train_index, nodes, "train_index")
        check_roles(train=index, val=None if val is None else val.index)
        given = given.with_values(train_index=index).without("train", reason="labels is None")
        if labels is not None and reads_train:
            train = Labels.checked(labels, index, shape, "train_index")
    return method_inputs(given, seed=seed, regression=form == "values", train=train, val=val)


def calibration_labels(inputs: Inputs, labels: Any, calibration_index: Any) -> Labels:
    """The calibration labels. They stay out of the inputs, and no node of theirs is in them."""
    shape = inputs.prediction.shape[: 1 if "values" in inputs else 2]
    calibration = Labels.checked(labels, calibration_index, shape, "calibration_index")
    seen = {role: inputs[f"{role}_index"] for role in ("train", "val") if f"{role}_index" in inputs}
    check_roles(None, **seen, calibration=calibration.index)
    return calibration


def _reasons(spelling: str) -> dict[str, str]:
    reasons = {name: f"{spelling.format(key)} was not given" for name, key in _KEYWORD_OF.items()}
    reasons["backbone"] += "; pass it, or use this method in a study"
    reasons["train"] = (
        f"{spelling.format('labels')} and {spelling.format('train_index')} were not given"
    )
    return reasons | dict.fromkeys(("chaos_energy", "anchor_spread"), _FROM_A_NETWORK)


def checked_prediction(prediction: Any, form: Form) -> tuple[str, Floats]:
    """It, and its name as a model's output."""
    if form == "values":
        return "logits", _checked_values(prediction)
    if form == "probs":
        return "probs", checked_probs(prediction)
    matrix = _checked_logits(prediction)
    return "probs" if form == "either" and are_probabilities(matrix) else "logits", matrix


def warn_of_probabilities(logits: Floats) -> None:
    if logits.shape[1] > 1 and are_probabilities(logits, tolerance=1e-3):
        warnings.warn(
            "Every row of logits is non-negative and sums to 1; if these are probabilities, pass "
            "their logarithms.",
            stacklevel=3,
        )


def are_probabilities(matrix: Floats, tolerance: float = 1e-2) -> bool:
    return bool(matrix.min() >= 0 and np.allclose(matrix.sum(axis=1), 1, atol=tolerance))


def _checked_logits(logits: Any) -> Floats:
    array = as_numpy(logits, "logits")
    if array.ndim == 2 and np.isneginf(array).any():
        top = array.max(axis=1, keepdims=True)
        lowest = np.where(np.isneginf(array), top + math.log(FLOOR), array).min(1, keepdims=True)
        array = np.where(np.isneginf(array), lowest, array)
    return checked_matrix(array, "logits")


def _checked_values(values: Any) -> Array:
    """As a regression backbone gives them: the prediction, then any two quantiles."""
    array = as_numpy(values, "values")
    shape = "[nodes], [nodes, 2] (low, high) or [nodes, 3] (prediction, low, high)"
    matrix = checked_matrix(array[:, None] if array.ndim == 1 else array, "values", shape)
    if matrix.shape[1] > 3:
        raise InputError(f"values has shape {list(matrix.shape)}; pass {shape}.")
    return np.column_stack([matrix.mean(axis=1), matrix]) if matrix.shape[1] == 2 else matrix


def _with_readouts(inputs: Inputs, given: Mapping[str, Any], shape: tuple[int, ...]) -> Inputs:
    nodes, classes = shape
    if unknown := given.keys() - READOUTS:
        raise unknown_choice("A keyword", min(unknown), READOUTS)
    if "features" in given:
        inputs = inputs.with_values(features=_checked_rows(given["features"], nodes, "features"))
    if "embeddings" in given:
        rows = _checked_rows(given["embeddings"], nodes, "embeddings")
        inputs = inputs.with_values(embeddings=dense(rows))
    for name, wanted in {"gram": (classes, classes), "bias": (classes,)}.items():
        if name in given:
            inputs = inputs.with_values(**{name: _of_shape(given[name], wanted, name)})
    if "samples" in given:
        samples = _checked_samples(given["samples"], given.get("sample_weights"), shape)
        inputs = inputs.with_values(**samples)
    if "model" not in given:
        return inputs
    if lacking := [name for name in ("graph", "features") if name not in inputs]:
        return inputs.without("backbone", reason=inputs.absent[lacking[0]])
    return inputs.with_lazy(backbone=lambda: _live(given["model"], inputs, shape))


def _checked_rows(rows: Any, num_nodes: int, where: str) -> Floats | Sparse:
    """A finite row for each node, dense or sparse."""
    if sparse.issparse(rows):
        rows = checked_sparse(Sparse(rows), where).astype(np.float32, copy=False)
    else:
        rows = checked_matrix(rows, where, "[nodes, dimensions]")
    if rows.shape[0] != num_nodes:
        raise InputError(
            f"{where} has {rows.shape[0]} rows; pass one for each of the {num_nodes} nodes."
        )
    return rows


def _of_shape(value: Any, shape: tuple[int, ...], where: str) -> Floats:
    array = as_numpy(value, where)
    if array.shape != shape:
        raise InputError(
            f"{where} has shape {list(array.shape)}; with {shape[0]} classes, pass {list(shape)}."
        )
    return checked_matrix(np.atleast_2d(array), where).reshape(shape)


def _checked_samples(samples: Any, weights: Any, shape: tuple[int, ...]) -> dict[str, Floats]:
    stack = as_numpy(samples, "samples")
    if stack.shape[1:] != shape or not len(stack):
        raise InputError(
            f"samples has shape {list(stack.shape)}; pass [samples, {shape[0]}, {shape[1]}]."
        )
    stack = np.stack([checked_matrix(each, f"samples[{n}]") for n, each in enumerate(stack)])
    if are_probabilities(stack.reshape(-1, shape[1])):
        raise InputError("samples holds probabilities; pass logits, or their logarithms.")
    weights = np.ones(len(stack)) if weights is None else as_numpy(weights, "sample_weights")
    if weights.shape != (len(stack),) or not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise InputError(
            f"sample_weights is {weights.tolist()}; pass {len(stack)} weights, none negative and "
            "not all 0."
        )
    return {"samples": stack, "sample_weights": weights}


def _live(model: Any, inputs: Inputs, shape: tuple[int, ...]) -> Any:
    from nodehone.calibration.networks.own_model import frozen_copy

    dataset = Dataset(inputs["features"], np.full(shape[0], UNLABELLED), inputs["graph"])
    return frozen_copy(model, dataset, shape)
