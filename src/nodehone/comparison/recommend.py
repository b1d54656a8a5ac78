"""From a problem to a recommendation: a refiner and a calibrator, then sets, then the evidence."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from nodehone.comparison import roles
from nodehone.comparison.attempts import FAILED, Attempt, Trying
from nodehone.comparison.evidence import Evidence
from nodehone.comparison.goal import Goal
from nodehone.comparison.learned import learned
from nodehone.comparison.node_table import NodeTable
from nodehone.comparison.options import SLOTS, CompareOptions, rivals_for
from nodehone.comparison.problem import Problem
from nodehone.comparison.regions import choose_score, regions_of, size_of
from nodehone.comparison.reuse import node_table, reusable
from nodehone.comparison.screening import open_nodes, screened
from nodehone.comparison.selection import Round, Selection
from nodehone.conformal.chains import CLASSWISE
from nodehone.core.method import UNTOUCHED
from nodehone.core.roles import Split
from nodehone.core.types import Floats, Ints
from nodehone.pipeline.pipeline import Pipeline
from nodehone.pipeline.search import Budget
from nodehone.store.fitted_chain import FittedChain
from nodehone.store.recommendation import (
    NOTHING_HELPS,
    OUT_OF_TIME,
    TOO_FEW_LABELS,
    USE_THIS,
    Candidate,
    Recommendation,
)

_CLOSING_PASSES = 20
# Hears what is starting, how many steps came before it, and how many there are.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True, eq=False)
class Advice:
    """``held_out`` and ``test`` are the chain's rows at the judges, and at the test nodes."""

    recommendation: Recommendation
    candidates: list[Candidate]
    chain: FittedChain
    nodes: NodeTable
    held_out: Floats
    test: Floats


def recommend(
    problem: Problem,
    split: Split,
    goal: Goal,
    options: CompareOptions,
    deadline: float,
    progress: Progress,
    ended: Callable[[str, Attempt], None],
) -> Advice:
    rivals = {slot: rivals_for(slot, options.methods, problem, len(split.val)) for slot in SLOTS}
    total, done = sum(map(len, rivals.values())) - (not problem.classes), count()

    def started(label: str) -> None:
        number = next(done)
        progress(label, number, max(total, number + 1))

    trying = Trying(problem, split, goal, options, deadline, started, ended)
    trying = replace(trying, deadline=deadline - _time_to_finish(trying.inputs.prediction))
    selection = Selection(trying)
    refinement, calibration = selection.choose(rivals["refine"], rivals["calibrate"])
    scoring = choose_score(trying, rivals["score"], calibration.winner)
    rounds, winner = (refinement, calibration, scoring), scoring.winner
    assert winner.pipeline is not None

    unweighted, output = refinement.winner.rival.unweighted, winner.output
    problem = problem.unweighted() if unweighted else problem
    chain = reusable(winner.pipeline, winner.inputs, problem, split.test, split.val)
    chain = replace(chain, unweighted=unweighted, max_error=options.max_error)
    asked = open_nodes(len(problem.nodes), problem.train, split.val, split.test)
    nodes = node_table(problem, output, output.calibration(trying.truth))
    nodes = screened(nodes, chain.calibration, asked, options.max_error)

    refiner = refinement.winner.name
    calibrator = calibration.winner.name if problem.classes else UNTOUCHED
    verdict = USE_THIS
    if refiner == calibrator == UNTOUCHED and any(
        a.cut_short for r in rounds[:2] for a in r.attempts
    ):
        verdict = OUT_OF_TIME
    elif refiner == calibrator == UNTOUCHED:
        verdict = TOO_FEW_LABELS if selection.cannot_tell(refinement) else NOTHING_HELPS
    evidence = Evidence(nodes, goal, problem.labels_of(split.val), trying.truth)
    classwise = CLASSWISE in winner.pipeline.fits
    recommendation = Recommendation(
        chain=chain.name,
        refiner=refiner,
        calibrator=calibrator,
        score=winner.name,
        verdict=verdict,
        classwise=classwise,
        learned=learned(chain.pipeline, problem.classes),
        **_figures(trying, evidence, winner),
        **_sizes(trying, nodes, scoring, asked),
        warnings=[
            *problem.warnings,
            *roles.label_warnings(problem, problem.fresh),
            *evidence.warnings(classwise=classwise, miscoverage=options.miscoverage),
            *roles.stopping_warnings(problem, split.test),
            *roles.few_labels_warnings(len(problem.fresh)),
            *roles.few_calibration_warnings(len(split.test), options.miscoverage),
            *_setbacks([attempt for each in rounds for attempt in each.attempts], options.seconds),
        ],
        notes=[
            *problem.notes,
            *output.notes,
            *_chain_notes(chain),
            *evidence.notes(chain.max_error),
        ],
    )
    candidates = [candidate for each in rounds for candidate in each.candidates]
    return Advice(recommendation, candidates, chain, nodes, winner.held_out, winner.test)


