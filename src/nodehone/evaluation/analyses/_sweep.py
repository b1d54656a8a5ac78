"""The accuracy of many fixed settings of one recurrence, side by side in the vector lanes."""

from collections.abc import Sequence

from nodehone.core.graph import Graph
from nodehone.core.roles import Labels
from nodehone.core.types import Floats
from nodehone.kernels.propagation import Propagation
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.kernels.trials import lanes_for


def sweep(
    graph: Graph, anchor: Floats, reaction: Reaction, settings: Sequence[Setting], truth: Labels
) -> dict[Setting, float]:
    """The accuracy of each setting on ``truth``. Settings that differ in depth share a run."""
    depths: dict[Setting, set[int]] = {}
    for setting in settings:
        depths.setdefault(setting._replace(steps=0), set()).add(setting.steps)
    runs = sorted(depths, key=lambda run: max(depths[run]))
    propagation = Propagation(graph, anchor, Recurrence(reaction), lanes=lanes_for(anchor))
    scores = {}
    for first in range(0, len(runs), propagation.lanes):
        batch = runs[first : first + propagation.lanes]
        for lane, run in enumerate(batch):
            propagation.restart(run, anchor, lane)
        for depth in range(max(depths[batch[-1]]) + 1):
            if depth:
                propagation.step()
            for lane, run in enumerate(batch):
                if depth in depths[run]:
                    scores[run._replace(steps=depth)] = propagation.accuracy(truth, lane)
    return scores
