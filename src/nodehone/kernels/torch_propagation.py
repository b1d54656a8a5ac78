"""The recurrences in torch, for a GPU. On a CPU the compiled kernel is several times faster."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from nodehone.core.probability import FLOOR
from nodehone.core.roles import Labels
from nodehone.core.threads import ignoring_warnings
from nodehone.core.types import Array, Floats, Ints
from nodehone.kernels.placement import DeviceGraph
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting


class TorchPropagation:
    """The twin of :class:`~nodehone.kernels.propagation.Propagation`; U is [N, C, lanes]."""

    def __init__(
        self,
        graph: DeviceGraph,
        anchor: Floats,
        recurrence: Recurrence,
        *,
        lanes: int,
        dtype: type[np.floating],
    ) -> None:
        self.lanes, self._recurrence, self._device = lanes, recurrence, graph.device
        self._dtype = getattr(torch, np.dtype(dtype).name)
        nodes, classes = anchor.shape[:2]
        self._anchor = self._sent(anchor).to(self._dtype).reshape(nodes, classes, -1)
        degree = self._sent(graph.divisors(self_loops=recurrence.self_loops))
        self._scale = degree.to(self._dtype).rsqrt()[:, None, None]
        values = self._anchor.new_ones(len(graph.indices))
        if graph.weights is not None:
            values *= self._sent(graph.weights)
        pattern = self._sent(graph.indptr), self._sent(graph.indices).long()
        with ignoring_warnings():  # torch calls its CSR support "beta"
            self._adjacency = torch.sparse_csr_tensor(*pattern, values, (nodes, nodes))
        self._weights = self._anchor.new_zeros(3, lanes)
        self._state = self._anchor.new_zeros(nodes, classes, lanes)

    def _sent(self, array: Array) -> Tensor:
        return torch.as_tensor(np.require(array, requirements=["C", "W"]), device=self._device)

    def restart(self, setting: Setting, start: Floats, lane: int = 0) -> None:
        weights = np.array([setting.anchor_weight, setting.neighbor_weight, setting.strength])
        self._weights[:, lane] = self._sent(weights)
        self._state[:, :, lane] = self._sent(start)

    def restart_all(self, settings: Sequence[Setting], start: Floats) -> None:
        for lane, setting in enumerate(settings):
            self.restart(setting, start[:, :, lane] if start.ndim == 3 else start, lane)

    def _next(self) -> Tensor:
        anchor_weight, neighbor_weight, strength = self._weights
        scaled = self._state * self._scale
        gathered = (self._adjacency @ scaled.flatten(1)).view_as(scaled)
        if self._recurrence.self_loops:
            gathered += scaled
        v = anchor_weight * self._anchor + neighbor_weight * self._scale * gathered
        if self._recurrence.clip:
            v.clamp_(*self._recurrence.clip)
        return _reacted(v, self._recurrence.reaction, strength)

    def step(self) -> Floats:
        before, self._state = self._state, self._next()
        return ((self._state - before).abs_() * self._scale).amax(dim=(0, 1)).cpu().numpy()

    def run(self, steps: int) -> None:
        for _ in range(steps):
            self._state = self._next()

    def read(self, nodes: Ints | None = None, lane: int = 0) -> Floats:
        rows = self._state[slice(None) if nodes is None else self._sent(nodes), :, lane]
        return rows.to("cpu", copy=True).contiguous().numpy()

    def accuracy(self, val: Labels, lane: int = 0) -> float:
        predicted = self._state[self._sent(val.index), :, lane].argmax(dim=1)
        return int((predicted == self._sent(val.values)).sum()) / len(val)

    def accuracies(self, val: Labels) -> Floats:
        predicted = self._state[self._sent(val.index)].argmax(dim=1)
        return (predicted == self._sent(val.values)[:, None]).sum(dim=0).cpu().numpy() / len(val)

    def finish(self) -> Floats:
        return self.read()


def _reacted(v: Tensor, reaction: Reaction, strength: Tensor) -> Tensor:
    if reaction is Reaction.NONE:
        return v
    if reaction is Reaction.SOFTMAX:
        return v.softmax(dim=1)
    if reaction is Reaction.ADD_SOFTMAX:
        return v + strength * v.softmax(dim=1)
    mass = v.sum(dim=1, keepdim=True)
    p = (v / mass.clamp(min=torch.finfo(v.dtype).tiny)).clamp_(min=FLOOR)
    sharpened = (p.log() + strength * p).softmax(dim=1)
    return mass * sharpened if reaction is Reaction.SHARPEN else sharpened
