"""Labels have roles. A method is handed the roles it names, and no role is the test labels."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from nodehone.core.checks import checked_classes, checked_index, checked_vector
from nodehone.core.errors import InputError
from nodehone.core.types import Array, Ints

ROLES = ("train", "val", "calibration")


@dataclass(frozen=True, eq=False)
class Labels:
    """The true classes or values of some nodes: node ``index[i]`` has ``values[i]``."""

    index: Ints
    values: Array

    @classmethod
    def checked(cls, labels: Any, index: Any, shape: tuple[int, ...], where: str) -> Self:
        """Read a user's ``labels[index]``, and no other label. ``shape`` is (N, C), or (N,)."""
        nodes = checked_index(index, shape[0], where)
        chosen = checked_vector(labels, shape[0], "labels")[nodes]
        if len(shape) == 2:
            return cls(nodes, checked_classes(chosen, shape[1], f"labels[{where}]"))
        if len(unknown := nodes[~np.isfinite(chosen)]):
            raise InputError(
                f"labels[{unknown[0]}] is not finite, but {where} names that node; leave "
                "unlabelled nodes out."
            )
        return cls(nodes, chosen.astype(np.float64))

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(self.index[rows], self.values[rows])

    def __len__(self) -> int:
        return len(self.index)


@dataclass(frozen=True, eq=False)
class Split:
    """Disjoint node ids for each part. Conformal tasks divide ``test`` further.

    ``extra`` holds what only some splits have, such as further parts or an environment for each
    training node. If it has ``visible``, training sees only the subgraph of those nodes.
    """

    train: Ints
    val: Ints
    test: Ints
    extra: dict[str, Array] = field(default_factory=dict)

    def part(self, name: str) -> Ints:
        """The nodes of ``train``, ``val``, ``test`` or a part in ``extra``."""
        return {"train": self.train, "val": self.val, "test": self.test, **self.extra}[name]
