"""From a validated study to its jobs. Equal jobs have equal keys, so experiments share them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from nodehone.core.files import slug
from nodehone.store.records import Entry, Manifest
from nodehone.study.config import Study
from nodehone.study.dataset_plan import DatasetPlanner
from nodehone.study.design import Design
from nodehone.study.job import Job, Settings, digest
from nodehone.study.resources import Resources
from nodehone.study.sources import PACKAGE, source_of


@dataclass
class Plan:
    """Jobs and their resources by job name, and each experiment's manifest by its name."""

    settings: Settings
    jobs: dict[str, Job] = field(default_factory=dict)
    resources: dict[str, Resources] = field(default_factory=dict)
    manifests: dict[str, Manifest] = field(default_factory=dict)

    def add(self, job: Job, resources: Resources | None = None) -> Job:
        self.resources.setdefault(job.name, resources or Resources())
        return self.jobs.setdefault(job.name, job)

    def of_stage(self, *stages: str) -> list[Job]:
        return [job for job in self.jobs.values() if job.stage in stages]


def plan_study(study: Study) -> Plan:
    plan = Plan(study.settings)
    for design in study.designs:
        manifest = plan_experiment(plan, design, study.device)
        plan.manifests[manifest.experiment] = manifest
        _plan_manifest(plan, manifest, study.device)
    plan_summaries(plan)
    return plan


def plan_experiment(plan: Plan, design: Design, device: str) -> Manifest:
    """Add the experiment's jobs to ``plan``, and return the manifest that names them."""
    entries: dict[tuple[Any, ...], Entry] = {}
    for data in design.data:
        DatasetPlanner(plan.add, design, data, device, entries).add_jobs()
    experiment = design.experiment
    config = experiment.model_dump(mode="json")
    metrics = list(design.task.metrics)
    return Manifest(experiment.name, experiment.task, metrics, config, list(entries.values()))


def manifest_key(manifest: Manifest) -> str:
    return digest({**vars(manifest), "entries": [vars(entry) for entry in manifest.entries]})


def _plan_manifest(plan: Plan, manifest: Manifest, device: str) -> None:
    key = manifest_key(manifest)
    output = f"{Manifest.folder(manifest.experiment)}/{key}.json"
    spec = {"experiment": manifest.config, "device": device}
    plan.add(Job("manifest", key, output, {}, spec, source="", derived=True))


def plan_summaries(plan: Plan) -> None:
    """Add the database, and what is rendered from it for each of the plan's manifests."""

    def add(stage: str, output: str, inputs: Iterable[Job], folder: str, **spec: Any) -> Job:
        # SQL, templates and whatever registries find are not imported, so whole folders count.
        found = (file for name in (folder, "metrics") for file in (PACKAGE / name).rglob("*"))
        files = sorted(file for file in found if file.is_file() and "__pycache__" not in file.parts)
        source = source_of(f"nodehone.study.stages.{stage}", *files)
        paths = {job.key: job.output for job in inputs}
        key = digest(stage, spec, source.digest)
        return plan.add(Job(stage, key, output, paths, spec, source.digest, derived=True))

    shards = plan.of_stage("manifest", "evaluate", "analyse")
    database = add("database", "results.duckdb", shards, "store")
    for name in plan.manifests:
        add("leaderboard", f"leaderboards/{slug(name)}.md", [database], "report", experiment=name)
        add("figures", f"figures/{slug(name)}/captions.json", [database], "report", experiment=name)
    add("report", "report.html", [database], "report", experiments=list(plan.manifests))
