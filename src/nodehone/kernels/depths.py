"""Scoring runs of a recurrence at each of their depths, as they pass through them."""

from nodehone.core.graph import Graph
from nodehone.core.method import TrialScores
from nodehone.core.roles import Labels
from nodehone.core.runs import Runs
from nodehone.core.types import Floats
from nodehone.kernels.accuracy import RowScore
from nodehone.kernels.device import propagation_on
from nodehone.kernels.recurrence import Recurrence, Setting


def walk(
    graph: Graph,
    anchor: Floats,
    labels: Labels,
    recurrence: Recurrence,
    settings: Runs[Setting],
    start: Floats,
    *,
    lanes: int,
    score: RowScore | None = None,
    rough: bool = False,
) -> TrialScores:
    """The ``score`` on ``labels`` of each trial that is wanted. ``lanes`` runs go side by side."""
    propagation = propagation_on(graph, anchor, recurrence, lanes=lanes, rough=rough)
    for first in range(0, len(settings.runs), lanes):
        batch = [run for run in settings.runs[first : first + lanes] if settings.wanted(run[0][0])]
        propagation.restart_all([run[0][1] for run in batch], start)
        waiting, depth = {lane: list(reversed(run)) for lane, run in enumerate(batch)}, 0
        while waiting:
            target = min(left[-1][1].steps for left in waiting.values())
            propagation.run(target - depth)
            depth = target
            accuracies = propagation.accuracies(labels).tolist() if score is None else []
            for lane, left in waiting.items():
                if left[-1][1].steps == depth:
                    value = (
                        score(propagation.read(labels.index, lane)) if score else accuracies[lane]
                    )
                    yield left.pop()[0], value
            waiting = {
                lane: left
                for lane, left in waiting.items()
                if left and settings.wanted(left[-1][0])
            }
