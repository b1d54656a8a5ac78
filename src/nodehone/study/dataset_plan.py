"""The jobs of one data set in one experiment, and what each one's identity covers."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from nodehone.core.chain import Chain, chain_name, roles_of
from nodehone.core.files import digest, sha256_of, slug
from nodehone.core.method import PREDICTION_SLOTS, UNTOUCHED
from nodehone.evaluation.task import TASKS, ChainSetup, Task
from nodehone.pipeline.objectives import objective_for
from nodehone.store.records import Entry
from nodehone.study import specs
from nodehone.study.backbone_search import count_trials
from nodehone.study.design import DataDesign, Design, ModelDesign
from nodehone.study.devices import analysis_can_use_gpu, evaluation_can_use_gpu
from nodehone.study.identity import Code, CodeIdentity, source_of
from nodehone.study.job import Job
from nodehone.study.network_size import NetworkSize
from nodehone.study.outside import OutsideModel
from nodehone.study.own_files.dataset import load_own
from nodehone.study.own_files.predictions import read_readouts
from nodehone.study.resources import Resources, resources_for, threads_for

_OUTPUTS = {
    "download": "receipts/{}.json",
    "ingest": "graphs/{}.npz",
    "split": "splits/{}.npz",
    "noise_field": "noise_fields/{}.npz",
    "search": "searches/{}.parquet",
    "train": "checkpoints/{}.npz",
    "predict": "predictions/{}.npz",
    "evaluate": "shards/{}.parquet",
    "analyse": "analyses/{}.parquet",
}


@dataclass(frozen=True)
class _Backbone:
    """One trained backbone: the jobs that its methods read, and its names in the results."""

    model: ModelDesign | OutsideModel
    inputs: dict[str, Job]
    spec: specs.BenchSpec
    names: dict[str, Any]
    stem: str


@dataclass
class DatasetPlanner:
    """Hands each job to ``add``, and notes it in ``entries`` for the manifest."""

    add: Callable[[Job, Resources, CodeIdentity], Job]
    design: Design
    data: DataDesign
    device: str
    entries: dict[tuple[Any, ...], Entry]
    ingest_key: str | None = None
    _search: Job = field(init=False)  # that of the present backbone's first seed

    def add_jobs(self) -> None:
        dataset = self._ingest()
        for number in range(self.data.splits):
            split = self._split(dataset, number)
            for model in self.data.models:
                seeds = self.design.experiment.seeds
                for seed in range(model.seeds(seeds) if isinstance(model, OutsideModel) else seeds):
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
        spec: Mapping[str, Any],
        code: Sequence[Code] = (),
        hints: dict[str, Any] | None = None,
        **names: Any,
    ) -> Job:
        # A download's key is its files, however they are fetched.
        modules = [] if stage == "download" else [f"nodehone.study.stages.{stage}"]
        identity = source_of(*modules, *code)
        key = digest(stage, spec, {name: job.key for name, job in inputs.items()}, identity.digest)
        output = _OUTPUTS[stage].format(f"{slug(self.data.name)}/{stem}-{key}")
        paths = {name: job.output for name, job in inputs.items()}
        job = Job(stage, key, output, paths, spec, identity.digest, hints or {}, identity.libraries)
        if stage == "ingest":
            self.ingest_key = key
        entry = Entry(key, stage, output, self.data.label, self.ingest_key, **names)
        place = (key, entry.dataset, entry.backbone, entry.method)
        if entry.listed or place not in self.entries:
            self.entries[place] = entry
        trainings = count_trials(spec["search"]) if stage == "search" else 1
        network = self._network(names.get("backbone"))
        resources = resources_for(
            stage, self.data.size, spec.get("device", "cpu"), network, trainings
        )
        return self.add(job, resources, identity)

    def _network(self, label: str | None) -> NetworkSize | None:
        for model in self.data.models:
            if model.label == label and isinstance(model, ModelDesign):
                return NetworkSize(self.data.size, model.backbone.name, model.options)
        return None

    def _ingest(self) -> Job:
        data, inputs = self.data, {}
        spec = specs.IngestSpec(dataset=data.name, options=data.options)
        if data.source is None:
            spec["checksums"] = {key: sha256_of(path) for key, path in data.files.items()}
            files = {key: str(path) for key, path in data.files.items()}
            return self._add("ingest", "graph", {}, spec, [load_own], hints={"files": files})
        if data.source.files:
            checksums = {file.path: file.sha256 for file in data.source.files}
            files_spec = specs.DownloadSpec(dataset=data.name, files=checksums)
            inputs["receipt"] = self._add("download", "files", {}, files_spec)
        return self._add("ingest", "graph", inputs, spec, [data.source.load])

    def _split(self, dataset: Job, number: int) -> Job:
        kind, noise = self.data.split, self.design.noise
        spec = specs.SplitSpec(
            dataset=self.data.name, kind=kind.name, options=self.data.split_options, number=number
        )
        code = [kind.function]
        if noise.corruption.resplit:
            spec["resplit"] = specs.Resplit(kind=noise.corruption.name, options=noise.options)
            code.append(noise.corruption.resplit)
        stem = f"{slug(kind.name)}{number}"
        names = {"split_kind": kind.name, "split": number}
        return self._add("split", stem, {"dataset": dataset}, spec, code, None, **names)

    def _unit(
        self, dataset: Job, split: Job, number: int, model: ModelDesign | OutsideModel, seed: int
    ) -> _Backbone:
        noise, data = self.design.noise, {"dataset": dataset, "split": split}
        kind = noise.corruption.name
        parts: specs.SeedParts = [self.data.name, number, seed]
        names: dict[str, Any] = {"split_kind": self.data.split.name, "split": number}
        field_parts = parts if noise.corruption.per_seed else parts[:2]
        field_spec = specs.NoiseFieldSpec(kind=kind, options=noise.options, seed_parts=field_parts)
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
        name = "file" if isinstance(model, OutsideModel) else model.backbone.name
        stem = f"split{number}-{slug(name)}-seed{seed}"
        # Torch's sums depend on its thread count, so that comes from the graph, not from --cores.
        threads = threads_for(self.data.size)
        device = "cpu" if model.recipe.only_for else self.device  # scikit-learn uses no GPU
        torch_spec = specs.TorchSpec(seed_parts=parts, device=device, threads=threads)
        inputs = {**data, "noise_field": noise_field}
        spec: specs.BenchSpec = {"severities": noise.severities, "draws": noise.draws, **torch_spec}
        unit = _Backbone(model, inputs, spec, names | {"corruption": kind}, stem)
        if isinstance(model, OutsideModel):
            return replace(unit, inputs={**inputs, "prediction": self._read(unit, model)})
        train_spec: specs.TrainSpec = {
            "backbone": model.backbone.name,
            "recipe": model.recipe.name,
            "options": model.options,
            "exposure_severity": noise.severities[-1] if model.recipe.exposed else None,
            **torch_spec,
        }
        read = inputs if model.recipe.exposed else data
        code = [model.backbone.build, model.recipe.train]
        if model.search:
            # Each split has its own, since one's validation nodes are another's test nodes.
            if not seed:
                search_spec: specs.SearchJobSpec = {**train_spec, "search": model.search}
                self._search = self._add("search", stem, read, search_spec, code, **names)
            read = {**read, "search": self._search}
        checkpoint = self._add("train", stem, read, train_spec, code, **names)
        return replace(unit, inputs={**inputs, "checkpoint": checkpoint})

    def _read(self, unit: _Backbone, model: OutsideModel) -> Job:
        path = model.path(unit.names["split"], unit.names["seed"])
        file = specs.PredictionsFile(
            checksum=sha256_of(path), kind=model.kind, dataset_options=self.data.options
        )
        spec: specs.PredictSpec = {**unit.spec, "content": "prediction", "file": file}
        hints = {"file": str(path), "files": {k: str(p) for k, p in self.data.files.items()}}
        stem = f"{unit.stem}-prediction"
        return self._add("predict", stem, unit.inputs, spec, [read_readouts], hints, **unit.names)

    def _cached(
        self, unit: _Backbone, chains: Iterable[Chain], needs: Iterable[str]
    ) -> dict[str, Job]:
        """The inputs from which a job builds its bench."""
        if "prediction" in unit.inputs:
            return dict(unit.inputs)
        read = {*needs, *(name for chain in chains for s in chain for name in s.method.inputs())}
        inputs = {**unit.inputs, "prediction": self._predict(unit, "prediction")}
        if "embeddings" in read:  # they dwarf the logits, so they have a file of their own
            inputs["embeddings"] = self._predict(unit, "embeddings")
        return inputs

    def _predict(self, unit: _Backbone, content: Literal["prediction", "embeddings"]) -> Job:
        spec: specs.PredictSpec = {**unit.spec, "content": content, "file": None}
        return self._add("predict", f"{unit.stem}-{content}", unit.inputs, spec, **unit.names)

    def _evaluate(
        self, unit: _Backbone, written: Chain, task: Task, label: str | None = None
    ) -> Job:
        """The job that scores a chain; without a ``label`` it only serves a longer one."""
        experiment, chain = (
            self.design.experiment,
            task.complete(written, self.data.size.target.is_values),
        )
        inputs = self._cached(unit, [chain], task.needs)
        if prefix := _shared_prefix(chain, task):
            inputs["prefix"] = self._evaluate(unit, prefix, TASKS.get(prefix[-1].method.slot))
        own = [step.method for step in chain[len(prefix) :]]
        is_tuned = any(m.slot == "refine" and (m.space or "objective" in m.inputs()) for m in own)
        objective = objective_for(experiment.objective, self.data.size.target).name
        search = specs.SearchSpec(trials=experiment.trials, sampler=experiment.sampler)
        spec: specs.EvaluateSpec = {
            **unit.spec,
            "device": self.device if evaluation_can_use_gpu(task, chain, len(prefix)) else "cpu",
            "task": task.name,
            "options": experiment.task_options() if label else task.default_options(),
            "chain": [(step.method.name, step.options) for step in chain],
            "shared_steps": len(prefix),
            "objective": objective if is_tuned else None,
            "search": search if any(method.space for method in own) else None,
        }
        return self._add(
            "evaluate",
            f"{unit.stem}-{slug(chain_name(written))}",
            inputs,
            spec,
            [task.evaluate, *(function for step in chain for function in step.method.code)],
            method=label or self._prefix_label(chain),
            roles=roles_of(chain),
            league=task.league(
                ChainSetup(chain, unit.model.recipe, self.data.split, spec["options"])
            ),
            listed=label is not None,
            **unit.names,
        )

    def _prefix_label(self, prefix: Chain) -> str:
        same = (label for label, chain in self.design.chains.items() if chain == prefix)
        fixed = {step.method.name: step.options for step in prefix if step.options}
        return next(
            same, f"{chain_name(prefix)} {json.dumps(fixed)}" if fixed else chain_name(prefix)
        )

    def _analyse(self, unit: _Backbone, shards: Mapping[str, Job]) -> None:
        for label, (analysis, options) in self.design.analyses.items():
            chains = self.design.chains if analysis.reads_methods else {}
            inputs = self._cached(unit, chains.values(), analysis.needs)
            inputs |= {f"methods:{name}": shards[name] for name in chains}
            spec: specs.AnalyseSpec = {
                **unit.spec,
                "device": self.device if analysis_can_use_gpu(analysis, chains.values()) else "cpu",
                "analysis": analysis.name,
                "options": options,
                "methods": list(chains),
            }
            stem = f"{unit.stem}-{slug(analysis.name)}"
            self._add(
                "analyse", stem, inputs, spec, [analysis.function], method=label, **unit.names
            )


def _shared_prefix(chain: Chain, task: Task) -> Chain:
    """The leading steps that belong to another task, which fits them once for every chain."""
    if not task.shares_steps or chain[0].method.name == UNTOUCHED:
        return ()
    return tuple(
        step
        for step in chain
        if step.method.slot in PREDICTION_SLOTS and step.method.slot != task.name
    )
