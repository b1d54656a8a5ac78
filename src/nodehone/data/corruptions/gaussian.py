"""Gaussian feature noise, as in Propagate, Then Sharpen."""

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


@corruption(
    "gaussian", severities=(0.0, 0.5, 1.0, 1.5, 2.0), changes=("features",), prepare=feature_scale
)
def gaussian(dataset: Dataset, severity: float, rng: np.random.Generator, scale: Floats) -> Dataset:
    """X + σ·s ⊙ Ξ on all nodes, with σ the severity, s the scale and Ξ standard normal."""
    noisy = rng.standard_normal(dataset.features.shape, dtype=np.float32)
    noisy *= severity * scale
    noisy += dense(dataset.features)
    return replace(dataset, features=noisy)
