"""Graph-TV, the total-variation baseline of Propagate, Then Sharpen."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from nodehone.core.deadline import check_deadline
from nodehone.core.graph import Graph
from nodehone.core.method import Fitted, Trial, refiner
from nodehone.core.objective import Objective
from nodehone.core.probability import floored_log
from nodehone.core.roles import Labels
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, NonNegative
from nodehone.kernels.total_variation import ascend, primal_point, total_variation

PENALTIES = np.logspace(-3, 3, 25)
_MAX_STEPS = 3000
_CHECK_EVERY = 25
_CONVERGED_GAP = 1e-5
_SELECTABLE_GAP = 1e-3
_HOPELESS = 0.05  # the sweep ends after two penalties in a row this far behind the best score


@dataclass(frozen=True)
class Solution:
    """``primal`` is F at ``probs``, and ``dual`` a lower bound on F's minimum."""

    probs: Floats
    primal: float
    dual: float

    @property
    def gap(self) -> float:
        return (self.primal - self.dual) / max(1, abs(self.primal), abs(self.dual))


class DualSolver:
    """FISTA on one variable for each directed edge and class. Each solve starts from the last."""

    def __init__(self, probs: Floats, graph: Graph) -> None:
        self._primal_point = partial(primal_point, np.ascontiguousarray(floored_log(probs)))
        scale = graph.inverse_root_degree(self_loops=False)
        source, target = graph.edge_index
        weights = scale[source] * scale[target] * graph.adjacency().data
        self._edges = (graph.indptr, graph.indices, weights)
        # Each node has a step of its own. One for all would be set by the graph's leaves.
        squares = np.bincount(source, weights**2, graph.num_nodes)
        largest = np.maximum(squares, np.finfo(float).tiny)
        np.maximum.at(largest, source, squares[target])
        self._steps = 0.99 / (2 * largest)
        self._dual: Floats = np.zeros((len(weights), probs.shape[1]))
        self._divergence: Floats = np.zeros(probs.shape)

    def solve(
        self,
        penalty: float,
        tolerance: float = _CONVERGED_GAP,
        is_hopeless: Callable[[Floats], bool] = lambda _: False,
    ) -> Solution:
        """Penalties must not fall from one solve to the next, or the start is not feasible.

        A solution that ``is_hopeless`` is only taken as far as one that could be selected.
        """
        current, previous, trial = self._dual, self._dual.copy(), np.empty_like(self._dual)
        r = self._divergence
        r_previous, r_trial = r.copy(), np.empty_like(r)
        u, dual = self._primal_point(r)
        pace = 1.0
        for step in range(1, _MAX_STEPS + 1):
            check_deadline()
            next_pace = (1 + np.sqrt(1 + 4 * pace**2)) / 2
            for momentum in ((pace - 1) / next_pace, 0.0):
                ahead = self._primal_point(r + momentum * (r - r_previous))[0] if momentum else u
                paces = (float(momentum), self._steps, penalty)
                ascend(*self._edges, ahead, current, previous, *paces, trial, r_trial)
                u_trial, dual_trial = self._primal_point(r_trial)
                if dual_trial >= dual or not momentum:
                    break
                next_pace = 1.0  # the step went downhill: drop the momentum and take it plainly
            previous, current, trial = current, trial, previous
            r_previous, r, r_trial = r, r_trial, r_previous
            u, dual, pace = u_trial, dual_trial, next_pace
            if step % _CHECK_EVERY == 0:
                fit = dual - float((u * r).sum())  # Σ KL(U ‖ Q), by the form of U
                solution = Solution(u, fit + penalty * total_variation(*self._edges, u), dual)
                if solution.gap <= tolerance or (
                    solution.gap <= _SELECTABLE_GAP and is_hopeless(u)
                ):
                    break
        self._dual, self._divergence = current, r
        return solution


def choose_penalty(
    probs: Floats,
    graph: Graph,
    val: Labels,
    objective: Objective,
    *,
    penalty: NonNegative | None = None,
) -> Fitted:
    """Sweep upwards from 0, and select by the objective among the converged solutions."""
    if penalty is not None:
        return Fitted({"penalty": penalty})
    if graph.num_edges == 0:
        return Fitted({"penalty": 0.0})
    trials = [Trial({"penalty": 0.0}, objective.score(probs, val))]
    best, misses, output = 0, 0, probs.copy()
    solver = DualSolver(probs, graph)

    def lead_of(score: float) -> float:
        return objective.merit(score) - objective.merit(trials[best].value)

    def is_hopeless(rows: Floats) -> bool:
        return lead_of(objective.score(rows, val)) < -_HOPELESS

    for tried in PENALTIES.tolist():
        solution = solver.solve(tried, is_hopeless=is_hopeless)
        score = objective.score(solution.probs, val)
        trials.append(Trial({"penalty": tried, "gap": solution.gap}, score))
        lead = lead_of(score)
        if lead > 0 and solution.gap <= _SELECTABLE_GAP:
            best, output = len(trials) - 1, solution.probs
        misses = misses + 1 if lead < -_HOPELESS else 0
        if misses == 2:
            break
    return Fitted({"penalty": trials[best].params["penalty"]}, tuple(trials), best, output=output)


@refiner("graph_tv", fit=choose_penalty, traits=(Trait.SLOW, Trait.ONLY_TUNES, Trait.WEIGHTED))
def graph_tv(probs: Floats, graph: Graph, *, penalty: NonNegative = 0.1) -> Floats:
    """Minimise Σ_i KL(U_i ‖ Q_i) + λ Σ_i Σ_c √(Σ_j w_ij² (U_ic − U_jc)²), with w = S₀.

    λ is ``penalty``. The solver climbs to it along the sweep's path, so that the result is the
    one that was selected. Memory grows with edges × classes. Isolated nodes keep their rows.
    """
    if penalty == 0 or graph.num_edges == 0:
        return probs.copy()
    solver = DualSolver(probs, graph)
    for smaller in PENALTIES[penalty > PENALTIES].tolist():
        solver.solve(smaller)
    return solver.solve(penalty).probs
