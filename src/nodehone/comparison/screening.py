"""Trying refiners on a part of a large graph, so that only the promising ones run on all of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from nodehone.comparison.attempts import Attempt, Search
from nodehone.comparison.options import Rival
from nodehone.comparison.part import clustered_nodes, nodes_for, restricted
from nodehone.comparison.setup import Setup
from nodehone.core.parallel import in_parallel
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Ints

LARGE_GRAPH = 50_000  # nodes
_WANTED_LABELS, _FEWEST_LABELS = 2_000, 500  # validation labels in the part
_WANTED_RARE, _FEWEST_RARE = 150, 50  # of the rarer of two classes
_FEWEST_NODES = 10_000
_LARGEST_SHARE = 0.25  # a larger part would save little
_MOST_TRIALS = 64
_FINALISTS = 2


def is_screened(rival: Rival) -> bool:
    """A learner is not, since it gains from the labels that the part lacks."""
    return not (rival.has(Trait.BASELINE) or rival.step.method.learns)


@dataclass(frozen=True)
class Screening:
    """``search`` runs on the subgraph of ``nodes``."""

    search: Search
    nodes: Ints

    @classmethod
    def of(cls, whole: Search) -> Self | None:
        """None if the graph is small, the user named the methods, or a part has too few labels."""
        setup, graph, val = whole.setup, whole.setup.problem.graph, whole.setup.val
        if graph is None or graph.num_nodes < LARGE_GRAPH or setup.options.methods:
            return None
        labels = min(_WANTED_LABELS * len(val) / val.effective_size, len(val))
        if setup.goal.uneven and len(setup.problem.classes) == 2:
            labels = max(labels, _WANTED_RARE * len(val) / max(_rare_labels(setup), 1))
        count = max(nodes_for(labels, len(val), graph), _FEWEST_NODES)
        count = min(count, int(_LARGEST_SHARE * graph.num_nodes))
        fewest = min(_FEWEST_LABELS, 0.8 * val.effective_size)
        if nodes_for(fewest, len(val), graph) > count:
            return None
        nodes = clustered_nodes(graph, val.index, count, setup.options.seed)
        options = replace(setup.options, trials=min(setup.trials_for("refine"), _MOST_TRIALS))
        part = replace(restricted(setup, nodes), options=options)
        lacks_rare = len(part.problem.classes) == 2 and _rare_labels(part) < _FEWEST_RARE
        if part.val.effective_size < fewest or lacks_rare:
            return None
        return cls(Search(part, whole.deadline, lambda _: None), nodes)

    def screened(self, rivals: Sequence[Rival], learner: Attempt | None) -> list[Rival]:
        """``rivals``, of which the hopeless ones get a reason to be skipped.

        The best two go on, unless they are clearly behind the best or behind the ``learner``, which
        has been fitted on the whole graph. A rival that cannot run on the part goes on too.
        """
        scorer, goal = self.search.setup.scorer, self.search.setup.goal.name
        tried = enumerate(in_parallel(self._rows_of, rivals))
        rows = {number: found for number, found in tried if found is not None}
        ranked = sorted(rows, key=lambda number: self._standing(rows[number]), reverse=True)
        on_part = cache(lambda: self._rows_of(learner.rival) if learner else None)

        def behind(own: Floats, other: Floats | None) -> bool:
            if other is None:
                return False
            own, other = (scorer.as_judged(goal, each) for each in (own, other))
            return bool(scorer.shortfall([goal], own, other))

        def beaten_by(number: int) -> str | None:
            # On the whole graph the learner has more edges, and on the part fewer classes to tell
            # apart. Either may flatter it, so it must win on both.
            own = rows[number]
            if learner and behind(own, self._at_part(learner)) and behind(own, on_part()):
                return learner.name
            if ranked.index(number) >= _FINALISTS or behind(own, rows[ranked[0]]):
                return rivals[ranked[0]].step.method.name
            return None

        result = list(rivals)
        for number in ranked:
            if winner := beaten_by(number):
                reason = (
                    f"It was behind {winner} on a part of the graph with {len(self.nodes):,} "
                    "nodes; name it in `methods` to try it on the whole."
                )
                result[number] = replace(rivals[number], skip_reason=reason)
        return result

    def _rows_of(self, rival: Rival) -> Floats | None:
        (attempt,) = self.search.attempts("refine", [rival])
        return attempt.held_out if attempt.pipeline and not attempt.cut_short else None

    def _at_part(self, attempt: Attempt) -> Floats:
        return attempt.output.prediction[self.nodes[self.search.setup.scorer.truth.index]]

    def _standing(self, rows: Floats) -> tuple[bool, float]:
        setup, goal = self.search.setup, self.search.setup.goal.name
        merit = setup.scorer.merit(goal, setup.scorer.as_judged(goal, rows))
        return not setup.harm(rows, tempered=True), merit


def _rare_labels(setup: Setup) -> int:
    return int(np.count_nonzero(setup.val.values == setup.goal.rare))
