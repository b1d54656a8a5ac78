"""From a problem to a recommendation: refiners, then calibrators, then conformal scores."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from nodehone.comparison import roles
from nodehone.comparison.node_table import NodeTable
from nodehone.comparison.problem import Problem
from nodehone.comparison.reuse import node_table, reusable
from nodehone.comparison.selection import FAILED, ROUNDS, Attempt, Round, Selection, methods_to_try
from nodehone.core.chain import Chain, chain_name
from nodehone.core.inputs import Inputs
from nodehone.core.roles import Split
from nodehone.pipeline.measure import measure
from nodehone.pipeline.output import Output
from nodehone.pipeline.pipeline import Pipeline
from nodehone.stats.nodes import rate_difference
from nodehone.store.fitted_chain import FittedChain
from nodehone.store.recommendation import Candidate, Recommendation

# Hears what is starting, how many steps came before it, and how many there are.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class CompareOptions:
    """``seconds`` is the time for all methods together."""

    methods: Sequence[str]
    trials: int
    seconds: float
    miscoverage: float
    seed: int


@dataclass(frozen=True, eq=False)
class Advice:
    recommendation: Recommendation
    candidates: list[Candidate]
    chain: FittedChain
    nodes: NodeTable


def recommend(
    problem: Problem,
    split: Split,
    inputs: Inputs,
    options: CompareOptions,
    progress: Progress,
    ended: Callable[[Round, Attempt], None] = lambda *_: None,
) -> Advice:
    """Each round's methods follow the winner of the round before."""
    methods = {each: methods_to_try(each, options.methods, len(problem.nodes)) for each in ROUNDS}
    total, done = sum(map(len, methods.values())), count()
    deadline = time.monotonic() + options.seconds

    def started(chain: Chain) -> None:
        progress(chain_name(chain), next(done), total)

    pipeline, attempts = Pipeline(miscoverage=options.miscoverage), []
    for number, round_ in enumerate(ROUNDS):
        share = round_.time_share / sum(later.time_share for later in ROUNDS[number:])
        until = time.monotonic() + share * (deadline - time.monotonic())
        selection = Selection(
            round_, problem, split, inputs, pipeline, options.trials, until, started, ended
        )
        tried, pipeline = selection.choose(methods[round_])
        attempts += tried

    output = pipeline.apply(inputs)
    chain = reusable(pipeline, inputs, problem, split.test, chose=split.part("choice"))
    nodes = node_table(problem, output, output.calibration(problem.labels_of(split.test)))
    recommendation = _recommendation(split, options, chain, attempts, output, nodes)
    return Advice(recommendation, [attempt.candidate for attempt in attempts], chain, nodes)


def _recommendation(
    split: Split,
    options: CompareOptions,
    chain: FittedChain,
    attempts: list[Attempt],
    output: Output,
    nodes: NodeTable,
) -> Recommendation:
    problem = nodes.problem
    assert problem.graph is not None
    assert nodes.regions is not None
    truth, untouched = problem.labels_of(split.test), Pipeline().apply(output.source)
    hits = (o.prediction[truth.index].argmax(axis=1) == truth.values for o in (output, untouched))
    figures: dict[str, Any] = {
        **dict(
            zip(("gain", "gain_low", "gain_high"), map(float, rate_difference(*hits)), strict=True)
        ),
        **{f"{part}_nodes": len(split.part(part)) for part in ("train", "val", "choice", "test")},
    }
    for suffix, measured in {"_before": untouched, "": output}.items():
        scores = measure(measured, truth, ("accuracy", "nll", "ece15"))
        figures |= {name.removesuffix("15") + suffix: value for name, value in scores.items()}
    refiner, calibrator, score = (a.candidate.method for a in attempts if a.candidate.chosen)
    return Recommendation(
        chain=chain.name,
        refiner=refiner,
        calibrator=calibrator,
        score=score,
        **figures,
        miscoverage=options.miscoverage,
        set_size=float(np.count_nonzero(nodes.regions) / len(problem.nodes)),
        nodes=len(problem.nodes),
        edges=problem.graph.num_edges,
        classes=len(problem.classes),
        warnings=[
            *roles.label_warnings(problem, problem.fresh),
            *roles.few_labels_warnings(len(problem.fresh)),
            *roles.few_calibration_warnings(len(split.test), options.miscoverage),
            *_setbacks(attempts, options.seconds),
        ],
        notes=[*problem.notes, *output.notes],
    )


def _setbacks(attempts: list[Attempt], seconds: float) -> list[str]:
    candidates = (attempt.candidate for attempt in attempts)
    found = [f"{c.method}: {c.reason}" for c in candidates if (c.reason or "").startswith(FAILED)]
    if cut_short := [chain_name(attempt.chain) for attempt in attempts if attempt.cut_short]:
        found.append(
            f"The budget of {seconds:g} s cut short or left out {', '.join(cut_short)}. "
            "The figures hold, but more `seconds` may find a better chain."
        )
    return found
