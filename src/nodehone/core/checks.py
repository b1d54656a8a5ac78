"""Checks on users' arrays. Each returns a NumPy array that the rest of the code can trust."""

import os
import sys
from typing import Any

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.types import Array, Floats, Ints

# Admits half precision and probabilities saved with two decimals, but not logits or counts.
_ROW_SUM_TOLERANCE = 0.05
LARGEST = 1e38  # methods compute in single precision, which ends soon after
WEIGHT_RULE = (
    "a weight must be a finite number, and not negative. Correct it, or give the edge the weight 0 "
    "to drop it"
)


def is_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")  # nobody holds a tensor without having imported torch
    return torch is not None and isinstance(value, torch.Tensor)


def is_dense(value: Any) -> bool:
    """Whether it is an array, a tensor or a list, with no ids and no gaps."""
    if is_tensor(value):
        return value.dim() > 0 and str(value.layout) == "torch.strided"
    if isinstance(value, np.ndarray):
        return value.ndim > 0 and not np.ma.isMaskedArray(value)
    return isinstance(value, list | tuple | range)


def is_table(value: Any) -> bool:
    """Whether it is a file or a data frame."""
    return isinstance(value, str | os.PathLike) or hasattr(value, "columns")


def as_numpy(value: Any, where: str) -> Array:
    """A NumPy view or copy of an array, a tensor or nested lists of numbers."""
    try:
        array = np.asarray(_from_tensor(value) if is_tensor(value) else value)
    except ValueError:
        raise InputError(f"{where} has rows of different lengths; pass a full array.") from None
    except (TypeError, RuntimeError, LookupError) as error:
        raise InputError(
            f"{where} is a {type(value).__name__} that cannot be read as an array ({error}); pass "
            "a dense array of numbers."
        ) from error
    if array.dtype.kind not in "biuf":
        found = "None" if value is None else f"values of type {array.dtype}"
        raise InputError(f"{where} holds {found}; pass a dense array of numbers.")
    return array


def _from_tensor(tensor: Any) -> Any:
    tensor = tensor.detach().cpu()
    unknown_to_numpy = any(name in str(tensor.dtype) for name in ("bfloat", "float8"))
    return (tensor.float() if unknown_to_numpy else tensor).numpy()


def like(result: Array, original: Any, *, rounded: bool = True) -> Any:
    """``result`` as the kind of array that ``original`` is, on its device.

    If ``rounded``, or on Apple's GPU, which has no double precision, it takes its precision too.
    """
    floats = result.dtype.kind == "f" and (rounded or getattr(original, "is_mps", False))
    if is_tensor(original):
        dtype = original.dtype if floats and original.is_floating_point() else None
        return sys.modules["torch"].as_tensor(result, dtype=dtype, device=original.device)
    if floats and isinstance(original, np.ndarray) and original.dtype.kind == "f":
        return result.astype(original.dtype, copy=False)
    return result


def checked_matrix(
    value: Any, where: str, shape: str = "[nodes, classes]", *, gaps: bool = False
) -> Floats:
    """A finite two-dimensional float array with at least one row and one column.

    With ``gaps`` it may hold NaN, for a missing value.
    """
    matrix = as_numpy(value, where)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"{where} has shape {list(matrix.shape)}; pass {shape}.")
    if matrix.dtype not in (np.float32, np.float64):
        matrix = matrix.astype(np.float64)
    in_range = -LARGEST <= matrix.min() <= matrix.max() <= LARGEST
    if not in_range and (faulty := _out_of_range(matrix, gaps)).any():
        row, column = np.argwhere(faulty)[0]
        raise InputError(
            f"{where}[{row}, {column}] is {matrix[row, column]}; every value must be finite and "
            f"within ±1e38, so replace {'' if gaps else 'NaN and '}infinite values, and scale "
            "huge ones down."
        )
    return matrix


def checked_sparse(matrix: Any, where: str, *, gaps: bool = False) -> Any:
    """A SciPy matrix whose stored values :func:`checked_matrix` would accept."""
    if _out_of_range(matrix.data, gaps).any():
        found = "infinite values" if gaps else "NaN or infinite values"
        raise InputError(f"{where} holds {found}, or some past ±1e38; replace them.")
    return matrix


def _out_of_range(values: Floats, gaps: bool) -> Array:
    return np.abs(values) > LARGEST if gaps else ~(np.abs(values) <= LARGEST)


def checked_probs(value: Any, where: str = "probs") -> Floats:
    """An [N, C] array of non-negative rows that sum to 1. Rounded rows are renormalised."""
    probs = checked_matrix(value, where)
    hint = "If these are logits or log-probabilities, apply softmax first."
    if probs.min() < 0:
        row, column = np.argwhere(probs < 0)[0]
        raise InputError(
            f"{where}[{row}, {column}] is {probs[row, column]:g}; probabilities cannot be "
            f"negative. {hint}"
        )
    sums = probs.sum(axis=1, dtype=np.float64)
    worst = int(np.abs(sums - 1).argmax())
    error = abs(sums[worst] - 1)
    if error > _ROW_SUM_TOLERANCE:
        raise InputError(f"{where}[{worst}] sums to {sums[worst]:g}; rows must sum to 1. {hint}")
    return probs / sums[:, None] if error > 1e-5 else probs


