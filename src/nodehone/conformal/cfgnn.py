"""CF-GNN (Huang, Jin, Candès and Leskovec, 2023): a second GCN learns to shrink the sets."""

from typing import Annotated, Any, Literal

import numpy as np

from nodehone.conformal.aps import aps
from nodehone.conformal.scores import Band, score
from nodehone.conformal.tps import tps
from nodehone.core.errors import InapplicableError
from nodehone.core.graph import Graph
from nodehone.core.probability import softmax
from nodehone.core.roles import Labels
from nodehone.core.shapes import Shape
from nodehone.core.traits import Trait
from nodehone.core.types import Count, Floats, NonNegative, Options, Positive, PositiveCount


def _fit(
    graph: Graph,
    train: Labels,
    val: Labels,
    miscoverage: float,
    seed: int,
    probs: Floats | None = None,
    values: Floats | None = None,
    *,
    hidden: PositiveCount = 64,
    epochs: PositiveCount = 300,
    warm_up: Count = 100,
    learning_rate: Positive = 0.01,
    size_weight: NonNegative = 1.0,
    softness: Positive = 0.1,
    free_size: NonNegative = 0.0,
) -> Options:
    from nodehone.conformal.learned.corrector import Loss, train_corrector

    if values is not None and values.shape[1] != 3:
        raise InapplicableError("cfgnn corrects two quantiles; pass values of shape [nodes, 2].")
    loss = Loss(train, val, miscoverage, size_weight, softness, free_size)
    schedule: Any = {"epochs": epochs, "warm_up": warm_up, "learning_rate": learning_rate}
    prediction = np.asarray(probs if values is None else values)
    return train_corrector(prediction, graph, loss, hidden, seed, **schedule)


@score("cfgnn", fit=_fit, traits=(Trait.SLOW, Trait.WEIGHTED))
def cfgnn(
    graph: Graph,
    seed: int,
    probs: Floats | None = None,
    values: Floats | None = None,
    *,
    first: Annotated[Floats, Shape(("inputs + 1", "hidden"))],
    second: Annotated[Floats, Shape(("hidden + 1", "classes"))],
    base: Literal["tps", "aps"] = "tps",
) -> Floats | Band:
    """The ``base`` score of the corrected probabilities, or CQR's of the corrected quantiles.

    The corrector is a two-layer GCN on the prediction; ``first`` and ``second`` are its weights,
    each with its bias as a last row. After ``warm_up`` epochs on the training labels alone, its
    loss gains a smooth set size at the validation nodes' threshold. The paper spends half of the
    calibration labels on that; with validation labels, all of them are left for the quantile.
    """
    spread = graph.symmetric()
    hidden = np.maximum(spread @ (probs if values is None else values) @ first[:-1] + first[-1], 0)
    output = spread @ (hidden @ second[:-1]) + second[-1]
    if values is not None:
        return Band(values[:, 1] + output[:, 1], values[:, 2] + output[:, 2])
    return tps(softmax(output)) if base == "tps" else aps(softmax(output), seed)
