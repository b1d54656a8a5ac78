"""``nodehone.refine``."""

from typing import Any

import numpy as np

from nodehone.api._request import Request, noted
from nodehone.core.checks import like
from nodehone.pipeline.objectives import ObjectiveName


def refine(
    probs: Any,
    edge_index: Any,
    method: str = "pts",
    *,
    edge_weight: Any = None,
    directed: bool = False,
    edge_type: Any = None,
    node_type: Any = None,
    labels: Any = None,
    train_index: Any = None,
    val_index: Any = None,
    objective: ObjectiveName | None = None,
    trials: int = 250,
    seed: int = 0,
    **options: Any,
) -> Any:
    """Use the graph to make a prediction more accurate.

    Here and in the other functions, an input may also be whatever :func:`nodehone.compare` takes,
    with its keywords for reading, such as ``columns``. One column of scores means two classes.
    Results follow the prediction's rows and columns.

    Args:
        probs: [N, C], a NumPy array or a tensor; for a refiner of values, [N]. It is left
            unchanged. A CUDA tensor is propagated on its GPU. With None, ``stack`` starts from
            the features, or from the graph and the labels alone.
        edge_index: [2, E]. Repeats and self-loops make no difference.
        method: A refiner's name.
        edge_weight: [E], none negative. An edge that is listed twice takes its larger weight.
        directed: Keep the edges' direction, for the methods that read it.
        edge_type: [E], each edge's relation as a number.
        node_type: A number for each node of ``edge_index``. Those of type 0 are the N predicted
            nodes, in order, and the others are context nodes. ``features`` may cover them too.
        labels: [N]. Only ``labels[train_index]`` and ``labels[val_index]`` are read.
        train_index: The training nodes, as ids or a mask.
        val_index: Nodes on which to learn, and to tune the parameters that are not given, with
            ``objective``, ``trials`` and ``seed`` as in :func:`nodehone.tune`. Without them the
            defaults hold.
        **options: The method's parameters. For ``pts`` these are ``restart`` (α, 0.1), ``steps``
            (K, 10) and ``sharpen`` (η, 4). Also ``features``, and any other readout of the model.

    Returns:
        A prediction of the shape, kind, precision and device of ``probs``, without gradients.

    >>> refine([[0.9, 0.1], [0.4, 0.6], [0.3, 0.7]], [[0, 1], [1, 2]], steps=2)[:, 0].round(3)
    array([0.966, 0.594, 0.142])
    """
    request = Request.of("refine", ["refine"], locals())
    problem, inputs = request.read(probs, "values" if request.for_values else request.probs_form)
    refined = noted(request.fit(inputs), inputs).prediction
    refined = refined.copy() if refined is inputs.prediction else refined
    if request.for_values:
        width = len(problem.layout.columns)
        refined = refined[:, 0] if width == 1 and np.ndim(probs) < 2 else refined[:, -width:]
    return like(refined, probs)
