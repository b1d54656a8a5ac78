"""From a problem to a recommendation: refiners, then calibrators, then conformal scores."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa

from nodehone import metrics
from nodehone.core.chain import chain_name
from nodehone.core.inputs import declared_inputs
from nodehone.core.types import Array
from nodehone.store.database import build_database
from nodehone.store.fitted_chain import CHAIN, FittedChain
from nodehone.store.recommendation import (
    EXPERIMENTS,
    Candidate,
    Recommendation,
    write_recommendation,
)
from nodehone.store.records import Manifest
from nodehone.study.compare import evidence, roles
from nodehone.study.compare.arena import Arena, Prefix
from nodehone.study.compare.contest import STAGES, Contest, class_scores, entrants
from nodehone.study.compare.verdicts import PREDICTIONS_CSV, Verdicts, threshold_on
from nodehone.study.plan import manifest_key
from nodehone.study.task import TASKS

# Hears what is starting, how many steps came before it, and how many there are.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Terms:
    """``seconds`` is the time for all methods together."""

    methods: Sequence[str]
    trials: int
    seconds: float
    miscoverage: float


@dataclass(frozen=True, eq=False)
class Advice:
    recommendation: Recommendation
    candidates: list[Candidate]
    chain: FittedChain
    verdicts: Verdicts


def recommend(arena: Arena, terms: Terms, progress: Progress) -> Advice:
    """Each stage's methods follow the winner of the stage before."""
    problem, split = arena.problem, arena.split
    fields = {stage: entrants(stage, terms.methods, len(problem.nodes)) for stage in STAGES}
    total, done = sum(map(len, fields.values())), count()
    deadline = time.monotonic() + terms.seconds

    def started(label: str) -> None:
        progress(label, next(done), total)

    prefix, candidates = Prefix((), {}, arena.untouched), []
    for number, (stage, methods) in enumerate(fields.items()):
        share = stage.time_share / sum(later.time_share for later in STAGES[number:])
        until = time.monotonic() + share * (deadline - time.monotonic())
        contest = Contest(arena, stage, prefix, terms.trials, terms.miscoverage, until, started)
        measured, prefix = contest.hold(methods)
        candidates += measured

    score = prefix.chain[-1].method
    scores = class_scores(score, prefix.inputs, prefix.params[score.name], terms.miscoverage)
    threshold = threshold_on(split.test, scores, problem, terms.miscoverage)
    verdicts = Verdicts(problem, prefix.inputs["probs"], scores <= threshold)
    return Advice(
        _recommendation(arena, terms, prefix, candidates, verdicts),
        candidates,
        _fitted_chain(arena, terms, prefix, threshold),
        verdicts,
    )


def _recommendation(
    arena: Arena, terms: Terms, prefix: Prefix, candidates: list[Candidate], verdicts: Verdicts
) -> Recommendation:
    problem, split = arena.problem, arena.split
    truth = problem.labels[split.test]
    before, after = problem.inputs["probs"][split.test], verdicts.probs[split.test]
    gain = evidence.rate_difference(after.argmax(axis=1) == truth, before.argmax(axis=1) == truth)
    scorers: dict[str, Any] = {"accuracy": metrics.accuracy, "nll": metrics.nll, "ece": metrics.ece}
    figures: dict[str, Any] = {
        **dict(zip(("gain", "gain_low", "gain_high"), map(float, gain), strict=True)),
        **{f"{name}_before": scorer(before, truth) for name, scorer in scorers.items()},
        **{name: scorer(after, truth) for name, scorer in scorers.items()},
        **{f"{part}_nodes": len(split.part(part)) for part in ("train", "val", "choice", "test")},
    }
    refiner, calibrator, score = (candidate.method for candidate in candidates if candidate.chosen)
    return Recommendation(
        chain=chain_name(prefix.chain),
        refiner=refiner,
        calibrator=calibrator,
        score=score,
        **figures,
        miscoverage=terms.miscoverage,
        set_size=float(verdicts.sets.sum(axis=1).mean()),
        nodes=len(problem.nodes),
        edges=arena.dataset.graph.num_edges,
        classes=len(problem.classes),
        warnings=[
            *roles.doubts(problem, problem.fresh),
            *roles.shortage(len(problem.fresh)),
            *roles.calibration_shortage(len(split.test), terms.miscoverage),
            *_setbacks(arena, terms, candidates),
        ],
        notes=problem.notes,
    )


def _setbacks(arena: Arena, terms: Terms, candidates: list[Candidate]) -> list[str]:
    found = [f"{c.method}: {c.reason}" for c in candidates if (c.reason or "").startswith("Failed")]
    if arena.hurried:
        found.append(
            f"The budget of {terms.seconds:g} s cut short or left out {', '.join(arena.hurried)}. "
            "The figures hold, but more `seconds` may find a better chain."
        )
    return found


def _fitted_chain(arena: Arena, terms: Terms, prefix: Prefix, threshold: float) -> FittedChain:
    problem, split = arena.problem, arena.split
    ids, classes = np.array(problem.nodes.names), np.array(problem.classes)
    read = {name for step in prefix.chain for name in declared_inputs(step.method.function)}
    labels: dict[str, Array] = {
        role: np.stack([ids[split.part(role)], classes[problem.labels[split.part(role)]]], axis=1)
        for role in ("train", "val")
        if {role, f"{role}_index"} & read and len(split.part(role))
    }
    return FittedChain(
        steps=list(prefix.params.items()),
        classes=[problem.classes[number] for number in problem.of_column],
        columns=problem.columns,
        miscoverage=terms.miscoverage,
        threshold=threshold,
        calibration_nodes=len(split.test),
        seed=arena.seed,
        fingerprints={
            name: digest
            for name, digest in problem.fingerprints.items()
            if name in {"nodes", "predictions", *read}
        },
        labels=labels,
        spent=ids[np.concatenate([problem.train, split.val, split.part("choice")])],
    )


def store_advice(advice: Advice, arena: Arena, terms: Terms) -> Recommendation:
    """Write the results folder, and return the recommendation with the database's notices."""
    results, verdicts = arena.results, advice.verdicts
    for stage in STAGES:
        task, name = TASKS.get(stage.task), EXPERIMENTS[stage.name]
        entries = arena.entries[task.name]
        config = {
            **vars(terms),
            **task.schema.model_construct().task_options(),
            "name": name,
            "task": task.name,
            "methods": [entry.method for entry in entries],
            "miscoverage": terms.miscoverage,
            "seed": arena.seed,
        }
        manifest = Manifest(name, task.name, list(task.metrics), config, entries)
        manifest.write(results / Manifest.folder(name) / f"{manifest_key(manifest)}.json")
    advice.chain.write(results / CHAIN)
    verdicts.write_csv(results / PREDICTIONS_CSV)
    recommendation = advice.recommendation
    write_recommendation(results, recommendation, advice.candidates, _node_table(verdicts, arena))
    notices = build_database(results)
    return replace(recommendation, warnings=[*recommendation.warnings, *notices])


def _node_table(verdicts: Verdicts, arena: Arena) -> pa.Table:
    """The predictions, with each node's former prediction, label and role."""
    problem, table = arena.problem, verdicts.table
    role = np.full(len(problem.nodes), None)
    for part in ("val", "choice", "test"):
        role[arena.split.part(part)] = part
    role[problem.train] = "train"
    more = {
        "prediction_before": verdicts.class_names(problem.inputs["probs"].argmax(axis=1)),
        "label": verdicts.class_names(problem.labels),
        "role": pa.array(role[problem.nodes.of_row], pa.string()),
    }
    for name, column in more.items():
        table = table.append_column(name, column)
    return table