def checked_integers(value: Any, where: str) -> Ints:
    """Whole numbers, which may have been stored as floats."""
    array = as_numpy(value, where)
    if array.dtype.kind == "f":
        fractional = ~np.isfinite(array) | (array != np.floor(array))
        if fractional.any():
            raise InputError(f"{where} holds {array[fractional][0]}; pass whole numbers.")
    return array if array.dtype.kind == "i" else array.astype(np.int64)


def _check_node_ids(ids: Ints, num_nodes: int, where: str) -> None:
    if ids.size and (ids.min() < 0 or ids.max() >= num_nodes):
        found = ids.min() if ids.min() < 0 else ids.max()
        hint = " If they start at 1, subtract 1." if found == num_nodes else ""
        raise InputError(
            f"{where} names node {found}, but there are {num_nodes} nodes; "
            f"node ids must lie in 0..{num_nodes - 1}.{hint}"
        )


def checked_edge_index(value: Any, num_nodes: int, where: str = "edge_index") -> Ints:
    """A [2, E] array of node ids."""
    edges = checked_integers(value, where)
    if edges.size == 0:
        return np.empty((2, 0), dtype=np.int64)
    if edges.ndim != 2 or len(edges) != 2:
        hint = " Transpose it." if edges.ndim == 2 and edges.shape[1] == 2 else ""
        raise InputError(f"{where} has shape {list(edges.shape)}; pass [2, edges].{hint}")
    _check_node_ids(edges, num_nodes, where)
    return edges


def checked_edge_weight(value: Any, num_edges: int, where: str = "edge_weight") -> Floats:
    """One weight an edge, given as [E] or [E, 1]."""
    weights = as_numpy(value, where)
    if weights.shape not in ((num_edges,), (num_edges, 1)):
        raise InputError(
            f"{where} has shape {list(weights.shape)}; pass one weight for each of the "
            f"{num_edges} edges."
        )
    weights = weights.reshape(num_edges).astype(np.float64)
    if (edge := first_faulty_weight(weights)) is not None:
        raise InputError(f"{where}[{edge}] is {weights[edge]:g}; {WEIGHT_RULE}.")
    return weights


def first_faulty_weight(weights: Floats) -> int | None:
    """Where a weight first breaks ``WEIGHT_RULE``."""
    faulty = ~((weights >= 0) & np.isfinite(weights))
    return int(faulty.argmax()) if faulty.any() else None


def checked_index(value: Any, num_nodes: int, where: str) -> Ints:
    """At least one distinct node id, given as ids or as a boolean mask."""
    array = as_numpy(value, where)
    if array.ndim != 1:
        raise InputError(f"{where} has shape {list(array.shape)}; pass node ids or a mask.")
    if array.dtype == bool:
        if len(array) != num_nodes:
            raise InputError(
                f"{where} is a mask of {len(array)} entries; pass one for each of the "
                f"{num_nodes} nodes."
            )
        array = np.flatnonzero(array)
    index = checked_integers(array, where).astype(np.int64)
    if len(index) == 0:
        raise InputError(f"{where} is empty; pass at least one node.")
    _check_node_ids(index, num_nodes, where)
    ids, counts = np.unique(index, return_counts=True)
    if counts.max() > 1:
        raise InputError(
            f"{where} names node {ids[counts.argmax()]} {counts.max()} times; list each node "
            "once. If it is a mask of 0s and 1s, convert it to bool."
        )
    return index


def checked_vector(value: Any, num_nodes: int, where: str) -> Array:
    """One number a node, given as [N] or [N, 1]."""
    array = as_numpy(value, where)
    if array.shape not in ((num_nodes,), (num_nodes, 1)):
        raise InputError(
            f"{where} has shape {list(array.shape)}; pass one value for each of the "
            f"{num_nodes} nodes."
        )
    return array.reshape(num_nodes)


def checked_classes(value: Any, num_classes: int, where: str) -> Ints:
    """Class ids in 0..C-1."""
    classes = checked_integers(value, where).astype(np.int64)
    unknown = (classes < 0) | (classes >= num_classes)
    if unknown.any():
        raise InputError(
            f"{where} holds the class {classes[unknown][0]}, but the prediction has "
            f"{num_classes} classes; number them 0..{num_classes - 1}, and leave unlabelled "
            "nodes out."
        )
    return classes


def quantile_order_warning(values: Floats, where: str) -> str | None:
    """A warning if most rows are not (low, high), or (prediction, low, high)."""
    if values.shape[1] == 1:
        return None
    if np.mean(values[:, -2] > values[:, -1]) > 0.5:
        found = "the last column is below the one before it"
    elif values.shape[1] == 3 and np.mean(values[:, 0] < values[:, 1]) > 0.5:
        found = "the first column is below the second, as in (low, median, high)"
    else:
        return None
    order = "(low, high)" if values.shape[1] == 2 else "(prediction, low, high)"
    return f"In most rows of {where}, {found}. They are read as {order}; put them in that order."
