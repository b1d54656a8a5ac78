"""Scoring many trials of a non-linear recurrence, side by side in the vector lanes."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee

from nodehone.core.graph import Graph
from nodehone.core.method import TrialScores
from nodehone.core.roles import Labels
from nodehone.core.runs import Runs
from nodehone.core.types import Floats, Ints
from nodehone.kernels.accuracy import RowScore, hit_rate
from nodehone.kernels.depths import walk
from nodehone.kernels.device import propagation_on
from nodehone.kernels.placement import DeviceGraph
from nodehone.kernels.powers import NumberedSettings, StoredPowers, powers_fit
from nodehone.kernels.recurrence import Reaction, Recurrence
from nodehone.kernels.vectors import LANES, VECTOR_BYTES

_LANE_STATE_BYTES = 2**25  # past the shared cache, memory sets the pace and lanes gain nothing
_FEW_CLASSES, _FEW_CLASSES_BYTES = 4, 2**28  # but one trial of so few would gather mostly padding
_REORDER_EDGES = 5_000_000  # reordering copies the graph
_SETTLED = 1e-3  # a trial ends early once its steps left could move no entry by this much
_ON_PROBABILITIES = (Reaction.SHARPEN, Reaction.SHARPEN_TO_ONE, Reaction.SOFTMAX)
_LEAST_SPREAD = 0.1  # times 1/C; three digits would blur predictions that differ less among nodes


def lanes_for(anchor: Floats) -> int:
    """Decided by the problem alone, because the lane count shapes the search."""
    most = _LANE_STATE_BYTES if anchor.shape[1] > _FEW_CLASSES else _FEW_CLASSES_BYTES
    return LANES if anchor.size * VECTOR_BYTES <= most else 1


@dataclass(frozen=True)
class Reach:
    """The components that hold validation nodes, renumbered so that neighbours lie close."""

    nodes: Ints | slice
    graph: Graph
    val: Labels

    @classmethod
    def of(cls, graph: Graph, val: Labels) -> Self:
        if isinstance(graph, DeviceGraph) or not 0 < graph.num_edges <= _REORDER_EDGES:
            return cls(slice(None), graph, val)
        adjacency = graph.adjacency()
        order = reverse_cuthill_mckee(adjacency, symmetric_mode=True)
        _, component = connected_components(adjacency, connection="strong")
        nodes = order[np.isin(component[order], component[val.index])]
        position = np.empty(graph.num_nodes, np.int64)
        position[nodes] = np.arange(len(nodes))
        return cls(nodes, graph.subgraph(nodes), Labels(position[val.index], val.values))


def _settled_change(graph: Graph) -> float:
    """The kernel reports changes times D^-½, which heavy edges make smaller."""
    heaviness = graph.divisors(self_loops=True) / (graph.degree + 1)
    return _SETTLED / float(np.sqrt(heaviness.max()))


def score_recurrence(
    graph: Graph,
    anchor: Floats,
    val: Labels,
    recurrence: Recurrence,
    settings: NumberedSettings,
    start: Floats | None = None,
    *,
    score: RowScore | None = None,
) -> TrialScores:
    """Each trial's ``score``, in the order in which they end. A free lane takes the next trial."""
    # On a small graph, a sweep is over in the time that reordering would take.
    brief = isinstance(settings, Runs) and lanes_for(anchor) > 1
    reach = Reach(slice(None), graph, val) if brief else Reach.of(graph, val)
    graph, val, anchor = reach.graph, reach.val, anchor[reach.nodes]
    if isinstance(settings, Runs):
        start = anchor if start is None else start[reach.nodes]
        anchor = anchor.astype(np.float32, copy=False)  # every step reads it
        varied = bool(start[val.index].std(axis=0).max() > _LEAST_SPREAD / start.shape[1])
        lanes, rough = lanes_for(anchor), varied and recurrence.reaction in _ON_PROBABILITIES
        yield from walk(
            graph, anchor, val, recurrence, settings, start, lanes=lanes, score=score, rough=rough
        )
        return
    linear_at_zero = recurrence in (Recurrence(Reaction.SHARPEN), Recurrence(Reaction.ADD_SOFTMAX))
    shortcut = linear_at_zero and start is None and powers_fit(anchor, val)
    powers = StoredPowers(graph, anchor, val) if shortcut else None
    start = anchor if start is None else start[reach.nodes]

    propagation = propagation_on(graph, anchor, recurrence, lanes=lanes_for(anchor))
    of_rows, settled = score or partial(hit_rate, val=val), _settled_change(graph)
    trial_in: dict[int, int] = {}
    steps_left = np.full(propagation.lanes, np.nan)  # NaN marks an idle lane

    def fill(lane: int) -> TrialScores:
        for number, setting in settings:
            if setting.steps == 0:
                yield number, of_rows(start[val.index])
            elif powers and setting.strength == 0:
                yield number, of_rows(powers.rows(setting))
            else:
                propagation.restart(setting, start, lane)
                trial_in[lane], steps_left[lane] = number, setting.steps
                return
        steps_left[lane] = np.nan

    for lane in range(propagation.lanes):
        yield from fill(lane)
    while trial_in:
        steps_left -= 1
        for lane in (propagation.step() * steps_left < settled).nonzero()[0].tolist():
            if score is None:
                yield trial_in.pop(lane), propagation.accuracy(val, lane)
            else:
                yield trial_in.pop(lane), score(propagation.read(val.index, lane))
            yield from fill(lane)
