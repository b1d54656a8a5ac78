"""What a comparison measured, as a results folder that has the views of a study."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import nodehone
from nodehone.comparison.attempts import Attempt
from nodehone.comparison.inputs import fingerprints
from nodehone.comparison.node_files import write_node_files
from nodehone.comparison.recommend import Advice
from nodehone.comparison.regions import size_metric
from nodehone.comparison.setup import Setup
from nodehone.core.chain import league_of, roles_of
from nodehone.core.files import atomic_path, digest, sha256_of, slug
from nodehone.core.parallel import meanwhile
from nodehone.core.types import Options
from nodehone.data.corruption import CLEAN, Condition
from nodehone.metrics.budget import AT_BUDGET
from nodehone.pipeline.measure import OF_CALIBRATION, STANDARD, Rows
from nodehone.store.database import DATABASE, build_database
from nodehone.store.recommendation import EXPERIMENTS, write_recommendation
from nodehone.store.records import Entry, Manifest
from nodehone.store.shards import ShardWriter

# What the database takes from the folder as it is: a user's own tables, and other experiments.
READS = (
    *(DATABASE, f"{DATABASE}.wal", "conflicts.json"),
    *("experiments/*/*.json", "runs/*.json", "shards/*/*.parquet"),
)
_AS_GIVEN = Condition(severity=0.0, draw=0)


def save(advice: Advice, results: Path, dataset: str, model: str) -> list[str]:
    """Write an experiment for each slot, with a job for each attempt. Return any notices."""
    nodes, found = advice.nodes, advice.recommendation
    table = nodes.table  # before two threads want it
    of_nodes = partial(
        write_node_files, results, nodes, advice.chain, found.outlook, has_report=True
    )
    with meanwhile(of_nodes) as warnings:
        _write_experiments(advice, results, dataset, model)
        write_recommendation(results, found, advice.candidates, table)
        notices = build_database(results)
        return [*warnings(), *notices]


def _write_experiments(advice: Advice, results: Path, dataset: str, model: str) -> None:
    setup, problem = advice.setup, advice.setup.problem
    labels = [problem.labels.values, problem.labels.index, setup.split.train, setup.split.test]
    facts = (problem.labels.weight, problem.labels.time, problem.labels.group)
    labels += [each for each in facts if each is not None]
    inputs = (fingerprints(problem, {"graph", "features"}), [part.tolist() for part in labels])
    identity = digest(inputs, asdict(setup.options), nodehone.__version__)
    names = {"dataset": dataset, "backbone": model, "seed": setup.options.seed}
    for slot, tried in advice.rounds.items():
        entries = [_write(each, slot, setup, identity, results, names) for each in tried.attempts]
        manifest = _manifest(slot, setup, entries)
        manifest.write(results / manifest.output)


def _write(
    attempt: Attempt, slot: str, setup: Setup, identity: str, results: Path, names: Options
) -> Entry:
    assert attempt.record is not None
    key = digest(slot, attempt.label, identity)
    output, checksum = f"shards/compare/{slot}-{slug(attempt.label)}-{key}.parquet", None
    if not attempt.failed:
        with atomic_path(results / output) as path:
            _shard(attempt, slot, setup, key).write(path)
        checksum = sha256_of(results / output)
    replace(attempt.record, job=key, output_checksum=checksum).write(results)
    return Entry(
        key,
        "evaluate",
        output,
        split_kind="random",
        split=0,
        recipe="own",
        corruption=CLEAN,
        method=attempt.label,
        roles=roles_of(attempt.chain),
        league=league_of(attempt.chain),
        listed=True,
        **names,
    )


def _shard(attempt: Attempt, slot: str, setup: Setup, key: str) -> ShardWriter:
    """The metrics of the part ``val`` are cross-validated."""
    shard, problem = ShardWriter(key), setup.problem
    if attempt.pipeline is None:
        shard.skip(str(attempt.reason))
        return shard
    for name, fitted in attempt.pipeline.fits.items():
        shard.add_fit(_AS_GIVEN, name, fitted)
    if slot == "score":
        size, sets = size_metric(problem.target), attempt.sets
        shard.add_metrics(_AS_GIVEN, "val", {size: sets.val_size})
        shard.add_metrics(_AS_GIVEN, "test", {size: sets.size[0], "coverage": sets.coverage})
        return shard
    parts = {"val": (attempt.held_out, setup.scorer.truth), "test": (attempt.test, setup.test)}
    for part, (prediction, truth) in parts.items():
        rows = Rows(prediction, truth, problem.target, problem.prediction[truth.index])
        metrics = rows.measure(STANDARD if slot == "refine" else OF_CALIBRATION)
        if setup.goal.name == AT_BUDGET:
            metrics[AT_BUDGET] = setup.goal.estimate(AT_BUDGET, prediction, truth)[0]
        shard.add_metrics(_AS_GIVEN, part, metrics)
    shard.add_jackknives(_AS_GIVEN, rows.jackknives())
    return shard


def _manifest(slot: str, setup: Setup, entries: list[Entry]) -> Manifest:
    task, metrics = {
        "refine": ("refine", [setup.goal.name, "accuracy"]),
        "calibrate": ("calibrate", ["nll", "ece15", "brier", "accuracy"]),
        "score": ("conformal", [size_metric(setup.problem.target), "coverage"]),
    }[slot]
    config = asdict(setup.options) | {
        "name": EXPERIMENTS[slot],
        "task": task,
        "objective": setup.goal.name,
        "trials": setup.trials_for(slot),
        "methods": [entry.method for entry in entries],
    }
    return Manifest(EXPERIMENTS[slot], task, list(dict.fromkeys(metrics)), config, entries)
