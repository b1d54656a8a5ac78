"""The views of some nodes, as the heads read them. docs/stack.md lists them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nodehone.core.types import Floats


@dataclass(frozen=True, eq=False)
class Views:
    """What the heads read of n nodes.

    Attributes:
        by_class: [n, V, C], centred over the classes. The first view is ln Q.
        families: For each view, the kind of evidence that it is.
        degrees: [n, D]. The first column is ln(1 + degree).
        features: [n, 3F]: the node's, and their means over one hop and two.
    """

    by_class: Floats
    families: tuple[str, ...]
    degrees: Floats
    features: Floats

    @classmethod
    def joined(cls, parts: Sequence["Views"]) -> "Views":
        by_class, degrees, features = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("by_class", "degrees", "features")
        )
        return cls(by_class, parts[0].families, degrees, features)


def floored_ln(rows: Floats) -> Floats:
    """ln(U + 0.05/C), so that one class that is absent cannot outweigh all else."""
    return np.log(rows + np.float32(0.05 / rows.shape[1]))


def normalized(rows: Floats) -> Floats:
    return rows / rows.sum(axis=1, keepdims=True)
