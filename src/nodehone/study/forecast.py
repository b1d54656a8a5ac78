"""What is left to do of a study, before it runs: jobs, trials, downloads, time and disk."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from nodehone.data.sizes import megabytes_of
from nodehone.data.source import RemoteFile, Size
from nodehone.store.records import Entry, Record
from nodehone.study.config import Study
from nodehone.study.cost import Workload, graph_bytes
from nodehone.study.plan import Plan, plan_study


@dataclass
class Work:
    """All but ``jobs`` count only what has yet to run."""

    jobs: int = 0
    to_run: int = 0
    trials: int = 0
    cpu_seconds: float = 0.0
    megabytes: float = 0.0

    def add(self, other: "Work") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)


@dataclass(frozen=True)
class Download:
    """The files of a data set that are not in the downloads folder yet."""

    dataset: str
    files: int
    megabytes: float
    missing_from_mirror: bool


@dataclass(frozen=True)
class Forecast:
    """A job that experiments share counts under the first of them.

    ``memory_mb`` is the most that any job to run reserves.
    """

    total: Work = field(default_factory=Work)
    by_experiment: dict[str, Work] = field(default_factory=dict)
    by_stage: dict[str, Work] = field(default_factory=dict)
    downloads: list[Download] = field(default_factory=list)
    memory_mb: int = 0


def forecast_of(study: Study) -> Forecast:
    """Reads the results folder, if there is one, and writes nothing."""
    plan = plan_study(study)
    results = Path(plan.locations.results)
    jobs = list(_jobs(study, plan))
    pending = {job.name for job in plan.jobs.values() if not (results / job.output).exists()}
    if pending:  # then the summaries are made again, too
        pending |= {job.name for job in plan.jobs.values() if job.derived and job.inputs}
    pace = _measured_pace(jobs, pending, results)
    forecast = Forecast(
        downloads=list(_downloads(study)),
        memory_mb=max((plan.resources[name].mem_mb for name in pending), default=0),
    )
    for experiment, kind, load in jobs:
        work = Work(jobs=1)
        if load.job.name in pending:
            seconds = load.cpu_seconds() * pace.get(kind, 1.0)
            work = Work(1, 1, load.trials(), seconds, load.megabytes())
        forecast.total.add(work)
        forecast.by_stage.setdefault(load.job.stage, Work()).add(work)
        if experiment is not None:
            forecast.by_experiment.setdefault(experiment, Work()).add(work)
    return forecast


def seconds_by_job(study: Study, plan: Plan) -> dict[str, float]:
    """Each job's estimated CPU time, by its name."""
    return {load.job.name: load.cpu_seconds() for _, _, load in _jobs(study, plan)}


# Jobs of one kind differ only in their split and seed.
_Kind = tuple[str | None, ...]


def _jobs(study: Study, plan: Plan) -> Iterator[tuple[str | None, _Kind, Workload]]:
    owners: dict[str, tuple[str, Entry, Size]] = {}
    for design in study.designs:
        name, sizes = design.experiment.name, {data.label: data.size for data in design.data}
        for entry in plan.manifests[name].entries:
            owners.setdefault(entry.output, (name, entry, sizes[entry.dataset]))
    by_output = {job.output: job for job in plan.jobs.values()}
    for job in plan.jobs.values():
        if job.output not in owners:
            yield None, (job.stage,), Workload(job, Size(0, 0, 0, 0), None)
            continue
        name, entry, size = owners[job.output]
        trains = job.stage in ("search", "train")
        training = job if trains else by_output.get(job.inputs.get("checkpoint", ""))
        kind = (job.stage, name, entry.dataset, entry.backbone, entry.method)
        yield name, kind, Workload(job, size, training)


def _measured_pace(
    jobs: list[tuple[str | None, _Kind, Workload]], pending: set[str], results: Path
) -> dict[_Kind, float]:
    """Measured over estimated time, for each kind of job of which some have finished."""
    measured: dict[_Kind, float] = defaultdict(float)
    estimated: dict[_Kind, float] = defaultdict(float)
    unfinished = {kind for _, kind, load in jobs if load.job.name in pending}
    for _, kind, load in jobs:
        finished = kind in unfinished and load.job.name not in pending
        if finished and (record := Record.read(results, load.job.key)):
            measured[kind] += record.cpu_seconds
            estimated[kind] += load.cpu_seconds()
    return {kind: seconds / estimated[kind] for kind, seconds in measured.items()}


def _downloads(study: Study) -> Iterator[Download]:
    folder, mirror = Path(study.locations.downloads), study.locations.mirror
    seen: set[RemoteFile] = set()
    for data in (data for design in study.designs for data in design.data):
        listed = data.source.files if data.source else ()
        files = [file for file in listed if file not in seen and not (folder / file.path).exists()]
        seen.update(files)
        if files:
            megabytes = sum(map(megabytes_of, files)) or graph_bytes(data.size) / 1e6
            yield Download(data.name, len(files), megabytes, _lacks(mirror, files))


def _lacks(mirror: str | None, files: list[RemoteFile]) -> bool:
    # Only a folder can be looked into without using the network.
    if mirror is None or not Path(mirror).is_dir():
        return False
    return not all(Path(mirror, file.path).exists() for file in files)
