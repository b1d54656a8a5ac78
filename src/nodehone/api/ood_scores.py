"""``nodehone.ood_scores``."""

from typing import Any

import numpy as np

from nodehone.api._inputs import checked_features
from nodehone.core.chain import parse_chain
from nodehone.core.checks import as_numpy, checked_matrix, like
from nodehone.core.dataset import dense
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.inputs import Inputs
from nodehone.core.plugins import load_plugins
from nodehone.core.roles import Labels
from nodehone.core.types import Floats
from nodehone.ood.chains import SCORE_STAGES, check_scores
from nodehone.tuning.fitting import apply_method, fit_step
from nodehone.tuning.search import Budget

_ARGUMENTS = {
    "graph": "`edge_index` was not given",
    "embeddings": "`embeddings` was not given",
    "train": "`labels` and `train_index` were not given",
    "samples": "`samples` was not given",
    **dict.fromkeys(
        ("backbone", "chaos_energy", "anchor_spread"),
        "that comes from the network itself; use this score in a study of the task ood",
    ),
}


def ood_scores(
    logits: Any,
    method: str = "gnnsafe",
    *,
    edge_index: Any = None,
    embeddings: Any = None,
    labels: Any = None,
    train_index: Any = None,
    samples: Any = None,
    sample_weights: Any = None,
    **options: Any,
) -> Any:
    """Score how unlike the training data each node is. Larger is more unusual.

    Args:
        logits: [N, C], a NumPy array or a tensor. Probabilities are recognised and serve ``msp``
            and ``entropy``; they and their logarithms are refused for ``energy`` and ``gnnsafe``.
        method: A score, optionally followed by propagation, as in ``entropy+propagate``.
        edge_index: [2, E], for ``gnnsafe`` and ``propagate``.
        embeddings: [N, d], for ``mahalanobis``.
        labels: [N], for ``mahalanobis``. Only ``labels[train_index]`` is read.
        train_index: The training nodes, as ids or a mask.
        samples: Logits [S, N, C] of several passes or models, for ``mutual_information``.
        sample_weights: [S]; equal by default.
        **options: The last method's; ``energy={"temperature": 2}`` names an earlier one.

    Returns:
        Scores [N] of the kind, precision and device of ``logits``, without gradients.

    >>> ood_scores([[4.0, 0.0], [0.0, 0.0], [0.0, 4.0]], edge_index=[[0], [1]]).round(2)
    array([-2.36, -2.36, -4.02])
    """
    load_plugins()
    chain = parse_chain(method, SCORE_STAGES, options)
    check_scores(chain)
    matrix = checked_matrix(logits, "logits")
    inputs = Inputs(absent=_ARGUMENTS)
    inputs = inputs.with_probs(matrix) if _are_probabilities(matrix) else inputs.with_logits(matrix)
    if edge_index is not None:
        inputs = inputs.with_values(graph=Graph.from_edge_index(edge_index, len(matrix)))
    if embeddings is not None:
        rows = checked_features(embeddings, len(matrix), "embeddings")
        inputs = inputs.with_values(embeddings=dense(rows))
    if labels is not None and train_index is not None:
        train = Labels.checked(labels, train_index, matrix.shape, "train_index")
        inputs = inputs.with_values(train=train, train_index=train.index)
    if samples is not None:
        inputs = inputs.with_values(**_checked_samples(samples, sample_weights, matrix.shape))
    for step in chain:
        params = fit_step(step, inputs, Budget()).params
        inputs = inputs.with_values(scores=apply_method(step.method, inputs, params))
    return like(inputs["scores"], logits)


def _are_probabilities(matrix: Floats) -> bool:
    return bool(matrix.min() >= 0 and np.allclose(matrix.sum(axis=1), 1, atol=1e-2))


def _checked_samples(samples: Any, weights: Any, shape: tuple[int, ...]) -> dict[str, Floats]:
    stack = as_numpy(samples, "samples")
    if stack.shape[1:] != shape or not len(stack):
        raise InputError(
            f"samples has shape {list(stack.shape)}; pass [samples, {shape[0]}, {shape[1]}]."
        )
    stack = np.stack([checked_matrix(each, f"samples[{n}]") for n, each in enumerate(stack)])
    if _are_probabilities(stack.reshape(-1, shape[1])):
        raise InputError("samples holds probabilities; pass logits, or their logarithms.")
    weights = np.ones(len(stack)) if weights is None else as_numpy(weights, "sample_weights")
    if weights.shape != (len(stack),) or not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise InputError(
            f"sample_weights is {weights.tolist()}; pass {len(stack)} weights, none negative and "
            "not all 0."
        )
    return {"samples": stack, "sample_weights": weights}
