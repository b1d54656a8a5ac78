"""All that providers of views read and that no label changes: Q, the graph and the features."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from nodehone.core.deadline import check_deadline
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph, Sparse
from nodehone.core.parallel import blocks, in_parallel
from nodehone.core.types import Floats, Ints
from nodehone.kernels.device import propagation_on
from nodehone.kernels.gather import add_neighbours
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.kernels.vectors import LANES
from nodehone.refinement.stacking.paths import Path, Walker, matrix_of

T = TypeVar("T")
U = TypeVar("U")

PAGERANK = Setting.restarting(0.1, 10)
_FEW_CLASSES = 8  # with more, one set of labels fills half a vector, and lanes gain little
_MOST_ENTRIES = 4_000_000  # nodes × classes
_MOST_GATHERED = 64_000_000  # vectors, in one step for each of 16 masks
_SMALL = 0.25  # of a large graph's size
# In nodes × classes. With fewer, threads only wait for each other. With more, each mask that is in
# hand takes too much memory.
_MASKS_SIDE_BY_SIDE = range(50_000, 16_000_000)
_NO_WEIGHTS, _NO_CLASSES = np.empty(0, np.float32), np.empty(0, np.int32)


def size_of(graph: Graph, classes: int) -> float:
    """What a pass over the whole graph for each mask costs. Above 1, the graph is large."""
    vectors = classes if classes <= _FEW_CLASSES else LANES * -(-classes // LANES)
    gathered = (len(graph.indices) + graph.num_nodes) * vectors
    return max(gathered / _MOST_GATHERED, graph.num_nodes * classes / _MOST_ENTRIES)


def checked_width(features: Floats | Sparse | None, width: int) -> Floats | Sparse:
    """The features, if they have as many columns as those of the fit."""
    if features is None or features.shape[1] != width:
        found = "none were given" if features is None else f"these have {features.shape[1]}"
        raise InputError(
            f"stack was fitted with {width} features for each node, but {found}; pass the same "
            "`features`, or fit it again."
        )
    return features


def first_alone(function: Callable[[T], U], items: Iterable[T]) -> list[U]:
    """``function`` of each item. The first computes what all share; the others run in parallel."""
    items = list(items)
    return [*map(function, items[:1]), *in_parallel(function, items[1:])]


class Caching:
    @cached_property
    def _computed(self) -> dict[Any, Any]:
        return {}

    def once(self, compute: Callable[..., T], *arguments: Any) -> T:
        """``compute(self, *arguments)``, which is kept for as long as this object is.

        Two threads that ask at once both compute it. A ``cached_property`` would make all objects
        of the class take turns, in Python 3.11.
        """
        if (key := (compute, arguments)) not in self._computed:
            check_deadline()
            self._computed[key] = compute(self, *arguments)
        return self._computed[key]


class Neighbourhoods(Caching):
    """Its arrays have a row for every node, the context nodes included."""

    def __init__(
        self,
        probs: Floats,
        graph: Graph,
        features: Floats | Sparse | None,
        paths: Sequence[Path] = (),
    ) -> None:
        if graph.weights is not None:  # a prior counts as one edge, whatever the weights' unit
            unit = graph.weights.mean()
            outgoing = None if graph.outgoing is None else graph.outgoing / unit
            graph = replace(graph, weights=graph.weights / unit, outgoing=outgoing)
        self.probs, self.graph, self.features = np.require(probs, np.float32, "C"), graph, features
        self.degree = graph.weighted_degree.astype(np.float32)[:, None]
        self.paths, self.walker = paths, Walker(graph)
        size = size_of(graph, probs.shape[1])
        self.is_small, self.is_large = size <= _SMALL, size > 1
        if self.is_large and graph.weights is None:  # a quarter of the memory
            self.adjacency = graph.matrix_with(np.ones(len(graph.indices), np.int8))
        else:
            self.adjacency = matrix_of(graph, graph.weights)

    @cached_property
    def has_model(self) -> bool:
        """Whether the prediction differs between nodes."""
        return bool((self.probs[: self.graph.num_predicted] != self.probs[0]).any())

    @cached_property
    def context_has_features(self) -> bool:
        rows = None if self.features is None else self.features[self.graph.num_predicted :]
        return rows is not None and bool(
            (rows if isinstance(rows, np.ndarray) else rows.data).any()
        )

    def mean(self, values: Floats) -> Floats:
        """Over each node's neighbours."""
        sums = self.summed(values)
        sums /= np.where(self.degree > 0, self.degree, 1)
        return sums

    def summed(
        self, rows: Floats, nodes: Ints | None = None, classes: Ints = _NO_CLASSES
    ) -> Floats:
        """A·``rows``, at ``nodes`` or everywhere.

        ``classes`` has a number for each node, and the row of one that is not negative is one-hot.
        """
        check_deadline()
        if self.is_small and not len(classes):
            return (self.adjacency if nodes is None else self.adjacency[nodes]) @ rows
        graph, rows = self.graph, np.ascontiguousarray(rows)
        wanted = np.arange(graph.num_nodes) if nodes is None else nodes.astype(np.int64)
        weights = _NO_WEIGHTS if graph.weights is None else self.adjacency.data
        sums = np.zeros((len(wanted), rows.shape[1]), rows.dtype)
        given = (graph.indptr, graph.indices, weights, rows, classes)
        in_parallel(lambda at: add_neighbours(*given, wanted[at], sums[at]), blocks(*sums.shape))
        return sums

    def for_masks(self, function: Callable[[T], U], items: Iterable[T]) -> list[U]:
        """``function`` of each item, where each works on a mask of its own."""
        if self.probs.size not in _MASKS_SIDE_BY_SIDE:
            return list(map(function, items))
        return first_alone(function, items)

    def spread(self, anchors: Iterator[Floats], setting: Setting = PAGERANK) -> Iterator[Floats]:
        """PageRank from each anchor, or PtS if ``setting`` sharpens. Several run side by side."""
        classes = self.probs.shape[1]
        if not setting.strength:  # columns do not mix, so one vector can hold several anchors
            while batch := list(islice(anchors, max(LANES // classes, 1))):
                anchor = np.hstack(batch) if len(batch) > 1 else batch[0]
                yield from np.hsplit(self._spread_one(anchor, setting), len(batch))
        elif classes > _FEW_CLASSES or self.probs.size > _MOST_ENTRIES:
            yield from (self._spread_one(anchor, setting) for anchor in anchors)
        else:
            while batch := list(islice(anchors, LANES)):
                yield from self._spread_in_lanes(batch, setting)

    def _spread_one(self, anchor: Floats, setting: Setting) -> Floats:
        recurrence = Recurrence(Reaction.SHARPEN if setting.strength else Reaction.NONE)
        propagation = propagation_on(self.graph, anchor, recurrence)
        propagation.restart(setting, anchor)
        propagation.run(setting.steps)
        return propagation.finish()

    def _spread_in_lanes(self, batch: list[Floats], setting: Setting) -> Iterator[Floats]:
        anchor = np.zeros((*self.probs.shape, LANES), np.float32)

        def fill(rows: slice) -> None:
            anchor[rows, :, : len(batch)] = np.stack([start[rows] for start in batch], axis=2)

        in_parallel(fill, blocks(len(anchor), anchor[0].size))
        propagation = propagation_on(self.graph, anchor, Recurrence(Reaction.SHARPEN), lanes=LANES)
        propagation.restart_all([setting] * len(batch), anchor)
        propagation.run(setting.steps)
        return (propagation.read(lane=lane) for lane in range(len(batch)))
