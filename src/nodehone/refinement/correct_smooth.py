"""Correct & Smooth (Huang et al., 2021) and two variants. All read training labels."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from nodehone.core.graph import Graph
from nodehone.core.method import Proposals, TrialScores, refiner
from nodehone.core.objective import Objective
from nodehone.core.roles import Labels
from nodehone.core.runs import Runs
from nodehone.core.space import Float
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Fraction, Ints, NonNegative
from nodehone.kernels.accuracy import hit_rate
from nodehone.kernels.device import propagate, propagation_on
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.kernels.settling import settle
from nodehone.kernels.trials import lanes_for
from nodehone.refinement.pagerank import STRENGTH, normalized, normalized_score

STEPS = 50
_MAX_FACTOR = 1000  # a node that hardly any error reached is not scaled up
_MAX_START = 1.9  # a packed state holds less than 2, and the first step clips to 1
_CORRECT = Recurrence(self_loops=False, clip=(-1, 1))
_SMOOTH = Recurrence(self_loops=False, clip=(0, 1))
_SMOOTH_AND_SHARPEN = Recurrence(Reaction.SHARPEN, self_loops=False, clip=(0, 1))

_WEIGHT = Float(0, 1, landmarks=(0.1, 0.6, 0.8, 0.92, 0.99))
_SPACE = {"correction": _WEIGHT, "smoothing": _WEIGHT}
_NEUTRAL = {"correction": 0.0, "smoothing": 0.0}


def _spreading(neighbor_weight: float, sharpen: float = 0.0) -> Setting:
    return Setting(1 - neighbor_weight, neighbor_weight, STEPS, sharpen)


def _errors(probs: Floats, train: Labels) -> Floats:
    errors = np.zeros(probs.shape)
    errors[train.index] = train.errors(probs)
    return errors


def _corrected(probs: Floats, train: Labels, errors: Floats, spread: Floats) -> Floats:
    """Add each node's spread error, scaled to the size of a mean training error."""
    typical = np.abs(errors[train.index]).sum(axis=1).mean()
    size = np.abs(spread).sum(axis=1, keepdims=True)
    scalable = (size > 0) & (typical <= _MAX_FACTOR * size)
    guess = probs + spread * np.divide(typical, size, out=np.ones_like(size), where=scalable)
    guess[train.index] = 0
    guess[train.index, train.values] = 1
    return guess


def _refined(
    probs: Floats, graph: Graph, train: Labels, correction: float, smoothing: float, sharpen: float
) -> Floats:
    errors = _errors(probs, train)
    spread = propagate(graph, errors, _CORRECT, _spreading(correction))
    guess = _corrected(probs, train, errors, spread)
    del errors, spread
    recurrence = _SMOOTH_AND_SHARPEN if sharpen else _SMOOTH
    return normalized(propagate(graph, guess, recurrence, _spreading(smoothing, sharpen)), probs)


def _in_lanes(
    probs: Floats, graph: Graph, train: Labels, nodes: Ints, proposals: Proposals
) -> Iterator[tuple[int, Floats]]:
    """Each trial's rows at ``nodes``. All take as many steps, so they fill the lanes in batches."""
    lanes, errors = lanes_for(probs), _errors(probs, train)
    correct = propagation_on(graph, errors, _CORRECT, lanes=lanes)
    guesses = np.zeros((*probs.shape, lanes), np.float32)
    while batch := list(islice(proposals, lanes)):
        for lane, (_, params) in enumerate(batch):
            correct.restart(_spreading(params["correction"]), errors, lane)
        correct.run(STEPS)
        for lane in range(len(batch)):
            guesses[:, :, lane] = _corrected(probs, train, errors, correct.read(lane=lane))

        sharpens = any(params.get("sharpen") for _, params in batch)
        smooth = propagation_on(
            graph, guesses, _SMOOTH_AND_SHARPEN if sharpens else _SMOOTH, lanes=lanes
        )
        for lane, (_, params) in enumerate(batch):
            setting = _spreading(params["smoothing"], params.get("sharpen", 0.0))
            smooth.restart(setting, guesses[:, :, lane], lane)
        smooth.run(STEPS)
        for lane, (number, _) in enumerate(batch):
            yield number, smooth.read(nodes, lane)


