"""A few numbers that tell whether two folders had the same prediction, without its file.

A checksum would not do, because another processor rounds differently.
"""

from collections.abc import Mapping

import numpy as np

from nodehone.core.roles import Split
from nodehone.core.types import Array

Fingerprints = Mapping[str, list[float]]  # by the name of the condition

_PROJECTIONS = 3
_TOLERANCE = 1e-3


def fingerprint(logits: Array, split: Split) -> list[float]:
    """Random projections of the rows that are scored, so another split gives other numbers too.

    Those of two predictions differ by about the root mean square of their difference.
    """
    rows = logits[np.concatenate([split.val, split.test])]
    rows = rows.reshape(len(rows), -1)
    state = np.random.RandomState(0)  # whose stream NumPy never changes
    left, right = (state.standard_normal((_PROJECTIONS, count)) for count in rows.shape)
    projections = (left @ rows * right).sum(axis=1) / np.sqrt(rows.size)
    return [float(f"{value:.6g}") for value in projections]


def same_predictions(one: Fingerprints, other: Fingerprints) -> bool:
    """Whether they agree, up to rounding, under every condition that both have."""
    shared = one.keys() & other.keys()
    return bool(shared) and all(
        np.allclose(one[name], other[name], _TOLERANCE, _TOLERANCE) for name in shared
    )
