"""Compatible label propagation (Zhong, Ivanov and Pang, 2022, arXiv:2205.09389)."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Literal, get_args

import numpy as np

from nodehone.core.dataset import dense
from nodehone.core.graph import Graph, Sparse
from nodehone.core.method import Proposals, TrialScores, refiner
from nodehone.core.objective import Objective
from nodehone.core.roles import Labels
from nodehone.core.runs import Runs
from nodehone.core.space import Depth, OneOf
from nodehone.core.traits import Trait
from nodehone.core.types import Count, Floats, Fraction
from nodehone.kernels.propagation import Propagation
from nodehone.kernels.recurrence import Recurrence, Setting
from nodehone.refinement.pagerank import normalized

Start = Literal["prediction", "both", "labels"]

_NO_EDGE = 1e-7  # stands for a count of 0, which no scaling could balance
_BALANCING_STEPS = 1000
_GATHER = Setting(anchor_weight=0, neighbor_weight=1, steps=1)


class _Messages:
    """What all trials share. ``expected`` is B·H, the classes that a node expects around it."""

    def __init__(
        self, probs: Floats, graph: Graph, train: Labels, dtype: type[np.floating]
    ) -> None:
        known = Sparse((np.ones(len(train)), (train.index, train.values)), probs.shape)
        beliefs = probs.astype(np.float64)
        beliefs[train.index] = known[train.index].toarray()
        counts = (graph.adjacency() @ known).T @ beliefs
        expected = beliefs @ doubly_stochastic(np.maximum(counts, _NO_EDGE))
        # The kernel's matrix is D^-½ A D^-½. This undoes one factor, and normalising the other.
        expected *= np.sqrt(graph.divisors(self_loops=False))[:, None]
        self.probs, self.known, self.dtype = probs, known, dtype
        self.beliefs, self.expected = beliefs.astype(dtype), expected.astype(dtype)
        self.gather = Propagation(graph, self.beliefs, Recurrence(self_loops=False), dtype=dtype)

    def states(self, neighbor_weight: float, start: Start) -> Iterator[Floats]:
        """U after 0, 1, 2, ... steps."""
        first = {"prediction": self.probs, "both": self.beliefs, "labels": self.known}[start]
        state = dense(first).astype(self.dtype)
        anchor, ones = (1 - neighbor_weight) * state, np.ones((state.shape[1], 1), self.dtype)
        while True:
            yield state
            self.gather.restart(_GATHER, self.expected * state)
            self.gather.step()
            state = self.gather.read()
            state *= self.beliefs
            mass = state @ ones
            state *= neighbor_weight / np.where(mass > np.finfo(self.dtype).tiny, mass, np.inf)
            state += anchor


def doubly_stochastic(matrix: Floats) -> Floats:
    """Scale columns and rows in turn to sum to 1 (Sinkhorn and Knopp)."""
    for _ in range(_BALANCING_STEPS):
        matrix = matrix / matrix.sum(axis=0)
        matrix /= matrix.sum(axis=1, keepdims=True)
        if np.abs(matrix.sum(axis=0) - 1).max() < 1e-10:
            break
    return matrix


def _score_trials(
    probs: Floats,
    graph: Graph,
    train: Labels,
    val: Labels,
    proposals: Proposals,
    objective: Objective,
) -> TrialScores:
    """Trials that differ only in their steps share one run."""
    messages = _Messages(probs, graph, train, np.float32)
    of_rows, before = objective.of_rows, probs[val.index]
    assert of_rows is not None

    # A run holds arrays like Q, and a sweep never returns to one.
    @lru_cache(1 if isinstance(proposals, Runs) else None)
    def run(neighbor_weight: float, start: Start) -> tuple[Iterator[Floats], list[float]]:
        return messages.states(neighbor_weight, start), []

    for number, params in proposals:
        states, scores = run(params["neighbor_weight"], params["start"])
        for state in islice(states, max(params["steps"] + 1 - len(scores), 0)):
            rows = normalized(state[val.index].astype(np.float64), before)
            scores.append(of_rows(rows, val.values, val.weight))
        yield number, scores[params["steps"]]


@refiner(
    "compatible_propagation",
    space={
        "neighbor_weight": OneOf((0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)),
        "steps": Depth(1, 20),
        "start": OneOf(get_args(Start)),
    },
    neutral={"neighbor_weight": 0.0, "steps": 1, "start": "prediction"},
    score_trials=_score_trials,
    traits=(Trait.WEIGHTED,),
)
def compatible_propagation(
    probs: Floats,
    graph: Graph,
    train: Labels,
    *,
    neighbor_weight: Fraction = 0.5,
    steps: Count = 5,
    start: Start = "both",
) -> Floats:
    """Estimate which classes neighbour which, and pass beliefs through that matrix.

    B is Q with the training labels Y put in, and H is (A·Y)ᵀB, made doubly stochastic. A step is
    U ← (1 − α)·U₀ + α·⟨B ⊙ A·(BH ⊙ U)⟩, where ⟨·⟩ normalises rows and α is ``neighbor_weight``.
    ``start`` makes U₀ the ``prediction`` Q, the ``labels`` Y, or ``both``: B. A row that ends
    without mass falls back to Q.
    """
    states = _Messages(probs, graph, train, np.float64).states(neighbor_weight, start)
    return normalized(next(islice(states, steps, None)), probs)
