"""Running a study's evaluation jobs on a user's prediction, in this process."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from nodehone.conformal.quantile import CalibrationSizeWarning
from nodehone.core.chain import Chain, chain_name
from nodehone.core.dataset import Dataset
from nodehone.core.files import slug
from nodehone.core.inputs import Inputs
from nodehone.core.method import Fitted
from nodehone.core.roles import ROLES, Split
from nodehone.core.types import Array, Floats, Options
from nodehone.data.corruption import CLEAN, Condition
from nodehone.data.splitting import SPLITS
from nodehone.models.declaration import Recipe
from nodehone.store.records import Entry
from nodehone.store.shards import read_fits, read_shard
from nodehone.study.bench import Bench, Cell, fill_shard
from nodehone.study.compare.problem import Problem
from nodehone.study.job import Context, Job, Outcome, Settings, digest
from nodehone.study.runner import run_job
from nodehone.study.sources import source_of
from nodehone.study.task import Entrant, Task

_CONDITION = Condition(0.0, 0)
_OWN_RECIPE = Recipe("own", train=lambda: None)


@dataclass(frozen=True)
class Prefix:
    """The steps chosen so far, their parameters, and what the next step sees."""

    chain: Chain
    params: dict[str, Options]
    inputs: Inputs


@dataclass(frozen=True)
class Arena:
    """What all jobs share.

    Attributes:
        entries: The jobs so far, by task, for the manifests.
        hurried: The labels of those that the time budget cut short or left out.
    """

    problem: Problem
    split: Split
    results: Path
    seed: int
    dataset_label: str
    backbone_label: str
    entries: dict[str, list[Entry]] = field(default_factory=dict)
    hurried: list[str] = field(default_factory=list)

    @cached_property
    def dataset(self) -> Dataset:
        problem = self.problem
        assert problem.graph is not None
        absent = np.empty((len(problem.nodes), 0), np.float32)
        features = absent if problem.features is None else problem.features
        return Dataset(features, problem.labels, problem.graph)

    @cached_property
    def untouched(self) -> Inputs:
        """As in a study, no method sees a label of the nodes that choose or measure."""
        val, train = map(self.dataset.labels_of, (self.split.val, self.split.train))
        inputs = self.problem.inputs.with_values(val=val, val_index=val.index, seed=self.seed)
        if len(train) == 0:
            reason = "no labelled node is marked with `train`"
            return inputs.without("train", "train_index", reason=reason)
        return inputs.with_values(train=train, train_index=train.index)

    def evaluate(
        self, task: Task, prefix: Prefix, chain: Chain, label: str, spec: dict[str, Any]
    ) -> tuple[dict[str, Options], Floats | None]:
        """Fit and score the steps that follow ``prefix`` in ``chain``, as a job of ``task``.

        Returns the parameters by method, and the probabilities if the task asked for them. A
        chain that cannot run raises ``InapplicableError``; ``spec["skip"]`` gives such a reason.
        """
        job = self._job(task, chain, {**spec, "shared_steps": len(prefix.chain)})
        used = {role for step in chain for role in step.roles}
        entry = Entry(
            job.key,
            job.stage,
            job.output,
            self.dataset_label,
            split_kind="random",
            split=0,
            backbone=self.backbone_label,
            recipe=_OWN_RECIPE.name,
            seed=self.seed,
            corruption=CLEAN,
            method=label,
            roles=", ".join(role for role in ROLES if role in used),
            league=task.league(Entrant(chain, _OWN_RECIPE, SPLITS.get("random"), spec["options"])),
            listed=True,
        )
        self.entries.setdefault(task.name, []).append(entry)
        outputs: list[Floats] = []

        def run(context: Context) -> Outcome:
            bench = _OwnBench(context, self, prefix, outputs)
            if reason := spec.get("skip"):
                bench.shard.skip(reason)
                bench.shard.write(context.output)
                self.hurried.append(label)
                return Outcome(skipped_because=reason)
            return fill_shard(context, task.evaluate, bench)

        # The conformal task calibrates on half of the test nodes, so its count would mislead.
        with warnings.catch_warnings(action="ignore", category=CalibrationSizeWarning):
            run_job(job, Settings(str(self.results), downloads=""), run)
        fits = read_fits(self.results / job.output)
        tried = read_shard(self.results / job.output)["kind"].to_pylist().count("trial")
        if tried < spec["trials"] and any(step.method.space for step in chain[len(prefix.chain) :]):
            self.hurried.append(label)
        params = {method: values for (_, method), values in fits.items()}
        return params, outputs.pop() if outputs else None

    def _job(self, task: Task, chain: Chain, spec: dict[str, Any]) -> Job:
        spec = {
            **spec,
            "task": task.name,
            "chain": [[step.method.name, step.options] for step in chain],
            "severities": [_CONDITION.severity],
            "draws": 1,
            "cell": ["compare", self.seed],
        }
        source = source_of(task.evaluate, *(f for step in chain for f in step.method.functions))
        # The seconds left differ in every run, and would leave a new shard behind each time.
        fixed = {name: value for name, value in spec.items() if name != "seconds"}
        key = digest(fixed, self._identity, source.digest)
        output = f"shards/compare/{task.name}-{slug(chain_name(chain))}-{key}.parquet"
        return Job("evaluate", key, output, {}, spec, source.digest)

    @cached_property
    def _identity(self) -> str:
        problem = self.problem
        return digest(problem.fingerprints, problem.labels.tolist(), problem.train.tolist())


class _OwnBench(Bench):
    """A bench whose data and prediction are in memory, and whose prefix was applied once."""

    def __init__(
        self, context: Context, arena: Arena, prefix: Prefix, outputs: list[Floats]
    ) -> None:
        super().__init__(context)
        self.dataset, self.split = arena.dataset, arena.split
        self.untouched, self.prefix, self.outputs = arena.untouched, prefix, outputs

    def inputs_at(self, condition: Condition) -> Inputs:
        return self.untouched

    def cells(self) -> Iterator[Cell]:
        for method, params in self.prefix.params.items():
            self.shard.add_fit(_CONDITION, method, Fitted(params))
        yield _OwnCell(self, _CONDITION)


class _OwnCell(Cell):
    bench: _OwnBench

    @cached_property
    def inputs(self) -> Inputs:
        return self.bench.prefix.inputs

    def final_probs(self) -> Array:
        self.bench.outputs.append(super().final_probs())
        return self.bench.outputs[-1]
