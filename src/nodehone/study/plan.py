"""From a validated study to its jobs. Equal jobs have equal keys, so experiments share them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from nodehone.core.files import digest, slug
from nodehone.store.records import Entry, Manifest
from nodehone.study.config import Study
from nodehone.study.dataset_plan import DatasetPlanner
from nodehone.study.design import Design
from nodehone.study.identity import PACKAGE, CodeIdentity, source_of
from nodehone.study.job import Job, Locations
from nodehone.study.resources import Resources
from nodehone.study.specs import ManifestSpec, RenderSpec, ReportSpec


@dataclass
class Plan:
    """Jobs and their resources by job name, and each experiment's manifest by its name.

    ``code`` has what stands behind each job's digest of its code.
    """

    locations: Locations
    jobs: dict[str, Job] = field(default_factory=dict)
    resources: dict[str, Resources] = field(default_factory=dict)
    manifests: dict[str, Manifest] = field(default_factory=dict)
    code: dict[str, CodeIdentity] = field(default_factory=dict)

    def add(
        self, job: Job, resources: Resources | None = None, code: CodeIdentity | None = None
    ) -> Job:
        if code:
            self.code[code.digest] = code
        self.resources.setdefault(job.name, resources or Resources())
        return self.jobs.setdefault(job.name, job)

    def of_stage(self, *stages: str) -> list[Job]:
        return [job for job in self.jobs.values() if job.stage in stages]


def plan_study(study: Study) -> Plan:
    plan = Plan(study.locations)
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
    metrics = design.task.shown_metrics(experiment.objective)
    return Manifest(experiment.name, experiment.task, metrics, config, list(entries.values()))


def _plan_manifest(plan: Plan, manifest: Manifest, device: str) -> None:
    spec = ManifestSpec(experiment=manifest.config, device=device)
    plan.add(Job("manifest", manifest.key, manifest.output, {}, spec, code="", derived=True))


def plan_summaries(plan: Plan) -> None:
    """Add the database, and what is rendered from it for each of the plan's manifests."""

    def add(stage: str, output: str, inputs: dict[str, str], spec: Mapping[str, Any]) -> None:
        # SQL, templates and whatever registries find are not imported, so whole folders count.
        folders = ("store" if stage == "database" else "report", "metrics")
        found = (file for name in folders for file in (PACKAGE / name).rglob("*"))
        files = sorted(file for file in found if file.is_file() and "__pycache__" not in file.parts)
        code = source_of(f"nodehone.study.stages.{stage}", *files).digest
        plan.add(Job(stage, digest(stage, spec, code), output, inputs, spec, code, derived=True))

    gathered = {"manifests": ["manifest"], "shards": ["search", "evaluate", "analyse"]}
    files = {
        f"{name}:{j.key}": j.output
        for name, stages in gathered.items()
        for j in plan.of_stage(*stages)
    }
    database = {"database": "results.duckdb"}
    add("database", database["database"], files, {})
    for name in plan.manifests:
        spec = RenderSpec(experiment=name)
        add("leaderboard", f"leaderboards/{slug(name)}.md", database, spec)
        add("figures", f"figures/{slug(name)}/captions.json", database, spec)
    add("report", "report.html", database, ReportSpec(experiments=list(plan.manifests)))
