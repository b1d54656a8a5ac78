"""From a problem to a recommendation: try chains, choose one, and measure it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from nodehone.comparison import label_checks
from nodehone.comparison.attempts import Attempt, Search
from nodehone.comparison.decisions import open_nodes
from nodehone.comparison.evidence import Evidence
from nodehone.comparison.node_table import NodeTable
from nodehone.comparison.options import SLOTS, rivals_for
from nodehone.comparison.regions import choose_score, regions_of, size_of
from nodehone.comparison.reuse import node_table, reusable
from nodehone.comparison.selection import Round, Selection
from nodehone.comparison.setup import Setup
from nodehone.conformal.chains import CLASSWISE
from nodehone.core.method import UNTOUCHED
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

# Called with what is starting, how many steps came before it, and how many there are.
Progress = Callable[[str, int, int], None]

_CLOSING_PASSES = 25


@dataclass(frozen=True, eq=False)
class Advice:
    """``rounds`` holds what was tried for each slot, and ``nodes`` the winner's output."""

    setup: Setup
    rounds: dict[str, Round]
    recommendation: Recommendation
    chain: FittedChain
    nodes: NodeTable

    @property
    def winner(self) -> Attempt:
        return self.rounds["score"].winner

    @property
    def candidates(self) -> list[Candidate]:
        return [candidate for each in self.rounds.values() for candidate in each.candidates]


def recommend(setup: Setup, deadline: float, progress: Progress) -> Advice:
    rounds, verdict = _choose(setup, deadline, progress)
    problem, split, options = setup.problem, setup.split, setup.options
    winner = rounds["score"].winner
    assert winner.pipeline is not None

    unweighted, output = rounds["refine"].winner.rival.unweighted, winner.output
    chain = reusable(
        winner.pipeline,
        winner.inputs,
        problem,
        split.test,
        split.val,
        options.max_error,
        unweighted,
    )
    asked = open_nodes(problem)
    nodes = node_table(problem, output, output.calibration(setup.test), chain, asked)

    evidence = Evidence(nodes, setup.goal, setup.val, setup.test)
    classwise = CLASSWISE in winner.pipeline.fits
    recommendation = Recommendation(
        chain=chain.name,
        refiner=rounds["refine"].winner.name,
        calibrator=rounds["calibrate"].winner.name if problem.classes else UNTOUCHED,
        score=winner.name,
        verdict=verdict,
        promise=chain.promise,
        classwise=classwise,
        learned=chain.pipeline.described(problem.classes),
        **_figures(setup, evidence, winner),
        **_sizes(setup, nodes, rounds["score"], asked),
        warnings=[
            *problem.warnings,
            *label_checks.label_warnings(problem, problem.unseen),
            *evidence.warnings(classwise=classwise, miscoverage=options.miscoverage),
            *label_checks.stopping_warnings(problem, split.test),
            *label_checks.few_labels_warnings(len(problem.unseen)),
            *label_checks.few_calibration_warnings(len(split.test), options.miscoverage),
            *_setbacks([a for each in rounds.values() for a in each.attempts], options.seconds),
        ],
        notes=[
            *problem.notes,
            *output.notes,
            *_chain_notes(chain),
            *evidence.notes(chain.max_error),
        ],
    )
    return Advice(setup, rounds, recommendation, chain, nodes)


def _choose(setup: Setup, deadline: float, progress: Progress) -> tuple[dict[str, Round], str]:
    """A refiner and a calibrator, then a conformal score; and the verdict on the first two."""
    problem = setup.problem
    rivals = {s: rivals_for(s, setup.options.methods, problem, len(setup.val)) for s in SLOTS}
    total, done = sum(map(len, rivals.values())) - problem.target.is_values, count()

    def on_start(label: str) -> None:
        number = next(done)
        progress(label, number, max(total, number + 1))

    search = Search(setup, deadline - _time_to_finish(setup.inputs.prediction), on_start)
    selection = Selection(search)
    refinement, calibration = selection.choose(rivals["refine"], rivals["calibrate"])
    scoring = choose_score(search, rivals["score"], calibration.winner)
    if calibration.winner.label != UNTOUCHED:
        verdict = USE_THIS
    elif any(attempt.cut_short for attempt in (*refinement.attempts, *calibration.attempts)):
        verdict = OUT_OF_TIME
    else:
        verdict = TOO_FEW_LABELS if selection.cannot_tell(refinement) else NOTHING_HELPS
    return dict(zip(SLOTS, (refinement, calibration, scoring), strict=True)), verdict


def _time_to_finish(prediction: Floats) -> float:
    """The baselines and the final sets cannot be cut short. Each is some passes over all nodes."""
    start = time.monotonic()
    prediction.max(axis=1)
    return _CLOSING_PASSES * (time.monotonic() - start)


def _figures(setup: Setup, evidence: Evidence, winner: Attempt) -> dict[str, Any]:
    problem, split, goal = setup.problem, setup.split, setup.goal
    assert problem.graph is not None
    gain = goal.gain(goal.name, winner.test, problem.prediction[split.test], setup.test)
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
        "nodes": problem.num_nodes,
        "edges": problem.graph.num_edges,
        "classes": len(problem.classes),
        **{f"{part}_nodes": len(split.part(part)) for part in ("train", "val", "test")},
    }


def _sizes(setup: Setup, nodes: NodeTable, scoring: Round, asked: Ints) -> dict[str, Any]:
    """The size before is that of the plainest score on the user's own predictions."""
    assert nodes.regions is not None
    options, untrained = setup.options, setup.problem.untrained
    plain = [s for s in scoring.attempts[0].chain if s.method.slot in ("score", "conformal")]
    own = Pipeline(miscoverage=options.miscoverage).extend(tuple(plain), setup.inputs, Budget())
    sizes = {
        "miscoverage": options.miscoverage,
        "set_size": size_of(nodes.regions[untrained]),
        "set_size_before": size_of(regions_of(own.apply(setup.inputs), setup.test)[untrained]),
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
    found = [f"{a.name}: {a.reason}" for a in attempts if a.failed]
    if cut_short := [attempt.label for attempt in attempts if attempt.cut_short]:
        found.append(
            f"The budget of {seconds:g} s cut short or left out {', '.join(cut_short)}. "
            "The figures hold, but more `seconds` may find a better chain."
        )
    return found
