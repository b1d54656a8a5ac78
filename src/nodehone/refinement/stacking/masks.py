"""The graph with some labels put in and others masked, from which providers compute views.

Q is the prediction. Y is one-hot at the known nodes and 0 elsewhere, and Z is Q with Y put in.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from nodehone.core.deadline import check_deadline
from nodehone.core.graph import Sparse
from nodehone.core.parallel import blocks
from nodehone.core.roles import Labels
from nodehone.core.types import Floats, Ints, Options
from nodehone.kernels.recurrence import Setting
from nodehone.refinement.stacking.neighbourhoods import PAGERANK, Caching, Neighbourhoods
from nodehone.refinement.stacking.paths import Hop, Path
from nodehone.refinement.stacking.views import normalized

# Given some labels and Q, what is to be spread.
Anchor = Callable[[Labels, Floats], Floats]


def put_in(labels: Labels, rows: Floats) -> Floats:
    """A copy of ``rows``, one-hot at the labelled nodes."""
    rows = rows.copy()
    rows[labels.index] = 0
    rows[labels.index, labels.values] = 1
    return rows


def one_hot(labels: Labels, probs: Floats) -> Floats:
    rows = np.zeros(probs.shape, probs.dtype)
    rows[labels.index, labels.values] = 1
    return rows


class Mask(NamedTuple):
    """The ``nodes`` whose views are wanted, and the groups of labels that are ``known`` to them."""

    nodes: Ints
    known: Sequence[int]


@dataclass(frozen=True, eq=False)
class Masks:
    """Several masks over the same ``groups`` of labels, which share their propagations.

    Of a propagation only the rows at each mask's nodes are kept. ``learned`` holds what each
    provider has learned from each set of groups.
    """

    around: Neighbourhoods
    groups: Sequence[Labels]
    masks: Sequence[Mask]
    learned: dict[tuple[int, ...], dict[Any, Options]] = field(default_factory=dict)
    _rows: dict[Any, list[Floats]] = field(default_factory=dict)

    @classmethod
    def hiding(
        cls,
        around: Neighbourhoods,
        always: Labels,
        labels: Labels,
        folds: Ints,
        wanted: Sequence[tuple[Ints, Container[int]]],
    ) -> Self:
        """Each of ``wanted`` names some nodes, and the ``folds`` of ``labels`` that they lack."""
        present = np.unique(folds).tolist()
        groups = [
            Labels.joined([each]) for each in (always, *(labels[folds == f] for f in present))
        ]
        masks = [
            Mask(
                nodes, [0, *(group for group, fold in enumerate(present, 1) if fold not in hidden)]
            )
            for nodes, hidden in wanted
        ]
        return cls(around, groups, masks)

    def __getitem__(self, number: int) -> "MaskedGraph":
        """A new one each time, so that its arrays are freed with it."""
        return MaskedGraph(self, number)

    def __iter__(self) -> Iterator["MaskedGraph"]:
        return (self[number] for number in range(len(self.masks)))

    def labels(self, mask: Mask) -> Labels:
        return Labels.joined([self.groups[group] for group in mask.known])

    def rows(self, anchor: Anchor, setting: Setting) -> list[Floats]:
        """For each mask. Without sharpening, ``anchor`` must be a sum over the labels: it is then
        spread once for each group, and not for each mask.
        """
        if (anchor, setting) not in self._rows:
            probs, masks = self.around.probs, self.masks
            sources = {number: group for number, group in enumerate(self.groups) if len(group)}
            if setting.strength:
                sources = dict(enumerate(map(self.labels, masks)))
            rows = [np.zeros((len(mask.nodes), probs.shape[1]), np.float32) for mask in masks]
            spreads = self.around.spread(
                (anchor(each, probs) for each in sources.values()), setting
            )
            for source in sources:
                spread = next(spreads)
                for number, mask in enumerate(masks):
                    if source in ([number] if setting.strength else mask.known):
                        for part in blocks(*rows[number].shape):
                            rows[number][part] += spread[mask.nodes[part]]
                del spread  # before the next takes as much memory
            self._rows[anchor, setting] = rows
        return self._rows[anchor, setting]


class MaskedGraph(Caching):
    """The graph under one mask. Its arrays have a row for every node."""

    def __init__(self, masks: Masks, number: int) -> None:
        self.masks, self.number, self.around = masks, number, masks.around
        self.mask = masks.masks[number]
        self.labels = masks.labels(self.mask)
        self.learned = masks.learned.setdefault(tuple(self.mask.known), {})

    @cached_property
    def shares(self) -> Floats:
        """π, each class's share of the known labels."""
        counts = np.bincount(self.labels.values, minlength=self.around.probs.shape[1]) + 1
        return (counts / counts.sum()).astype(np.float32)

    @cached_property
    def known(self) -> Sparse:
        """Y."""
        places = (self.labels.index.astype(np.int32), self.labels.values.astype(np.int32))
        return Sparse((np.ones(len(self.labels), np.float32), places), self.around.probs.shape)

    @cached_property
    def beliefs(self) -> Floats:
        """Z."""
        return put_in(self.labels, self.around.probs)

    @property
    def near(self) -> Floats:
        """(A·Z + π) / (degree + 1)."""
        return self.once(_near)

    def near_at(self, nodes: Ints) -> Floats:
        """Those rows of :attr:`near`. On a large graph no others are computed."""
        if not (around := self.around).is_large:
            return self.near[nodes]
        sums = around.summed(around.probs, nodes, self.once(_classes))
        return (sums + self.shares) / (around.degree[nodes] + 1)


