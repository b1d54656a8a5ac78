"""Saying why jobs that have run before must run again."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from nodehone.core.errors import ArtifactError
from nodehone.execution.preflight import readable_manifest
from nodehone.store.housekeeping import STATE, read_note, write_note
from nodehone.store.progress import NETWORK_STAGES, torch_warnings
from nodehone.store.records import Entry, Manifest, Record
from nodehone.study.plan import Plan

_CODE_NOTE = f"{STATE}/code.json"
_FILES_SHOWN = 3


def remember_code(plan: Plan) -> None:
    """Note the files behind each digest of code, so that a later run can name an edited one."""
    path = Path(plan.locations.results, _CODE_NOTE)
    write_note(path, read_note(path) | {key: code.files for key, code in plan.code.items()})


def rerun_notices(plan: Plan) -> Iterator[str]:
    """A line for each reason, with the number of jobs of each stage."""
    results = Path(plan.locations.results)
    jobs = {job.output: job for job in plan.jobs.values()}
    noted = read_note(results / _CODE_NOTE)
    reasons: dict[str, tuple[str, str]] = {}
    for name, manifest in plan.manifests.items():
        for earlier in _earlier_manifests(results, name):
            before = {_place(entry): entry for entry in earlier.entries}
            outputs = {entry.output for entry in earlier.entries}
            keys = [k for k, value in earlier.config.items() if manifest.config.get(k) != value]
            for entry in manifest.entries:
                old, job = before.get(_place(entry)), jobs[entry.output]
                if old is None or old.job == job.key or (results / job.output).exists():
                    continue
                if (record := _record(results, old.job)) is None:
                    continue
                if record.source_digest != job.code:
                    reason = _edit(noted.get(record.source_digest), plan.code[job.code].files)
                elif not outputs.issuperset(job.inputs.values()):
                    reason = "they read what another job makes anew"
                elif keys:
                    reason = f"the config changed ({', '.join(keys)})"
                else:
                    reason = "their data files or the device changed"
                reasons[job.key] = reason, job.stage
    for reason in dict.fromkeys(reason for reason, _ in reasons.values()):
        counts = Counter(stage for cause, stage in reasons.values() if cause == reason)
        stages = ", ".join(f"{count} {stage}" for stage, count in counts.items())
        yield f"Jobs run again because {reason}: {stages}."


def version_notices(plan: Plan) -> list[str]:
    """Torch's version is no part of a job's identity, so new networks may join older ones."""
    results = Path(plan.locations.results)
    networks = plan.of_stage(*NETWORK_STAGES)
    finished = [job for job in networks if (results / job.output).exists()]
    if len(finished) in (0, len(networks)):
        return []
    return torch_warnings((_record(results, job.key) for job in finished), version("torch"))


def _earlier_manifests(results: Path, experiment: str) -> Iterator[Manifest]:
    paths = (results / Manifest.folder(experiment)).glob("[!.]*.json")
    return filter(None, map(readable_manifest, paths))


def _place(entry: Entry) -> tuple[object, ...]:
    """What stays the same when a job gets a new key."""
    stem = entry.output.rpartition("-")[0]
    return stem, entry.dataset, entry.backbone, entry.seed, entry.method


def _record(results: Path, job: str) -> Record | None:
    with suppress(ArtifactError):
        return Record.read(results, job)
    return None


def _edit(before: dict[str, str] | None, now: dict[str, str]) -> str:
    changed = [name for name in now if before and before.get(name) != now[name]]
    if not changed:
        return "their code changed"
    more = len(changed) - _FILES_SHOWN
    return f"{', '.join(changed[:_FILES_SHOWN])}{f' and {more} more files' * (more > 0)} changed"
