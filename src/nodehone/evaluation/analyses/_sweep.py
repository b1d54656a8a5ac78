"""The accuracy of many fixed settings of one recurrence."""

from collections.abc import Sequence

from nodehone.core.graph import Graph
from nodehone.core.roles import Labels
from nodehone.core.runs import Runs
from nodehone.core.types import Floats
from nodehone.kernels.depths import walk
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.kernels.trials import lanes_for


def sweep(
    graph: Graph, anchor: Floats, reaction: Reaction, settings: Sequence[Setting], truth: Labels
) -> dict[Setting, float]:
    """The accuracy of each setting on ``truth``. Settings that differ in depth share a run."""
    distinct = sorted(set(settings), key=lambda setting: setting.steps)
    by_run: dict[Setting, list[tuple[int, Setting]]] = {}
    for number, setting in enumerate(distinct):
        by_run.setdefault(setting._replace(steps=0), []).append((number, setting))
    runs = Runs(sorted(by_run.values(), key=lambda run: run[-1][1].steps))
    scores = walk(graph, anchor, truth, Recurrence(reaction), runs, anchor, lanes=lanes_for(anchor))
    return {distinct[number]: score for number, score in scores}
