"""Choosing between the compiled kernel and a GPU."""

from typing import TYPE_CHECKING

import numpy as np

from nodehone.core.graph import Graph
from nodehone.core.types import Floats
from nodehone.kernels.placement import DeviceGraph
from nodehone.kernels.propagation import Propagation
from nodehone.kernels.recurrence import Recurrence, Setting

if TYPE_CHECKING:
    from nodehone.kernels.torch_propagation import TorchPropagation


def propagation_on(
    graph: Graph,
    anchor: Floats,
    recurrence: Recurrence,
    *,
    lanes: int = 1,
    dtype: type[np.floating] = np.float32,
    rough: bool = False,
) -> "Propagation | TorchPropagation":
    """A :class:`Propagation`, or its twin on the graph's device."""
    if not isinstance(graph, DeviceGraph):
        return Propagation(graph, anchor, recurrence, lanes=lanes, dtype=dtype, rough=rough)
    from nodehone.kernels.torch_propagation import TorchPropagation

    return TorchPropagation(graph, anchor, recurrence, lanes=lanes, dtype=dtype)


def propagate(
    graph: Graph,
    anchor: Floats,
    recurrence: Recurrence,
    setting: Setting,
    start: Floats | None = None,
) -> Floats:
    """U after ``setting.steps`` steps from ``start``, by default the anchor. In float64."""
    if setting.neighbor_weight == 0:  # scaling by degrees would break ties between equal rows
        graph = Graph.from_edge_index([], graph.num_nodes)
    propagation = propagation_on(graph, anchor, recurrence, dtype=np.float64)
    propagation.restart(setting, anchor if start is None else start)
    propagation.run(setting.steps)
    return propagation.finish()
