"""A view that learns from every known label, where a head has only the validation labels."""

from collections.abc import Callable

import numpy as np

from nodehone.core.types import Floats, Ints
from nodehone.refinement.stacking.masks import MaskedGraph

_RIDGE = 10.0
_ENOUGH_LABELS = 50_000


def ridge_on_labels(
    masked: MaskedGraph, columns_at: Callable[[Ints], Floats]
) -> tuple[Floats, Floats]:
    """Weights and offset from some columns to Y − π, penalised as if their mean variance were 1."""
    nodes = masked.labels.index
    if masked.around.is_large:
        nodes = nodes[:: len(nodes) // _ENOUGH_LABELS + 1]
    rows, targets = columns_at(nodes), masked.known[nodes].toarray() - masked.shares
    count = max(len(rows), 1)
    mean = rows.sum(axis=0, dtype=np.float64) / count
    centred = rows - mean.astype(np.float32)
    gram = (centred.T @ centred).astype(np.float64)
    penalty = _RIDGE * np.diag(gram).mean() / count + 1e-4 * np.diag(gram).mean() + 1e-6
    weights = np.linalg.solve(gram + penalty * np.eye(len(gram)), centred.T @ targets)
    return weights.astype(np.float32), (-mean @ weights).astype(np.float32)
