"""Running a recurrence on a graph: one trial, or one trial in each vector lane."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from nodehone.core.deadline import check_deadline
from nodehone.core.graph import Graph
from nodehone.core.roles import Labels
from nodehone.core.threads import available_threads
from nodehone.core.types import Floats, Ints
from nodehone.kernels.accuracy import count_hits, count_lane_hits, unscaled_rows
from nodehone.kernels.compilation import converts_float16
from nodehone.kernels.recurrence import Recurrence, Setting
from nodehone.kernels.step import PACKED_UNIT, Layout, step_kernel
from nodehone.kernels.vectors import VECTOR_BYTES, aligned_zeros

_VECTORS_PER_THREAD = 1_000_000  # with less to gather, waking a thread costs more than it saves
_CACHE_BYTES = 2**20  # a state that fits the core's own cache gains nothing from prefetching
_NO_WEIGHTS = np.empty(0, np.float32)


class Propagation:
    """The state of ``lanes`` trials: 1, or ``LANES`` in float32.

    ``anchor`` is [N, C], or [N, C, lanes] to give each lane its own. Rows are independent within
    a step, so results do not depend on the number of threads.

    ``rough`` says that U holds probabilities, of which three digits will do, and that the changes
    are not needed. A state that outgrows the cache is then packed into 16 bits a number.
    """

    def __init__(
        self,
        graph: Graph,
        anchor: Floats,
        recurrence: Recurrence,
        *,
        lanes: int = 1,
        dtype: type[np.floating] = np.float32,
        rough: bool = False,
    ) -> None:
        nodes, self._classes = anchor.shape[:2]
        self.lanes, self._graph = lanes, graph
        precision = np.dtype(dtype)
        width = VECTOR_BYTES // precision.itemsize
        row_vectors = self._classes if lanes > 1 else -(-self._classes // width)
        # One trial reads the anchor where it lies; on a large graph a copy would be gigabytes.
        self._anchor = np.require(anchor, precision if lanes > 1 else None, ["C", "W"]).ravel()
        self._scale = (graph.divisors(self_loops=recurrence.self_loops) ** -0.5).astype(precision)
        self._weights = np.zeros((3, width), precision)
        self._start: tuple[Floats, Floats] = (np.empty(0), np.empty(0))
        size = nodes * row_vectors * width
        self._packed = packed = rough and _can_pack(size * precision.itemsize, self._scale)
        self._state, self._spare = (
            aligned_zeros(size, np.uint16 if packed else precision) for _ in range(2)
        )
        layout = Layout(
            dtype=precision.name,
            anchor_dtype=self._anchor.dtype.name,
            row_vectors=row_vectors,
            trial_lanes=lanes > 1,
            lane_anchors=lanes > 1 and anchor.ndim == 3,
            prefetches=self._state.nbytes > _CACHE_BYTES,
            weighted=graph.weights is not None,
            packed=packed,
        )
        self._kernel = step_kernel(layout, recurrence)
        self._ranges = _balanced_ranges(graph, row_vectors)
        self._changes = np.zeros((len(self._ranges), width), precision)
        self._pool = ThreadPoolExecutor(len(self._ranges) - 1) if len(self._ranges) > 1 else None

    def _rows(self) -> Floats:
        """The scaled state as [N, C, lanes], without padding."""
        return self._state.reshape(self._graph.num_nodes, -1, self.lanes)[:, : self._classes]

    def restart(self, setting: Setting, start: Floats, lane: int = 0) -> None:
        """Set a lane to U = ``start`` [N, C], to go on under ``setting``."""
        self._weights[:, lane :: self.lanes] = _weights_of(setting)
        if self.lanes == 1 and not self._packed:
            np.multiply(start, self._scale[:, None], out=self._rows()[:, :, 0], casting="same_kind")
        else:
            self._rows()[:, :, lane] = self._stored(start)

    def restart_all(self, settings: Sequence[Setting], start: Floats) -> None:
        """:meth:`restart` the first lanes, one for each of ``settings``, in one pass.

        ``start`` is [N, C], or [N, C, lanes] where the state is not packed.
        """
        for lane, setting in enumerate(settings):
            self._weights[:, lane :: self.lanes] = _weights_of(setting)
        if start.ndim == 3:
            np.multiply(start, self._scale[:, None, None], out=self._rows(), casting="same_kind")
        else:
            self._rows()[:] = self._stored(start)[:, :, None]

    def _stored(self, start: Floats) -> Floats:
        if start is not self._start[0]:  # a search restarts from one array hundreds of times
            scaled = (start * self._scale[:, None]).astype(self._scale.dtype, copy=False)
            if self._packed:
                scaled = (PACKED_UNIT * scaled).astype(np.float16).view(np.uint16)
            self._start = (start, scaled)
        return self._start[1]

    def step(self) -> Floats:
        """Advance every lane, and return the largest change in each, in units of D^-½ U."""
        check_deadline()
        others = range(1, len(self._ranges))
        started = (
            [self._pool.submit(self._step_range, part) for part in others] if self._pool else []
        )
        self._step_range(0)
        for future in started:
            future.result()
        self._state, self._spare = self._spare, self._state
        changes = self._changes.reshape(-1, self.lanes)
        return changes[0] if len(changes) == 1 else changes.max(axis=0)

    def run(self, steps: int) -> None:
        for _ in range(steps):
            self.step()

    def _step_range(self, part: int) -> None:
        graph = self._graph
        self._kernel(
            graph.indptr,
            graph.indices,
            _NO_WEIGHTS if graph.weights is None else graph.weights,
            self._scale,
            self._anchor,
            self._weights.ravel(),
            self._classes,
            self._state,
            self._spare,
            self._changes[part],
            *self._ranges[part],
        )

    def read(self, nodes: Ints | None = None, lane: int = 0) -> Floats:
        """A copy of U at ``nodes``, or everywhere."""
        if nodes is None and not self._packed:
            return self._rows()[:, :, lane] / self._scale[:, None]
        nodes = np.arange(self._graph.num_nodes) if nodes is None else nodes
        scale = self._scale[nodes] * (PACKED_UNIT if self._packed else 1)
        starts = self._starts(nodes, lane)
        return unscaled_rows(self._state, starts, self.lanes, self._classes, scale)

    def accuracy(self, val: Labels, lane: int = 0) -> float:
        """The accuracy of a lane's U, without copying it."""
        starts = self._starts(val.index, lane)
        return count_hits(self._state, starts, self.lanes, self._classes, val.values) / len(val)

    def accuracies(self, val: Labels) -> Floats:
        """The accuracy of every lane."""
        if self.lanes == 1:
            return np.array([self.accuracy(val)])
        starts = self._starts(val.index, 0)
        return count_lane_hits(self._state, starts, self._classes, val.values) / len(val)

    def _starts(self, nodes: Ints, lane: int) -> Ints:
        return nodes.astype(np.int64) * (len(self._state) // self._graph.num_nodes) + lane

    def finish(self) -> Floats:
        """U of a single trial, in the memory that the spare state leaves."""
        del self._spare
        return self.read()


def _can_pack(state_bytes: int, scale: Floats) -> bool:
    """Very heavy edges would push the scaled rows below the range of float16."""
    in_range = bool(1e-4 < scale.min() <= scale.max() <= 1)
    return state_bytes > _CACHE_BYTES and in_range and converts_float16()


def _weights_of(setting: Setting) -> Floats:
    return np.array([[setting.anchor_weight], [setting.neighbor_weight], [setting.strength]])


def _balanced_ranges(graph: Graph, row_vectors: int) -> list[tuple[int, int]]:
    """Consecutive ranges of nodes with about equal work, one for each thread worth starting."""
    work = graph.indptr + 8 * np.arange(graph.num_nodes + 1)  # a reaction costs about 8 edges
    threads = int(np.clip(work[-1] * row_vectors // _VECTORS_PER_THREAD, 1, available_threads()))
    cuts = np.searchsorted(work, np.linspace(0, work[-1], threads + 1))
    return list(pairwise(cuts.tolist()))