def _roughly(
    probs: Floats, graph: Graph, train: Labels, nodes: Ints, proposals: Proposals
) -> Iterator[tuple[int, Floats]]:
    """The same to about three digits, for a sweep of a graph too large for lanes."""
    probs, errors = probs.astype(np.float32), _errors(probs, train).astype(np.float32)
    correct = propagation_on(graph, errors, _CORRECT, rough=True)
    for number, params in proposals:
        correct.restart(_spreading(params["correction"]), errors)
        settle(correct, len(probs), STEPS)
        guess = _corrected(probs, train, errors, correct.read())
        sharpen = params.get("sharpen", 0.0)
        recurrence = _SMOOTH_AND_SHARPEN if sharpen else _SMOOTH
        smooth = propagation_on(graph, guess, recurrence, rough=True)
        start = guess.clip(-_MAX_START, _MAX_START)
        smooth.restart(_spreading(params["smoothing"], sharpen), start)
        settle(smooth, len(probs), STEPS)
        yield number, smooth.read(nodes)


def _score_trials(
    probs: Floats,
    graph: Graph,
    train: Labels,
    val: Labels,
    proposals: Proposals,
    objective: Objective | None = None,
) -> TrialScores:
    score, before = normalized_score(objective, val, probs), probs[val.index]
    route = _roughly if isinstance(proposals, Runs) and lanes_for(probs) == 1 else _in_lanes
    for number, rows in route(probs, graph, train, val.index, proposals):
        yield number, score(rows) if score else hit_rate(normalized(rows, before), val)


_TUNED = {"space": _SPACE, "neutral": _NEUTRAL, "score_trials": _score_trials}


@refiner("correct_smooth", **_TUNED, traits=(Trait.WEIGHTED,))
def correct_smooth(
    probs: Floats,
    graph: Graph,
    train: Labels,
    *,
    correction: Fraction = 0.8,
    smoothing: Fraction = 0.8,
) -> Floats:
    """Spread the training nodes' errors to correct Q, then spread the result with their labels.

    Each stage repeats H ← clip(a·S₀H + (1 − a)·H₀) 50 times, without self-loops. ``correction``
    (a₁) and ``smoothing`` (a₂) weigh the *neighbours*, the opposite of ``restart``. A row that
    ends without mass, as an isolated one does at a₂ = 1, falls back to Q.
    """
    return _refined(probs, graph, train, correction, smoothing, sharpen=0)


@refiner(
    "correct_smooth_pts",
    space={**_SPACE, "sharpen": STRENGTH},
    neutral={**_NEUTRAL, "sharpen": 0.0},
    score_trials=_score_trials,
    traits=(Trait.WEIGHTED,),
)
def correct_smooth_pts(
    probs: Floats,
    graph: Graph,
    train: Labels,
    *,
    correction: Fraction = 0.8,
    smoothing: Fraction = 0.8,
    sharpen: NonNegative = 4.0,
) -> Floats:
    """``correct_smooth``, with the sharpening of ``pts`` after every smoothing step."""
    return _refined(probs, graph, train, correction, smoothing, sharpen)


# A control for `stack`, which reads the same labels.
@refiner("correct_smooth_all", **_TUNED, traits=(Trait.WEIGHTED, Trait.ABLATION))
def correct_smooth_all(
    probs: Floats,
    graph: Graph,
    train: Labels,
    val: Labels,
    *,
    correction: Fraction = 0.8,
    smoothing: Fraction = 0.8,
) -> Floats:
    """``correct_smooth``, tuned as ever, and then run with the validation labels known too."""
    return _refined(probs, graph, Labels.joined([train, val]), correction, smoothing, sharpen=0)
