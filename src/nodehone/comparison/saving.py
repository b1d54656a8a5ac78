"""A comparison as a results folder, with the views of a study. Only a saved one comes here."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

import nodehone
from nodehone.comparison.node_table import PREDICTIONS_CSV, NodeTable
from nodehone.comparison.problem import Problem
from nodehone.comparison.recommend import Advice, CompareOptions
from nodehone.comparison.selection import FAILED, ROUNDS, Attempt, Round
from nodehone.conformal.quantile import CalibrationSizeWarning
from nodehone.core.chain import chain_name, roles_of
from nodehone.core.dataset import Dataset
from nodehone.core.files import atomic_path, digest, sha256_of, slug
from nodehone.core.inputs import Inputs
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
_OWN_RECIPE = Recipe("own", train=lambda: None)


@dataclass(frozen=True)
class Ledger:
    """Measures each attempt as its task would in a study, and holds the rows until ``save``."""

    problem: Problem
    split: Split
    inputs: Inputs
    options: CompareOptions
    dataset_label: str
    backbone_label: str
    _rows: list[tuple[Round, Entry, Record, ShardWriter]] = field(default_factory=list)

    def add(self, round_: Round, attempt: Attempt) -> None:
        task, options = TASKS.get(round_.task), self._task_options(round_)
        label, reason = chain_name(attempt.chain), attempt.candidate.reason
        key = digest(task.name, label, self._identity)
        shard = ShardWriter(key)
        if attempt.pipeline is None:
            shard.skip(str(reason))
        else:
            # The conformal task calibrates on half of the test nodes, so its count would mislead.
            with ignoring_warnings(CalibrationSizeWarning):
                reason = self._bench(attempt, shard).run(task.evaluate, options)
            # So would its set size: the sets that the user gets are calibrated on all of them.
            shard.replace_metric("test", "set_size", attempt.candidate.value or 0)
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
        self._rows.append((round_, entry, record, shard))

    def save(self, advice: Advice, results: Path) -> list[str]:
        """Write the results folder, and return the database's notices."""
        for _, entry, record, shard in self._rows:
            if record.status != "failed":
                with atomic_path(results / entry.output) as partial:
                    shard.write(partial)
                record = replace(record, output_checksum=sha256_of(results / entry.output))
            record.write(results)
        for manifest in map(self._manifest, ROUNDS):
            manifest.write(results / manifest.output)
        advice.chain.write(results / CHAIN)
        advice.nodes.write_csv(results / PREDICTIONS_CSV)
        recommendation, nodes = advice.recommendation, self._with_roles(advice.nodes)
        write_recommendation(results, recommendation, advice.candidates, nodes)
        return build_database(results)

    @cached_property
    def _identity(self) -> str:
        problem = self.problem
        labels = (problem.labels.tolist(), problem.train.tolist())
        return digest(problem.fingerprints, labels, vars(self.options), nodehone.__version__)

    def _task_options(self, round_: Round) -> Options:
        options = TASKS.get(round_.task).default_options()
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
            inputs_at=lambda _: self.inputs,
            seed_parts=("compare", self.options.seed),
            shard=shard,
            shared=lambda _: pipeline,
        )

    def _manifest(self, round_: Round) -> Manifest:
        task, name = TASKS.get(round_.task), EXPERIMENTS[round_.slot]
        entries = [entry for own, entry, *_ in self._rows if own is round_]
        config = {
            **vars(self.options),
            **self._task_options(round_),
            "name": name,
            "task": task.name,
            "methods": [entry.method for entry in entries],
        }
        return Manifest(name, task.name, list(task.metrics), config, entries)

    def _with_roles(self, nodes: NodeTable) -> pa.Table:
        """The predictions, with each node's former prediction, label and role."""
        problem, table = self.problem, nodes.table
        role = np.full(len(problem.nodes), None)
        for part in ("val", "choice", "test"):
            role[self.split.part(part)] = part
        role[problem.train] = "train"
        more = {
            "prediction_before": nodes.class_names(problem.inputs["probs"].argmax(axis=1)),
            "label": nodes.class_names(problem.labels),
            "role": pa.array(role[problem.nodes.of_row], pa.string()),
        }
        for name, column in more.items():
            table = table.append_column(name, column)
        return table
