"""What a run checks before its first job, because Snakemake sees only names and dates."""

from collections.abc import Iterator
from pathlib import Path

from nodehone.core.errors import ArtifactError
from nodehone.data.download import remove_abandoned
from nodehone.data.source import SOURCES
from nodehone.store.housekeeping import BUILD_NOTE, changed_since_build
from nodehone.store.progress import Inspector
from nodehone.store.records import Manifest
from nodehone.study.job import Job
from nodehone.study.plan import Plan


def damaged_jobs(plan: Plan, inspector: Inspector) -> Iterator[tuple[Job, str]]:
    """The jobs whose output is there but is not what they wrote, each with the reason."""
    results = Path(plan.locations.results)
    for job in plan.jobs.values():
        if not job.derived:
            state = inspector.state(job.key, job.output)
            if state.status == "damaged":
                yield job, str(state.reason)
        elif job.stage == "manifest" and (results / job.output).exists():
            manifest = readable_manifest(results / job.output)
            if manifest is None or manifest.key != job.key:
                yield job, "it was truncated or edited after its job wrote it"


def database_is_outdated(job: Job, results: Path) -> bool:
    """Whether the file has changed since ``job`` built it, or one of its shards is not there."""
    if not (results / BUILD_NOTE).exists():
        return False  # Snakemake sees that much
    complete = all((results / path).exists() for path in job.inputs.values())
    return not complete or changed_since_build(results / job.output)


def replacement_warnings(plan: Plan) -> Iterator[str]:
    """One for each experiment whose new config takes earlier results out of the database."""
    for name, manifest in plan.manifests.items():
        jobs = {entry.job for entry in manifest.entries}
        for path in Path(plan.locations.results, Manifest.folder(name)).glob("[!.]*.json"):
            if path.stem == manifest.key or not (earlier := readable_manifest(path)):
                continue
            keys = [
                key for key, value in earlier.config.items() if manifest.config.get(key) != value
            ]
            if keys and any(entry.listed and entry.job not in jobs for entry in earlier.entries):
                yield (
                    f'The experiment "{name}" replaces one of that name with other '
                    f"{', '.join(keys)}. The earlier results stay on disk; "
                    f'`nodehone build --replaced` shows them as "{name}@{path.stem}".'
                )


def check_gpu() -> None:
    """Fail now, rather than in every job, if this machine has no GPU."""
    from nodehone.models.graph_data import torch_device

    torch_device("cuda")


def remove_partial_files(plan: Plan) -> None:
    """Delete what killed jobs had half written."""
    results = Path(plan.locations.results)
    outputs = (results / job.output for job in plan.jobs.values())
    for folder in {output.parent for output in outputs} | {results / "runs"}:
        for partial in folder.glob(".partial-*"):
            partial.unlink(missing_ok=True)


def remove_abandoned_downloads(plan: Plan) -> None:
    files = (file for source in SOURCES.entries().values() for file in source.files)
    remove_abandoned(files, Path(plan.locations.downloads))


def readable_manifest(path: Path) -> Manifest | None:
    try:
        return Manifest.read(path)
    except ArtifactError:
        return None
