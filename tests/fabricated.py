"""Results folders with chosen scores, written in the stored formats and built by the product."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

from nodehone.data.corruption import Condition
from nodehone.store.database import build_database
from nodehone.store.records import Entry, Manifest, Record
from nodehone.store.shards import ShardWriter


class Score(NamedTuple):
    method: str
    value: float
    split: int = 0
    seed: int = 0
    draw: int = 0
    severity: float = 0.0
    dataset: str = "graph"
    backbone: str = "mlp"
    metric: str = "accuracy"
    league: str = "standard"
    jackknife: object = None


def over(axis, values_by_method, **fixed):
    """Scores in which each method's values run along ``axis``: split, seed or draw."""
    return [
        Score(method, value, **{axis: number}, **fixed)
        for method, values in values_by_method.items()
        for number, value in enumerate(values)
    ]


def fabricate(
    results, scores, experiment="made", sizes=(60, 20, 20), metrics=("accuracy",), best_epochs=None
):
    """Add an experiment with these test ``scores`` to ``results``, and build the database.

    ``best_epochs`` gives the epoch that was kept, by data set and backbone.
    """
    entries = []

    def add(stage, details=None, **names):
        job = f"{experiment.encode().hex()}-{len(entries)}"
        suffix = "parquet" if stage == "evaluate" else "npz"
        Record(job, "done", None, 0, 0, 0, {}, "cpu", "", "2025-01-01", None, details or {}).write(
            results
        )
        entries.append(Entry(job, stage, f"{job}.{suffix}", split_kind="random", **names))
        return entries[-1]

    for dataset, split in product({s.dataset for s in scores}, {s.split for s in scores}):
        parts = dict(zip(("train", "val", "test"), sizes, strict=True))
        add("split", parts, dataset=dataset, split=split)
    for (dataset, backbone), epoch in (best_epochs or {}).items():
        add("train", {"best_epoch": epoch}, dataset=dataset, backbone=backbone)
    columns = ("dataset", "split", "backbone", "seed", "method", "league")
    jobs = defaultdict(list)
    for score in scores:
        jobs[tuple(getattr(score, column) for column in columns)].append(score)
    for cell, rows in jobs.items():
        names = dict(zip(columns, cell, strict=True))
        entry = add("evaluate", corruption="gaussian", listed=True, **names)
        shard = ShardWriter(entry.job)
        for row in rows:
            shard.add_metrics(Condition(row.severity, row.draw), "test", {row.metric: row.value})
            if row.jackknife is not None:
                shard.add_jackknives(Condition(row.severity, row.draw), {row.metric: row.jackknife})
        shard.write(results / entry.output)
    manifest = Manifest(experiment, "refine", list(metrics), {}, entries)
    manifest.write(results / Manifest.folder(experiment) / "manifest.json")
    build_database(results)
    return results
