"""The jobs of one data set in one experiment, and what each one's identity covers."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nodehone.core.chain import Chain, chain_name
from nodehone.core.files import sha256_of, slug
from nodehone.core.method import PREDICTION_STAGES
from nodehone.core.roles import ROLES
from nodehone.data.own import load_own
from nodehone.store.records import Entry
from nodehone.study.design import DataDesign, Design, ModelDesign
from nodehone.study.job import Job, digest
from nodehone.study.resources import Resources, resources_for, threads_for
from nodehone.study.sources import Code, source_of
from nodehone.study.task import TASKS, Entrant, Task

_OUTPUTS = {
    "download": "receipts/{}.json",
    "ingest": "graphs/{}.npz",
    "split": "splits/{}.npz",
    "noise_field": "noise_fields/{}.npz",
    "train": "checkpoints/{}.npz",
    "predict": "predictions/{}.npz",
    "evaluate": "shards/{}.parquet",
    "analyse": "analyses/{}.parquet",
}


@dataclass(frozen=True)
class _Unit:
    """One trained backbone: the jobs that its methods read, and its names in the results."""

    model: ModelDesign
    inputs: dict[str, Job]
    names: dict[str, Any]
    stem: str


@dataclass
class DatasetPlanner:
    """Hands each job to ``add``, and notes it in ``entries`` for the manifest."""

    add: Callable[[Job, Resources], Job]
    design: Design
    data: DataDesign
    device: str
    entries: dict[tuple[Any, ...], Entry]
    ingest_key: str | None = None

    def add_jobs(self) -> None:
        dataset = self._ingest()
        for number in range(self.data.splits):
            split = self._split(dataset, number)
            for model in self.data.models:
                for seed in range(self.design.experiment.seeds):
                    unit = self._unit(dataset, split, number, model, seed)
                    shards = {
                        label: self._evaluate(unit, chain, self.design.task, label)
                        for label, chain in self.design.chains.items()
                    }
                    self._analyse(unit, shards)

    def _add(
        self,
        stage: str,
        stem: str,
        inputs: Mapping[str, Job],
        spec: dict[str, Any],
        code: Sequence[Code] = (),
        hints: dict[str, Any] | None = None,
        **names: Any,
    ) -> Job:
        source = source_of(f"nodehone.study.stages.{stage}", *code)
        key = digest(stage, spec, {name: job.key for name, job in inputs.items()}, source.digest)
        output = _OUTPUTS[stage].format(f"{slug(self.data.name)}/{stem}-{key}")
        paths = {name: job.output for name, job in inputs.items()}
        job = Job(stage, key, output, paths, spec, source.digest, hints or {}, source.libraries)
        if stage == "ingest":
            self.ingest_key = key
        entry = Entry(key, stage, output, self.data.label, self.ingest_key, **names)
        place = (key, entry.dataset, entry.backbone, entry.method)
        if entry.listed or place not in self.entries:
            self.entries[place] = entry
        return self.add(job, resources_for(stage, self.data.size))

    def _ingest(self) -> Job:
        data, inputs = self.data, {}
        spec: dict[str, Any] = {"dataset": data.name, "options": data.options}
        if data.source is None:
            spec["checksums"] = {key: sha256_of(path) for key, path in data.files.items()}
            files = {key: str(path) for key, path in data.files.items()}
            return self._add("ingest", "graph", {}, spec, [load_own], hints={"files": files})
        if data.source.files:
            files_spec = {
                "dataset": data.name,
                "files": {f.path: f.sha256 for f in data.source.files},
            }
            inputs["receipt"] = self._add("download", "files", {}, files_spec)
        return self._add("ingest", "graph", inputs, spec, [data.source.load])

    def _split(self, dataset: Job, number: int) -> Job:
        kind, noise = self.data.split, self.design.noise
        spec = {
            "dataset": self.data.name,
            "kind": kind.name,
            "options": self.data.split_options,
            "number": number,
        }
        code = [kind.function]
        if noise.corruption.resplit:
            spec["resplit"] = {"kind": noise.corruption.name, "options": noise.options}
            code.append(noise.corruption.resplit)
        stem = f"{slug(kind.name)}{number}"
        names = {"split_kind": kind.name, "split": number}
        return self._add("split", stem, {"dataset": dataset}, spec, code, None, **names)

    def _unit(self, dataset: Job, split: Job, number: int, model: ModelDesign, seed: int) -> _Unit:
        noise, data = self.design.noise, {"dataset": dataset, "split": split}
        kind = noise.corruption.name
        cell = [self.data.name, number, seed]
        names: dict[str, Any] = {"split_kind": self.data.split.name, "split": number}
        field_spec = {
            "kind": kind,
            "options": noise.options,
            "cell": cell if noise.corruption.per_seed else cell[:2],
        }
        noise_field = self._add(
            "noise_field",
            f"split{number}-{slug(kind)}",
            data,
            field_spec,
            noise.corruption.functions,
            corruption=kind,
            **names,
        )
        names |= {"backbone": model.label, "recipe": model.recipe.name, "seed": seed}
        stem = f"split{number}-{slug(model.backbone.name)}-seed{seed}"
        train_spec = {
            "backbone": model.backbone.name,
            "recipe": model.recipe.name,
            "options": model.options,
            **self._torch_spec(cell),
        }
        if model.recipe.exposed:
            train_spec["exposure_severity"] = noise.severities[-1]
        checkpoint = self._add(
            "train",
            stem,
            {**data, "noise_field": noise_field} if model.recipe.exposed else data,
            train_spec,
            [model.backbone.build, model.recipe.train],
            **names,
        )
        inputs = {**data, "noise_field": noise_field, "checkpoint": checkpoint}
        return _Unit(model, inputs, names | {"corruption": kind}, stem)

    def _torch_spec(self, cell: list[Any]) -> dict[str, Any]:
        # Torch's sums depend on its thread count, so that comes from the graph, not from --cores.
        return {"cell": cell, "device": self.device, "threads": threads_for(self.data.size)}

    def _bench(self, unit: _Unit, needs: Iterable[str]) -> tuple[dict[str, Job], dict[str, Any]]:
        """The inputs and the spec from which a job builds its bench."""
        noise = self.design.noise
        cell = unit.inputs["checkpoint"].spec["cell"]
        spec = {"severities": noise.severities, "draws": noise.draws, **self._torch_spec(cell)}
        inputs = dict(unit.inputs)
        # Embeddings dwarf the logits, so they have a file of their own, made only when needed.
        for content in ("prediction", "embeddings") if "embeddings" in needs else ("prediction",):
            stem, content_spec = f"{unit.stem}-{content}", {**spec, "content": content}
            inputs[content] = self._add("predict", stem, unit.inputs, content_spec, **unit.names)
        return inputs, spec

    def _evaluate(self, unit: _Unit, chain: Chain, task: Task, label: str | None = None) -> Job:
        """The job that scores ``chain``; without a ``label`` it only serves a longer chain."""
        experiment = self.design.experiment
        needs = {*task.needs, *(name for step in chain for name in step.method.inputs())}
        inputs, spec = self._bench(unit, needs)
        if prefix := _shared_prefix(chain, task):
            owner = TASKS.get(prefix[-1].method.stage)
            inputs["prefix"] = self._evaluate(unit, prefix, owner)
        own = task is self.design.task
        spec |= {
            "task": task.name,
            "options": experiment.task_options() if own else _default_task_options(task),
            "chain": _chain_spec(chain),
            "shared_steps": len(prefix),
        }
        if any(step.method.space for step in chain[len(prefix) :]):
            spec |= {"trials": experiment.trials, "sampler": experiment.sampler}
        code = [task.evaluate, *(function for step in chain for function in step.method.functions)]
        used = {role for step in chain for role in step.roles}
        return self._add(
            "evaluate",
            f"{unit.stem}-{slug(chain_name(chain))}",
            inputs,
            spec,
            code,
            method=label or self._prefix_label(chain),
            roles=", ".join(role for role in ROLES if role in used),
            league=task.league(Entrant(chain, unit.model.recipe, self.data.split, spec["options"])),
            listed=label is not None,
            **unit.names,
        )

    def _prefix_label(self, prefix: Chain) -> str:
        same = (label for label, chain in self.design.chains.items() if chain == prefix)
        fixed = {step.method.name: step.options for step in prefix if step.options}
        return next(
            same, f"{chain_name(prefix)} {json.dumps(fixed)}" if fixed else chain_name(prefix)
        )

    def _analyse(self, unit: _Unit, shards: Mapping[str, Job]) -> None:
        for label, (analysis, options) in self.design.analyses.items():
            chains = self.design.chains if analysis.reads_methods else {}
            steps = [step for chain in chains.values() for step in chain]
            needs = {*analysis.needs, *(name for step in steps for name in step.method.inputs())}
            inputs, spec = self._bench(unit, needs)
            inputs |= {f"method:{name}": shards[name] for name in chains}
            spec |= {
                "analysis": analysis.name,
                "options": options,
                "methods": [[name, _chain_spec(chain)] for name, chain in chains.items()],
            }
            stem = f"{unit.stem}-{slug(analysis.name)}"
            self._add(
                "analyse", stem, inputs, spec, [analysis.function], method=label, **unit.names
            )


def _shared_prefix(chain: Chain, task: Task) -> Chain:
    """The leading steps that belong to another task, which fits them once for every chain."""
    return tuple(
        step
        for step in chain
        if step.method.stage in PREDICTION_STAGES and step.method.stage != task.name
    )


def _chain_spec(chain: Chain) -> list[Any]:
    return [[step.method.name, step.options] for step in chain]


def _default_task_options(task: Task) -> dict[str, Any]:
    return task.schema.model_construct().task_options()
