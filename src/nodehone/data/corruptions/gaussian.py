"""Gaussian feature noise, as in Propagate, Then Sharpen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from nodehone.core.dataset import Dataset, dense
from nodehone.core.roles import Split
from nodehone.core.types import Array, Floats
from nodehone.data.corruption import corruption


def feature_scale(dataset: Dataset, split: Split) -> dict[str, Array]:
    """Each feature's sample standard deviation over the training nodes."""
    rows = dense(dataset.features[split.train])
    deviation = rows.std(axis=0, ddof=min(1, len(rows) - 1), dtype=np.float64)
    return {"scale": deviation.astype(np.float32)}


def _ladder(
    dataset: Dataset, severities: Sequence[float], rng: np.random.Generator, scale: Floats
) -> Iterator[Dataset]:
    """Drawing Ξ takes longer than an MLP's forward pass, so all severities share it."""
    noise = rng.standard_normal(dataset.features.shape, dtype=np.float32)
    clean = dense(dataset.features)
    for severity in severities:
        noisy = noise * (severity * scale)
        noisy += clean
        yield replace(dataset, features=noisy)


@corruption(
    "gaussian",
    severities=(0.0, 0.5, 1.0, 1.5, 2.0),
    changes=("features",),
    prepare=feature_scale,
    ladder=_ladder,
)
def gaussian(dataset: Dataset, severity: float, rng: np.random.Generator, scale: Floats) -> Dataset:
    """X + σ·s ⊙ Ξ on all nodes, with σ the severity, s the scale and Ξ standard normal."""
    return next(_ladder(dataset, [severity], rng, scale))
