"""``nodehone.calibrate``."""

import math
import warnings
from typing import Any

import numpy as np

from nodehone.api._inputs import checked_features, step_of
from nodehone.core.checks import as_numpy, checked_index, checked_matrix, like
from nodehone.core.dataset import UNLABELLED, Dataset
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.inputs import Inputs
from nodehone.core.options import checked_options
from nodehone.core.probability import FLOOR
from nodehone.core.roles import Labels
from nodehone.core.types import Count, Floats
from nodehone.tuning.fitting import apply_method, fit_step
from nodehone.tuning.search import Budget

# The keywords behind each input that a method may ask for.
_KEYWORDS = {
    "graph": "edge_index",
    "features": "features",
    "train": "train_index",
    "train_index": "train_index",
    "gram": "gram",
    "bias": "bias",
    "backbone": "model",
}


def calibrate(
    logits: Any,
    labels: Any,
    val_index: Any,
    method: str = "temperature",
    *,
    edge_index: Any = None,
    train_index: Any = None,
    features: Any = None,
    gram: Any = None,
    bias: Any = None,
    model: Any = None,
    seed: int = 0,
    **options: Any,
) -> Any:
    """Fit a calibrator on validation nodes, and return probabilities for all nodes.

    Args:
        logits: [N, C], a NumPy array or a tensor. If you have only probabilities, pass their
            logarithms; -inf counts as ln 1e-12.
        labels: [N]. Only ``labels[val_index]`` is read, and ``labels[train_index]`` by ``dcgc``
            and under ``stop_on="train"``.
        val_index: Nodes that the predictor was not trained on, as ids or a mask.
        method: A calibrator's name.
        edge_index: [2, E], for ``rbs``, ``cagcn``, ``gats``, ``gets``, ``dcgc`` and ``scar``.
        train_index: The training nodes, for ``gats``, ``dcgc`` and ``scar``.
        features: [N, F], dense or SciPy sparse, for ``gets`` and ``dcgc``.
        gram: For ``scar``: ``weight @ weight.T`` of the last linear layer, [C, C].
        bias: For ``scar``: that layer's bias [C]; zeros if it has none.
        model: For ``dcgc``: the torch module, called as ``model(x, edge_index, edge_weight)``.
            A copy is used, so it is left unchanged.
        seed: For the calibrators that train a network.
        **options: The method's options.

    Returns:
        Probabilities [N, C] of the kind, precision and device of ``logits``, without gradients.

    >>> calibrate([[2.0, 0.0]] * 4, [0, 0, 0, 1], [0, 1, 2, 3])[0].round(3)
    array([0.75, 0.25])
    """
    step = step_of(["calibrate"], method, options)
    seed = checked_options({"seed": seed}, _settings, where="calibrate")["seed"]
    matrix = _checked_logits(logits)
    nodes, classes = matrix.shape
    val = Labels.checked(labels, val_index, matrix.shape, "val_index")
    inputs = Inputs().with_logits(matrix).with_values(val=val, val_index=val.index, seed=seed)
    if edge_index is not None:
        inputs = inputs.with_values(graph=Graph.from_edge_index(edge_index, nodes))
    if features is not None:
        inputs = inputs.with_values(features=checked_features(features, nodes, "features"))
    if gram is not None:
        inputs = inputs.with_values(gram=_of_shape(gram, (classes, classes), "gram"))
    if bias is not None:
        inputs = inputs.with_values(bias=_of_shape(bias, (classes,), "bias"))
    if train_index is not None:
        train = checked_index(train_index, nodes, "train_index")
        if len(shared := np.intersect1d(train, val.index)):
            raise InputError(f"Node {shared[0]} is in train_index and val_index; give it one role.")
        inputs = inputs.with_values(train_index=train)
        if "train" in step.method.inputs(required_only=True) or options.get("stop_on") == "train":
            inputs = inputs.with_values(
                train=Labels.checked(labels, train, matrix.shape, "train_index")
            )
    for name, keyword in _KEYWORDS.items():
        if name not in inputs:
            inputs = inputs.without(name, reason=f"`{keyword}=` was not given")
    if model is not None and "backbone" in step.method.inputs():
        inputs.require("graph", "features", by=method)
        inputs = inputs.with_values(backbone=_live(model, inputs))

    params = fit_step(step, inputs, Budget(seed=seed)).params
    if params.get("on_bound"):
        warnings.warn(
            f"The temperature stopped at its bound of {params['temperature']:g}, as it does when "
            "the validation nodes are all right or no better than chance; use more of them.",
            stacklevel=2,
        )
    return like(apply_method(step.method, inputs, params), logits)


def _settings(*, seed: Count) -> None:
    """Declares what :func:`calibrate` accepts beside the method's options."""


def _checked_logits(logits: Any) -> Floats:
    array = as_numpy(logits, "logits")
    if array.ndim == 2 and np.isneginf(array).any():
        top = array.max(axis=1, keepdims=True)
        lowest = np.where(np.isneginf(array), top + math.log(FLOOR), array).min(1, keepdims=True)
        array = np.where(np.isneginf(array), lowest, array)
    matrix = checked_matrix(array, "logits")
    if matrix.shape[1] > 1 and matrix.min() >= 0 and np.allclose(matrix.sum(axis=1), 1, atol=1e-3):
        warnings.warn(
            "Every row of logits is non-negative and sums to 1; if these are probabilities, pass "
            "their logarithms.",
            stacklevel=3,
        )
    return matrix


def _of_shape(value: Any, shape: tuple[int, ...], where: str) -> Floats:
    array = as_numpy(value, where)
    if array.shape != shape:
        raise InputError(
            f"{where} has shape {list(array.shape)}; with {shape[0]} classes, pass {list(shape)}."
        )
    return checked_matrix(np.atleast_2d(array), where).reshape(shape)


def _live(model: Any, inputs: Inputs) -> Any:
    from nodehone.calibration.networks.own_model import frozen_copy

    graph = inputs["graph"]
    dataset = Dataset(inputs["features"], np.full(graph.num_nodes, UNLABELLED), graph)
    return frozen_copy(model, dataset, inputs["logits"].shape)
