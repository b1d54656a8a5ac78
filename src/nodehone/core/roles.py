"""Labels have roles. A method is handed the roles it names, and no role is the test labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from nodehone.core.checks import checked_classes, checked_vector
from nodehone.core.errors import InputError
from nodehone.core.target import Target
from nodehone.core.types import Array, Floats, Ints, Options

ROLES = ("train", "val", "calibration")
NO_NODES = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Labels:
    """The true classes or values of some nodes: node ``index[i]`` has ``values[i]``.

    Attributes:
        weight: How many nodes each label stands for, if the labels are no uniform sample.
        time: When each label became known.
        group: Labels that share a number here were made together, as those of one account.
    """

    index: Ints
    values: Array
    weight: Floats | None = None
    time: Array | None = None
    group: Ints | None = None

    @classmethod
    def checked(cls, labels: Any, nodes: Ints, target: Target, num_nodes: int, where: str) -> Self:
        """Read a user's ``labels[nodes]``, and no other label."""
        chosen = checked_vector(labels, num_nodes, "labels")[nodes]
        if not target.is_values:
            return cls(nodes, checked_classes(chosen, len(target.classes), f"labels[{where}]"))
        if len(unknown := nodes[~np.isfinite(chosen)]):
            raise InputError(
                f"labels[{unknown[0]}] is not finite, but {where} names that node; leave "
                "unlabelled nodes out."
            )
        return cls(nodes, chosen.astype(np.float64))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """In the order of the nodes, so that no sum depends on how the labels were listed."""
        parts = [part for part in parts if len(part)] or parts
        given = [name for name in vars(parts[0]) if all(vars(p)[name] is not None for p in parts)]
        columns: Options = {name: np.concatenate([vars(p)[name] for p in parts]) for name in given}
        return cls(**columns)[np.argsort(columns["index"])]

    def at(self, nodes: Ints) -> Self:
        """The labels of those of ``nodes`` that have one, in their order. ``index`` must rise."""
        return self[self.index.searchsorted(nodes[np.isin(nodes, self.index)])]

    @property
    def effective_size(self) -> float:
        """How many independent labels of equal weight would say as much (Kish, 1965)."""
        weights = np.ones(len(self)) if self.weight is None else self.weight
        return float(weights.sum() / unit_weight(weights, self.group)) if len(self) else 0.0

    @property
    def has_uneven_weights(self) -> bool:
        """Whether the weights alone make the labels worth less than half their number."""
        return replace(self, group=None).effective_size < len(self) / 2

    def errors(self, probs: Floats) -> Floats:
        """A row for each label: 1 at its class, less its node's row of ``probs`` [N, C]."""
        errors = -probs[self.index]
        errors[np.arange(len(self)), self.values] += 1
        return errors

    def __getitem__(self, rows: Array) -> Self:
        return replace(self, **{k: v[rows] for k, v in vars(self).items() if v is not None})

    def __len__(self) -> int:
        return len(self.index)


NO_LABELS = Labels(NO_NODES, NO_NODES)


def unit_weight(weights: Floats, groups: Ints | None = None) -> float:
    """What one more node would weigh with its group, if it were like those the labels stand for."""
    sums: Array = weights
    if groups is not None:
        sums = np.bincount(np.unique(groups, return_inverse=True)[1], weights)
    return float(sums @ sums / sums.sum())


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
