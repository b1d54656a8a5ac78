"""The graph with some labels put in and others masked, from which providers compute views.

Q is the prediction. Y is one-hot at the known nodes and 0 elsewhere, and Z is Q with Y put in.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from nodehone.core.deadline import check_deadline
from nodehone.core.graph import Graph, Sparse
from nodehone.core.roles import Labels
from nodehone.core.types import Floats, Ints
from nodehone.kernels.device import propagation_on
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.kernels.trials import lanes_for

T = TypeVar("T")
# Given some labels and Q, what is to be spread.
Anchor = Callable[[Labels, Floats], Floats]

PAGERANK = Setting.restarting(0.1, 10)
_FEW_CLASSES = 8  # with more, one set of labels fills half a vector, and lanes gain little


def put_in(labels: Labels, rows: Floats) -> Floats:
    """A copy of ``rows``, one-hot at the labelled nodes."""
    rows = rows.copy()
    rows[labels.index] = 0
    rows[labels.index, labels.values] = 1
    return rows


def one_hot(labels: Labels, probs: Floats) -> Floats:
    return put_in(labels, np.zeros_like(probs))


class _Caching:
    @cached_property
    def _computed(self) -> dict[Any, Any]:
        return {}

    def once(self, compute: Callable[[Self], T]) -> T:
        """``compute(self)``, which is kept for as long as this object is."""
        if compute not in self._computed:
            check_deadline()
            self._computed[compute] = compute(self)
        return self._computed[compute]


class Neighbourhoods(_Caching):
    """All that no label changes."""

    def __init__(self, probs: Floats, graph: Graph, features: Floats | Sparse | None) -> None:
        if graph.weights is not None:  # a prior counts as one edge, whatever the weights' unit
            unit = graph.weights.mean()
            outgoing = None if graph.outgoing is None else graph.outgoing / unit
            graph = replace(graph, weights=graph.weights / unit, outgoing=outgoing)
        self.probs, self.graph, self.features = probs.astype(np.float32), graph, features
        self.adjacency = graph.adjacency().astype(np.float32)
        self.degree = graph.weighted_degree.astype(np.float32)[:, None]

    def mean(self, values: Floats) -> Floats:
        """Over each node's neighbours."""
        check_deadline()
        return self.adjacency @ values / np.where(self.degree > 0, self.degree, 1)

    def spread(self, anchors: Iterator[Floats], setting: Setting) -> Iterator[Floats]:
        """PageRank from each anchor, or PtS if ``setting`` sharpens. Several run side by side."""
        most = lanes_for(self.probs) if self.probs.shape[1] <= _FEW_CLASSES else 1
        recurrence = Recurrence(Reaction.SHARPEN if setting.strength else Reaction.NONE)
        while batch := list(islice(anchors, most)):
            lanes, anchor = 1, batch[0]
            if len(batch) > 1:
                lanes, anchor = most, np.zeros((*self.probs.shape, most), np.float32)
                anchor[:, :, : len(batch)] = np.dstack(batch)
            propagation = propagation_on(self.graph, anchor, recurrence, lanes=lanes)
            for lane, start in enumerate(batch):
                propagation.restart(setting, start, lane)
            propagation.run(setting.steps)
            yield from (propagation.read(lane=lane) for lane in range(len(batch)))


class Mask(NamedTuple):
    """The ``nodes`` whose views are wanted, and the groups of labels that are ``known`` to them."""

    nodes: Ints
    known: Sequence[int]


@dataclass(frozen=True, eq=False)
class Masks:
    """Several masks over the same ``groups`` of labels, which share their propagations.

    Of a propagation only the rows at each mask's nodes are kept.
    """

    around: Neighbourhoods
    groups: Sequence[Labels]
    masks: Sequence[Mask]
    _rows: dict[Any, list[Floats]] = field(default_factory=dict)

    def __iter__(self) -> Iterator["MaskedGraph"]:
        return (MaskedGraph(self, number) for number in range(len(self.masks)))

    def labels(self, mask: Mask) -> Labels:
        return Labels.joined([self.groups[group] for group in mask.known])

    def rows(self, anchor: Anchor, setting: Setting) -> list[Floats]:
        """For each mask. Without sharpening, ``anchor`` must be a sum over the labels: it is then
        spread once for each group, and not for each mask.
        """
        if (anchor, setting) not in self._rows:
            probs, masks = self.around.probs, self.masks
            labels = map(self.labels, masks) if setting.strength else self.groups
            rows = [np.zeros((len(mask.nodes), probs.shape[1]), np.float32) for mask in masks]
            spreads = self.around.spread((anchor(each, probs) for each in labels), setting)
            for source, spread in enumerate(spreads):
                for number, mask in enumerate(masks):
                    if source in ([number] if setting.strength else mask.known):
                        rows[number] += spread[mask.nodes]
            self._rows[anchor, setting] = rows
        return self._rows[anchor, setting]


class MaskedGraph(_Caching):
    """The graph under one mask. Its arrays have a row for every node."""

    def __init__(self, masks: Masks, number: int) -> None:
        self.masks, self.number, self.around = masks, number, masks.around
        self.mask = masks.masks[number]
        self.labels = masks.labels(self.mask)

    @cached_property
    def shares(self) -> Floats:
        """π, each class's share of the known labels."""
        counts = np.bincount(self.labels.values, minlength=self.around.probs.shape[1]) + 1
        return (counts / counts.sum()).astype(np.float32)

    @cached_property
    def known(self) -> Floats:
        """Y."""
        return one_hot(self.labels, self.around.probs)

    @cached_property
    def near(self) -> Floats:
        """(A·Z + π) / (degree + 1)."""
        around = self.around
        near = around.once(_summed_predictions) + self.shares
        for labels in (self.masks.groups[group] for group in self.mask.known):
            near += around.adjacency[labels.index].T @ labels.errors(around.probs)
        near /= around.degree + 1
        return np.maximum(near, 0, out=near)  # around a hub, rounding can outweigh the shares


def _summed_predictions(around: Neighbourhoods) -> Floats:
    return around.adjacency @ around.probs


class Batch:
    """Some of a mask's nodes. Its arrays have a row for each of them."""

    def __init__(self, masked: MaskedGraph, places: Ints | slice) -> None:
        check_deadline()
        self.masked, self.around, self._places = masked, masked.around, places
        self.nodes = masked.mask.nodes[places]
        self.edges, self.degree = self.around.adjacency[self.nodes], self.around.degree[self.nodes]

    @cached_property
    def votes(self) -> Floats:
        """A·Y, the known neighbours of each class."""
        return self.edges @ self.masked.known

    def spread(self, anchor: Anchor, setting: Setting = PAGERANK) -> Floats:
        """See :meth:`Masks.rows`."""
        return self.masked.masks.rows(anchor, setting)[self.masked.number][self._places]
