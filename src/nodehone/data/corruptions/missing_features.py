"""Features that are missing when the model is used."""

from dataclasses import replace
from typing import Literal

import numpy as np

from nodehone.core.dataset import Dataset, dense
from nodehone.core.graph import Sparse
from nodehone.core.roles import Split
from nodehone.data.corruption import corruption


@corruption(
    "missing_features",
    severities=(0.0, 0.25, 0.5, 0.75, 0.9),
    max_severity=1.0,
    changes=("features",),
)
def missing_features(
    dataset: Dataset,
    split: Split,
    severity: float,
    rng: np.random.Generator,
    *,
    unit: Literal["entry", "node"] = "entry",
    fill: Literal["zero", "mean"] = "zero",
) -> Dataset:
    """Each entry of X, or each node's whole row, is lost with the severity as its probability.

    A lost entry reads as zero, or as its feature's mean over the training nodes.
    """
    features = dataset.features
    nodes, width = features.shape
    lost = rng.random((nodes, width if unit == "entry" else 1), dtype=np.float32) < severity
    if fill == "zero" and not isinstance(features, np.ndarray):
        kept = Sparse(features.multiply(~lost))
        kept.eliminate_zeros()
        return replace(dataset, features=kept)
    filler = dense(features[split.train]).mean(axis=0) if fill == "mean" else np.float32(0)
    return replace(dataset, features=np.where(lost, filler, dense(features)))
