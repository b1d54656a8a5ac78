"""A comparison as a results folder, with the views of a study. Only a saved one comes here."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

import nodehone
from nodehone.comparison.attempts import FAILED, Attempt
from nodehone.comparison.goal import Goal
from nodehone.comparison.node_table import PREDICTIONS_CSV, NodeTable
from nodehone.comparison.options import CompareOptions
from nodehone.comparison.problem import Problem
from nodehone.comparison.recommend import Advice
from nodehone.conformal.quantile import CalibrationSizeWarning
from nodehone.core.chain import roles_of
from nodehone.core.dataset import Dataset
from nodehone.core.files import atomic_path, digest, sha256_of, slug
from nodehone.core.roles import Split
from nodehone.core.threads import ignoring_warnings
from nodehone.core.types import Options
from nodehone.data.corruption import CLEAN, Condition, NoiseField
from nodehone.data.splitting import SPLITS
from nodehone.evaluation.bench import Bench
from nodehone.evaluation.task import TASKS, ChainSetup
from nodehone.models.declaration import Recipe
from nodehone.store.database import DATABASE, build_database
from nodehone.store.fitted_chain import CHAIN
from nodehone.store.recommendation import EXPERIMENTS, write_recommendation
from nodehone.store.records import Entry, Manifest, Record
from nodehone.store.shards import ShardWriter

# What the database takes from the folder as it is: a user's own tables, and other experiments.
READS = (
    *(DATABASE, f"{DATABASE}.wal", "conflicts.json"),
    *("experiments/*/*.json", "runs/*.json", "shards/*/*.parquet"),
)
_TASKS = {"refine": "refine", "calibrate": "calibrate", "score": "conformal"}  # by slot
_OWN_RECIPE = Recipe("own", train=lambda: None)


@dataclass(frozen=True)
class Ledger:
    """Measures each attempt as its task would in a study, and holds the rows until ``save``."""

    problem: Problem
    split: Split
    goal: Goal
    options: CompareOptions
    dataset_label: str
    backbone_label: str
    _rows: dict[tuple[str, str], tuple[Entry, Record, ShardWriter]] = field(default_factory=dict)

    def add(self, slot: str, attempt: Attempt) -> None:
        task, options = TASKS.get(_TASKS[slot]), self._task_options(slot)
        label, reason = attempt.label, attempt.reason
        key = digest(task.name, label, self._identity)
        shard = ShardWriter(key)
        if attempt.pipeline is None:
            shard.skip(str(reason))
        else:
            # The conformal task calibrates on half of the test nodes, so its count would mislead.
            with ignoring_warnings(CalibrationSizeWarning):
                reason = self._bench(attempt, shard).run(task.evaluate, options)
            # So would its sizes: the sets that the user gets are calibrated on all of them.
            for name in ("set_size", "interval_length"):
                shard.replace_metric("test", name, attempt.size[0])
        status = "done" if reason is None else "failed" if reason.startswith(FAILED) else "skipped"
        record = attempt.stopwatch.record(key, "", status=status, reason=reason)
        entry = Entry(
            key,
            "evaluate",
            f"shards/compare/{task.name}-{slug(label)}-{key}.parquet",
            self.dataset_label,
            split_kind="random",
            split=0,
            backbone=self.backbone_label,
            recipe=_OWN_RECIPE.name,
            seed=self.options.seed,
            corruption=CLEAN,
            method=label,
            roles=roles_of(attempt.chain),
            league=task.league(
                ChainSetup(attempt.chain, _OWN_RECIPE, SPLITS.get("random"), options)
            ),
            listed=True,
        )
        self._rows[slot, label] = (entry, record, shard)

    def save(self, advice: Advice, results: Path) -> list[str]:
        """Write the results folder, and return the database's notices."""
        for entry, record, shard in self._rows.values():
            if record.status != "failed":
                with atomic_path(results / entry.output) as partial:
                    shard.write(partial)
                record = replace(record, output_checksum=sha256_of(results / entry.output))
            record.write(results)
        for manifest in map(self._manifest, _TASKS):
            manifest.write(results / manifest.output)
        advice.chain.write(results / CHAIN)
        advice.nodes.write_csv(results / PREDICTIONS_CSV)
        recommendation, nodes = advice.recommendation, self._with_roles(advice.nodes)
        write_recommendation(results, recommendation, advice.candidates, nodes)
        return build_database(results)

    @cached_property
    def _identity(self) -> str:
        problem = self.problem
        labels = (problem.labels.tolist(), problem.train.tolist(), self.split.test.tolist())
        return digest(problem.fingerprints, labels, vars(self.options), nodehone.__version__)

    def _task_options(self, slot: str) -> Options:
        options = TASKS.get(_TASKS[slot]).default_options()
        return options | {"miscoverage": self.options.miscoverage}

    def _bench(self, attempt: Attempt, shard: ShardWriter) -> Bench:
        problem, pipeline = self.problem, attempt.pipeline
        assert problem.graph is not None
        assert pipeline is not None
        absent = np.empty((len(problem.nodes), 0), np.float32)
        features = absent if problem.features is None else problem.features
        return Bench(
            dataset=Dataset(features, problem.labels, problem.graph),
            split=self.split,
            noise_field=NoiseField(CLEAN, {}, 0, {}, ""),
            conditions=[Condition(0.0, 0)],
            inputs_at=lambda _: attempt.inputs,
            seed_parts=("compare", self.options.seed),
            shard=shard,
            shared=lambda _: pipeline,
        )

    def _manifest(self, slot: str) -> Manifest:
        task, name = TASKS.get(_TASKS[slot]), EXPERIMENTS[slot]
        entries = [entry for (own, _), (entry, *_) in self._rows.items() if own == slot]
        config = {
            **vars(self.options),
            **self._task_options(slot),
            "objective": self.goal.name,
            "trials": self.options.trials_for(slot, self.problem.step_size),
            "name": name,
            "task": task.name,
            "methods": [entry.method for entry in entries],
        }
        metrics = dict.fromkeys([*[self.goal.name] * (slot == "refine"), *task.metrics])
        return Manifest(name, task.name, list(metrics), config, entries)

    def _with_roles(self, nodes: NodeTable) -> pa.Table:
        """The predictions, with each node's label and role."""
        problem, rows = self.problem, self.problem.nodes.of_row
        role = np.full(len(problem.nodes), None)
        role[self.split.val], role[self.split.test], role[problem.train] = "val", "test", "train"
        if problem.classes:
            label = nodes.class_names(problem.labels)
        else:
            label = pa.array(problem.labels[rows], from_pandas=True)
        table = nodes.table.append_column("label", label)
        return table.append_column("role", pa.array(role[rows], pa.string()))
