"""From a problem to a recommendation: try chains, choose one, and measure it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from nodehone.comparison import label_checks
from nodehone.comparison.attempts import Attempt, Search
from nodehone.comparison.backtest import Backtest
from nodehone.comparison.costs import with_rescaling
from nodehone.comparison.evidence import Evidence
from nodehone.comparison.node_table import NodeTable
from nodehone.comparison.options import SLOTS, rivals_for
from nodehone.comparison.outcome import hold_predictions, outcome_of
from nodehone.comparison.outlook import outlook_of
from nodehone.comparison.regions import choose_score, regions_of, size_of
from nodehone.comparison.reuse import reusable
from nodehone.comparison.selection import Round, Selection
from nodehone.comparison.setup import Setup
from nodehone.conformal.chains import CLASSWISE
from nodehone.core.method import UNTOUCHED
from nodehone.core.roles import NO_LABELS
from nodehone.core.types import Floats
from nodehone.pipeline.pipeline import Pipeline
from nodehone.pipeline.search import Budget
from nodehone.report.methods import described
from nodehone.store.fitted_chain import FittedChain
from nodehone.store.recommendation import (
    NOTHING_HELPS,
    OUT_OF_TIME,
    TOO_FEW_LABELS,
    UNLIKE,
    USE_THIS,
    Candidate,
    Recommendation,
)

# Called with what is starting, how many steps came before it, and how many there are.
Progress = Callable[[str, int, int], None]

_CLOSING_PASSES = 25
_RESCALED = 1.5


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
        return [described(c) for each in self.rounds.values() for c in each.candidates]


def recommend(setup: Setup, deadline: float, progress: Progress) -> Advice:
    rounds, verdict = _choose(setup, deadline, progress)
    problem, split, options = setup.problem, setup.split, setup.options
    winner = rounds["score"].winner
    assert winner.pipeline is not None

    unweighted, output = rounds["refine"].winner.rival.unweighted, winner.output
    backtest = Backtest.of(setup, output)
    sampling = setup.sampling.doubting(backtest.doubt)
    chain = reusable(
        winner.pipeline, winner.inputs, problem, sampling, split.val, options.max_error, unweighted
    )
    policy = with_rescaling(setup.goal.policy, problem, output.prediction, sampling, setup.val)
    chain = replace(chain, policy=policy)
    roles = {"test": split.test, "train": problem.role("train"), "val": split.val}
    calibration, unlike = output.calibration(setup.test), setup.inputs.get("unlike")
    nodes = outcome_of(problem, output, calibration, chain, roles, unlike)
    assert nodes.regions is not None

    val = sampling.judges or setup.val
    evidence = Evidence(nodes, setup.goal, val, setup.test)
    # Earlier periods were predicted from fewer labels, so they do not show what the list holds.
    outlook = outlook_of(nodes, sampling, val if sampling.periods is None else NO_LABELS)
    calibrators = rounds["calibrate"].attempts
    classwise = CLASSWISE in winner.pipeline.fits
    recommendation = Recommendation(
        chain=chain.name,
        refiner=rounds["refine"].winner.name,
        calibrator=rounds["calibrate"].winner.name if problem.classes else UNTOUCHED,
        score=winner.name,
        verdict=verdict,
        promise=chain.promise,
        sampling=sampling.account,
        carries_over=sampling.doubt is None,
        has_model=problem.has_model,
        periods=backtest.periods,
        classwise=classwise,
        learned=chain.pipeline.described(problem.classes),
        policy=policy,
        outlook=outlook,
        calibration=evidence.calibration(calibrators[0].test) if calibrators else [],
        **_figures(setup, evidence, winner),
        **_sizes(setup, nodes, rounds["score"]),
        warnings=[
            *problem.warnings,
            *sampling.warnings,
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
            *_unlike_notes(setup, nodes),
            *evidence.notes(chain.max_error),
        ],
    )
    nodes = replace(nodes, regions=backtest.in_order(setup, nodes.regions))
    hold_predictions(nodes)
    return Advice(setup, rounds, recommendation, replace(chain, outlook=outlook), nodes)


def _choose(setup: Setup, deadline: float, progress: Progress) -> tuple[dict[str, Round], str]:
    """A refiner and a calibrator, then a conformal score; and the verdict on the first two."""
    problem, val_nodes = setup.problem, setup.val.effective_size
    rivals = {s: rivals_for(s, setup.options.methods, problem, val_nodes) for s in SLOTS}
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
    elif setup.sampling.stands_for_none:
        verdict = UNLIKE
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
        "positive_class": None if goal.focus is None else problem.classes[goal.focus],
        "measures": evidence.measures,
        "by_class": evidence.by_class,
        "curves": evidence.curves(),
        "nodes": problem.num_nodes,
        "edges": problem.graph.num_edges,
        "classes": len(problem.classes),
        **{f"{part}_nodes": len(split.part(part)) for part in ("train", "val", "test")},
    }


def _sizes(setup: Setup, nodes: NodeTable, scoring: Round) -> dict[str, Any]:
    """The size before is that of the plainest score on the user's own predictions."""
    assert nodes.regions is not None
    options, untrained = setup.options, setup.sized
    plain = [s for s in scoring.attempts[0].chain if s.method.slot in ("score", "conformal")]
    own = Pipeline(miscoverage=options.miscoverage).extend(tuple(plain), setup.inputs, Budget())
    sizes = {
        "miscoverage": options.miscoverage,
        "set_size": size_of(nodes.regions[untrained]),
        "set_size_before": size_of(regions_of(own.apply(setup.inputs), setup.test)[untrained]),
    }
    if len(asked := nodes.to_score) and nodes.promised is not None:
        sizes["promised_share"] = float(nodes.promised[asked].mean())
    if nodes.decided is None:
        return sizes
    return sizes | {
        "max_error": options.max_error,
        "decided_share": float(nodes.decided[asked].mean()) if len(asked) else None,
    }


def _chain_notes(chain: FittedChain) -> list[str]:
    notes = ["The chain does better without the edges' weights, and drops them."] * chain.unweighted
    if "features" in chain.fingerprints:
        notes.append("The chain reads the features, so give `features` when you apply it.")
    if any(params.get("smoothed") for _, params in chain.steps):
        notes.append("Many nodes share a score, so ties at the threshold are broken at random.")
    return notes


def _unlike_notes(setup: Setup, nodes: NodeTable) -> list[str]:
    """Where the chain rescales the probabilities, they do not rank with those that it left."""
    unlike, rare = setup.inputs.get("unlike"), setup.goal.rare
    if unlike is None or not setup.goal.uneven or not unlike.any():
        return []
    before, after = (
        p[setup.sized, rare].mean() for p in (setup.problem.prediction, nodes.prediction)
    )
    if max(before, after) < _RESCALED * min(before, after):
        return []
    return [
        f"The chain moves the rare class's mean probability from {before:.2g} to {after:.2g}, "
        "but not at the nodes that keep your prediction. Rank those apart from the others."
    ]


def _setbacks(attempts: list[Attempt], seconds: float | None) -> list[str]:
    found = [f"{a.name}: {a.reason}" for a in attempts if a.failed]
    if cut_short := [attempt.label for attempt in attempts if attempt.cut_short]:
        found.append(
            f"The budget of {seconds:g} s cut short or left out {', '.join(cut_short)}. "
            "The figures hold, but more `seconds` may find a better chain."
        )
    return found
