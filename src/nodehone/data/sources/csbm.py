"""A contextual stochastic block model: Gaussian features on a graph of planted classes."""

from pathlib import Path
from typing import Annotated

import numpy as np
from annotated_types import Ge

from nodehone.core.dataset import Dataset
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Count, Fraction, NonNegative, PositiveCount
from nodehone.data.source import Size, Source, add_source


def load_csbm(
    downloads: Path | None = None,
    *,
    nodes: Annotated[int, Ge(10)] = 2_000,
    classes: Annotated[int, Ge(2)] = 5,
    features: PositiveCount = 32,
    degree: NonNegative = 6.0,
    homophily: Fraction = 0.75,
    signal: NonNegative = 2.0,
    seed: Count = 0,
) -> Dataset:
    """Class means of length ``signal`` under unit noise; ``homophily`` of edges stay in a class."""
    rng = derive_rng("csbm", seed)
    labels = np.arange(nodes) % classes
    means = rng.standard_normal((classes, features))
    means *= signal / np.linalg.norm(means, axis=1, keepdims=True)
    x = rng.standard_normal((nodes, features), dtype=np.float32) + means.astype(np.float32)[labels]

    count = round(nodes * degree / 2)
    source = rng.integers(nodes, size=count)
    step = np.where(rng.random(count) < homophily, 0, rng.integers(1, classes, size=count))
    target_class = (labels[source] + step) % classes
    members = np.bincount(labels, minlength=classes)[target_class]
    target = np.minimum(
        target_class + classes * (rng.random(count) * members).astype(int), nodes - 1
    )
    return Dataset.of(x, labels, np.stack([source, target]))


add_source(Source("csbm", load_csbm, Size(2_000, 6_000, 32, 5)))