def _time_to_finish(prediction: Floats) -> float:
    """The baselines and the final sets cannot be cut short. Each is some passes over all nodes."""
    start = time.monotonic()
    prediction.max(axis=1)
    return _CLOSING_PASSES * (time.monotonic() - start)


def _figures(trying: Trying, evidence: Evidence, winner: Attempt) -> dict[str, Any]:
    problem, split, goal = trying.problem, trying.split, trying.goal
    assert problem.graph is not None
    gain = goal.gain(goal.name, winner.test, problem.inputs.prediction[split.test], trying.truth)
    figures: dict[str, Any] = dict(zip(("gain", "gain_low", "gain_high"), gain, strict=True))
    measures = {each.metric.removesuffix("15"): each for each in evidence.measures}
    for name in ("accuracy", "nll", "ece"):
        found = measures.get(name)
        figures |= {f"{name}_before": found and found.before, name: found and found.after}
    return figures | {
        "objective": goal.name,
        "objective_reason": goal.reason,
        "rare_class": None if goal.rare is None or not goal.uneven else problem.classes[goal.rare],
        "positive_class": None if goal.rare is None else problem.classes[goal.rare],
        "measures": evidence.measures,
        "by_class": evidence.by_class,
        "curves": evidence.curves(),
        "nodes": len(problem.nodes),
        "edges": problem.graph.num_edges,
        "classes": len(problem.classes),
        "choice_nodes": 0,
        **{f"{part}_nodes": len(split.part(part)) for part in ("train", "val", "test")},
    }


def _sizes(trying: Trying, nodes: NodeTable, scoring: Round, asked: Ints) -> dict[str, Any]:
    """The size before is that of the plainest score on the user's own predictions."""
    assert nodes.regions is not None
    options, untrained = trying.options, trying.problem.untrained
    plain = [s for s in scoring.attempts[0].chain if s.method.slot in ("score", "conformal")]
    own = Pipeline(miscoverage=options.miscoverage).extend(tuple(plain), trying.inputs, Budget())
    sizes = {
        "miscoverage": options.miscoverage,
        "set_size": size_of(nodes.regions[untrained]),
        "set_size_before": size_of(regions_of(own.apply(trying.inputs), trying.truth)[untrained]),
    }
    if nodes.decided is None:
        return sizes
    return sizes | {
        "empty_sets": int(np.count_nonzero(~nodes.regions.any(axis=1))),
        "max_error": options.max_error,
        "decided_share": float(nodes.decided[asked].mean()),
    }


def _chain_notes(chain: FittedChain) -> list[str]:
    notes = ["The chain does better without the edges' weights, and drops them."] * chain.unweighted
    if "features" in chain.fingerprints:
        notes.append("The chain reads the features, so give `features` when you apply it.")
    if any(params.get("smoothed") for _, params in chain.steps):
        notes.append("Many nodes share a score, so ties at the threshold are broken at random.")
    return notes


def _setbacks(attempts: list[Attempt], seconds: float | None) -> list[str]:
    found = [f"{a.name}: {a.reason}" for a in attempts if (a.reason or "").startswith(FAILED)]
    if cut_short := [attempt.label for attempt in attempts if attempt.cut_short]:
        found.append(
            f"The budget of {seconds:g} s cut short or left out {', '.join(cut_short)}. "
            "The figures hold, but more `seconds` may find a better chain."
        )
    return found
