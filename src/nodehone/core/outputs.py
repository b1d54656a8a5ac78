"""Checks on what a user's model gives: its prediction, and readouts such as its embeddings."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from scipy import sparse

from nodehone.core.checks import as_numpy, checked_matrix, checked_probs, checked_sparse
from nodehone.core.dataset import dense
from nodehone.core.errors import InputError, unknown_choice
from nodehone.core.graph import Sparse
from nodehone.core.probability import FLOOR
from nodehone.core.types import Floats, Options

# "either" takes rows that sum to 1 for probabilities, and all others for logits.
Form = Literal["probs", "logits", "either", "values"]

# What a model can give beside its prediction. Every public function takes these keywords.
READOUTS = ("features", "embeddings", "gram", "bias", "samples", "sample_weights", "model")


def checked_output(prediction: Any, form: Form) -> tuple[Floats, bool]:
    """The prediction as a matrix, and whether it holds logits."""
    if form == "values":
        return _checked_values(prediction), False
    if form == "probs":
        return checked_probs(prediction), False
    matrix = _checked_logits(prediction)
    return matrix, form == "logits" or not are_probabilities(matrix)


def checked_readouts(
    given: Mapping[str, Any], shape: tuple[int, ...], all_nodes: int | None = None
) -> Options:
    """Those that are not None, checked against the ``shape`` of the prediction.

    The features may have missing values, and may cover ``all_nodes``, the context nodes included.
    """
    readouts, classes = {k: v for k, v in given.items() if v is not None}, shape[1]
    if unknown := readouts.keys() - READOUTS:
        raise unknown_choice("A keyword", min(unknown), READOUTS)
    if "features" in readouts:
        readouts["features"] = _checked_rows(
            given["features"], {shape[0], all_nodes or shape[0]}, "features", gaps=True
        )
    if "embeddings" in readouts:
        readouts["embeddings"] = dense(_checked_rows(given["embeddings"], {shape[0]}, "embeddings"))
    for name, wanted in {"gram": (classes, classes), "bias": (classes,)}.items():
        if name in readouts:
            readouts[name] = _of_shape(given[name], wanted, name)
    if "samples" in readouts:
        readouts |= _checked_samples(given["samples"], given.get("sample_weights"), shape)
    return readouts


def are_probabilities(matrix: Floats, tolerance: float = 1e-2) -> bool:
    return bool(matrix.min() >= 0 and np.allclose(matrix.sum(axis=1), 1, atol=tolerance))


def _checked_logits(logits: Any) -> Floats:
    array = as_numpy(logits, "logits")
    if array.ndim == 2 and np.isneginf(array).any():
        top = array.max(axis=1, keepdims=True)
        lowest = np.where(np.isneginf(array), top + math.log(FLOOR), array).min(1, keepdims=True)
        array = np.where(np.isneginf(array), lowest, array)
    return checked_matrix(array, "logits")


def _checked_values(values: Any) -> Floats:
    """As a regression backbone gives them: the prediction, then any two quantiles."""
    array = as_numpy(values, "values")
    shape = "[nodes], [nodes, 2] (low, high) or [nodes, 3] (prediction, low, high)"
    matrix = checked_matrix(array[:, None] if array.ndim == 1 else array, "values", shape)
    if matrix.shape[1] > 3:
        raise InputError(f"values has shape {list(matrix.shape)}; pass {shape}.")
    return np.column_stack([matrix.mean(axis=1), matrix]) if matrix.shape[1] == 2 else matrix


def _checked_rows(
    rows: Any, counts: set[int], where: str, *, gaps: bool = False
) -> Floats | Sparse:
    """Dense or sparse rows, whose number is one of ``counts``."""
    if sparse.issparse(rows):
        rows = checked_sparse(Sparse(rows), where, gaps=gaps).astype(np.float32, copy=False)
    else:
        rows = checked_matrix(rows, where, "[nodes, dimensions]", gaps=gaps)
    if rows.shape[0] not in counts:
        wanted = " predicted nodes, or of all ".join(map(str, sorted(counts)))
        raise InputError(
            f"{where} has {rows.shape[0]} rows; pass one for each of the {wanted} nodes."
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
