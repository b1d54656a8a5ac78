"""Compatible label propagation (Zhong, Ivanov and Pang, 2022, arXiv:2205.09389)."""

from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice
from typing import Literal, get_args

import numpy as np

from nodehone.core.graph import Graph
from nodehone.core.method import WEIGHTED, Proposals, TrialScores, refiner
from nodehone.core.objective import Objective
from nodehone.core.roles import Labels
from nodehone.core.space import Depth, OneOf
from nodehone.core.types import Count, Floats, Fraction
from nodehone.refinement.pagerank import normalized

Start = Literal["prediction", "both", "labels"]

_NO_EDGE = 1e-7  # stands for a count of 0, which no scaling could balance
_BALANCING_STEPS = 1000


class _Messages:
    """What all trials share. Y is one-hot on the training nodes and 0 elsewhere."""

    def __init__(self, probs: Floats, graph: Graph, train: Labels) -> None:
        self.adjacency, self.probs = graph.adjacency(), probs
        self.known = np.zeros(probs.shape)
        self.known[train.index, train.values] = 1
        self.beliefs = probs.astype(np.float64)
        self.beliefs[train.index] = self.known[train.index]

    @cached_property
    def expected(self) -> Floats:
        """B·H: the classes that each node expects of its neighbours."""
        counts = (self.adjacency @ self.known).T @ self.beliefs
        return self.beliefs @ doubly_stochastic(np.maximum(counts, _NO_EDGE))

    def states(self, neighbor_weight: float, start: Start) -> Iterator[Floats]:
        """U after 0, 1, 2, ... steps."""
        state = {"prediction": self.probs, "both": self.beliefs, "labels": self.known}[start]
        anchor, ones = (1 - neighbor_weight) * state, np.ones((state.shape[1], 1))
        while True:
            yield state
            heard = self.beliefs * (self.adjacency @ (self.expected * state))
            mass = heard @ ones
            state = anchor + heard * (neighbor_weight / np.where(mass > 1e-300, mass, np.inf))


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
    messages, of_rows, before = _Messages(probs, graph, train), objective.of_rows, probs[val.index]
    assert of_rows is not None

    @cache
    def run(neighbor_weight: float, start: Start) -> tuple[Iterator[Floats], list[float]]:
        return messages.states(neighbor_weight, start), []

    for number, params in proposals:
        states, scores = run(params["neighbor_weight"], params["start"])
        for state in islice(states, max(params["steps"] + 1 - len(scores), 0)):
            scores.append(of_rows(normalized(state[val.index], before), val.values))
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
    traits=(WEIGHTED,),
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
    states = _Messages(probs, graph, train).states(neighbor_weight, start)
    return normalized(next(islice(states, steps, None)).astype(np.float64), probs)
