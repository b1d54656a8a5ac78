"""What a kind of split declares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypeVar

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.errors import InputError
from nodehone.core.registry import Registry
from nodehone.core.roles import Split
from nodehone.core.types import Array, Ints, Options

F = TypeVar("F", bound=Callable[..., Split])


@dataclass(frozen=True)
class SplitKind:
    """``function(dataset, number, rng, **options)`` gives the split with that number.

    Attributes:
        supplied: The kind of the data set's own splits that it reads, which limits their number.
        exchangeable: Whether test nodes are like the validation nodes, as they are not in a
            temporal or shifted split.
        check: Given all options and their place in the config, refuses those that clash.
    """

    name: str
    function: Callable[..., Split]
    supplied: str | None = None
    exchangeable: bool = True
    check: Callable[[Options, str], None] | None = None


SPLITS: Registry[SplitKind] = Registry("split", "nodehone.data.splits")


def split_kind(name: str, **declaration: Any) -> Callable[[F], F]:
    """Register the decorated function as a :class:`SplitKind`."""

    def register(function: F) -> F:
        SPLITS.add(name, SplitKind(name, function, **declaration))
        return function

    return register


def draw_by_chance(nodes: Ints, extra: Mapping[str, Array], rng: np.random.Generator) -> Ints:
    """``nodes`` in the order in which they would get labels, by a split's ``chance`` and ``group``.

    Each is drawn in proportion to its chance, and brings its group along.
    """
    waits = rng.exponential(size=len(nodes))
    if "group" in extra:
        waits = waits[np.unique(extra["group"][nodes], return_inverse=True)[1]]
    return nodes[np.argsort(waits / np.maximum(extra["chance"][nodes], 1e-12), kind="stable")]


def check_split(split: Split, dataset: Dataset, where: str) -> None:
    """Refuse a split whose parts are empty, overlap or hold unlabelled nodes."""
    titles = {"train": "training", "val": "validation", "test": "test"}
    for part, title in titles.items():
        nodes = split.part(part)
        if len(nodes) == 0:
            raise InputError(
                f"{where} has an empty {title} set; label more nodes, or change the split."
            )
        if len(unlabelled := np.setdiff1d(nodes, dataset.labelled)):
            raise InputError(
                f"{where} has the unlabelled node {unlabelled[0]} in its {title} set; label it "
                "or leave it out."
            )
    for first, second in combinations(titles, 2):
        if len(shared := np.intersect1d(split.part(first), split.part(second))):
            raise InputError(
                f"{where} has node {shared[0]} in both its {titles[first]} and {titles[second]} "
                "sets; give each node one role."
            )
