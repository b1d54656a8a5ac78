"""``nodehone.refine``."""

from typing import Any

from nodehone.api._inputs import refiner_inputs, step_of
from nodehone.core.checks import like
from nodehone.tuning.fitting import apply_method


def refine(
    probs: Any,
    edge_index: Any,
    method: str = "pts",
    *,
    labels: Any = None,
    train_index: Any = None,
    **params: Any,
) -> Any:
    """Use the graph to make class probabilities more accurate.

    Args:
        probs: [N, C], a NumPy array or a tensor. It is left unchanged. A CUDA tensor is
            propagated on its GPU.
        edge_index: [2, E]. Direction, repeats and self-loops make no difference.
        method: A refiner's name.
        labels: [N], for refiners that read training labels. Only ``labels[train_index]`` is read.
        train_index: The training nodes, as ids or a mask.
        **params: The method's parameters. For ``pts`` these are ``restart`` (α, 0.1), ``steps``
            (K, 10) and ``sharpen`` (η, 4). :func:`nodehone.tune` chooses them.

    Returns:
        Probabilities [N, C] of the kind, precision and device of ``probs``, without gradients.

    >>> refine([[0.9, 0.1], [0.4, 0.6], [0.3, 0.7]], [[0, 1], [1, 2]], steps=2)[:, 0].round(3)
    array([0.966, 0.594, 0.142])
    """
    step = step_of(["refine"], method, params)
    inputs = refiner_inputs(probs, edge_index, labels, train_index)
    return like(apply_method(step.method, inputs, step.options), probs)