def _near(masked: MaskedGraph) -> Floats:
    around = masked.around
    near = around.once(_summed_predictions) + masked.shares
    for labels in (masked.masks.groups[group] for group in masked.mask.known):
        near += around.adjacency[labels.index].T @ labels.errors(around.probs)
    near /= around.degree + 1
    return np.maximum(near, 0, out=near)  # around a hub, rounding can outweigh the shares


def _classes(masked: MaskedGraph) -> Ints:
    """Each node's known class, or −1."""
    classes = np.full(len(masked.around.probs), -1, np.int32)
    classes[masked.labels.index] = masked.labels.values
    return classes


def _summed_predictions(around: Neighbourhoods) -> Floats:
    return around.summed(around.probs)


def _mean(
    masked: MaskedGraph, hops: tuple[Hop, ...], rows_of: Callable[[MaskedGraph], Floats]
) -> Floats:
    """Paths that end alike share their work."""
    if not hops:
        return masked.once(rows_of)[: masked.around.graph.num_predicted]
    return masked.around.walker.step(hops[0]) @ masked.once(_mean, hops[1:], rows_of)


class Batch(Caching):
    """Some of a mask's nodes. Its arrays have a row for each of them."""

    def __init__(self, masked: MaskedGraph, places: Ints | slice) -> None:
        check_deadline()
        self.masked, self.around, self._places = masked, masked.around, places
        self.nodes = masked.mask.nodes[places]
        self.edges, self.degree = self.around.adjacency[self.nodes], self.around.degree[self.nodes]

    @property
    def votes(self) -> Floats:
        """A·Y, the known neighbours of each class."""
        return self.once(Batch._votes)

    def _votes(self) -> Floats:
        return (self.edges @ self.masked.known).toarray()

    @property
    def near(self) -> Floats:
        return self.once(Batch._near)

    def _near(self) -> Floats:
        return self.masked.near_at(self.nodes)

    def summed(self, rows: Floats) -> Floats:
        """A·``rows``."""
        return self.edges @ rows if self.around.is_small else self.around.summed(rows, self.nodes)

    def sum_along(self, path: Path, rows_of: Callable[[MaskedGraph], Floats]) -> Floats:
        """The mean of those rows where ``path`` ends, times the number of nodes that it reaches.

        What a path of two hops brings straight back to its start is left out.
        """
        rows, walker = self.masked.once(rows_of), self.around.walker
        reached, back = (each[self.nodes] for each in walker.spread_of(path))
        mean = walker.step(path.hops[0])[self.nodes] @ self.masked.once(
            _mean, path.hops[1:], rows_of
        )
        return reached * np.maximum(mean - back * rows[self.nodes], 0)

    def near_along(self, path: Path, rows_of: Callable[[MaskedGraph], Floats]) -> Floats:
        """:attr:`near`, with ``path`` for the edges and those rows for Z."""
        return normalized(self.sum_along(path, rows_of) + self.masked.shares)

    def spread(self, anchor: Anchor, setting: Setting = PAGERANK) -> Floats:
        """See :meth:`Masks.rows`."""
        return self.masked.masks.rows(anchor, setting)[self.masked.number][self._places]
