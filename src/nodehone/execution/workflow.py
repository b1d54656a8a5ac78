"""The plan in the form that Snakemake's rules ask for. No other module knows its DAG."""

import gc
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Protocol

from nodehone.core.credentials import redacted
from nodehone.core.errors import InputError
from nodehone.core.files import slug
from nodehone.core.unwritable import refusing_unwritable
from nodehone.execution import fork_server, launch, preflight, reruns
from nodehone.store.housekeeping import BUILD_NOTE, claim_folder
from nodehone.store.progress import Inspector
from nodehone.study.config import load_study
from nodehone.study.config_file import as_written, for_snakemake
from nodehone.study.job import Job
from nodehone.study.plan import Plan, plan_study
from nodehone.study.resources import DATABASE_RESOURCES, Resources

# The profiles' `group-components` says under this name how many jobs share a submission.
_SHORT = "short"
_DEFAULT_JOBS_A_SECOND = 100  # Snakemake's limit; a stricter one is the user's, and stays


class Wildcards(Protocol):
    job: str


def _tell(message: object) -> None:
    print(redacted(f"nodehone: {message}"), file=sys.stderr)


@contextmanager
def _stopping_on_bad_input() -> Iterator[None]:
    try:
        with refusing_unwritable():
            yield
    except InputError as error:
        _tell(error)
        sys.exit(1)


def checked_config(name: str) -> str:
    with _stopping_on_bad_input():
        return str(for_snakemake(Path(name)))


def _redact_command_line(workflow: Any) -> None:
    """Snakemake has read ``--config`` by now, but will log it and pass it to a cluster's jobs."""
    sys.argv[:] = map(redacted, sys.argv)
    if settings := workflow.config_settings.config_args:
        workflow.config_settings.config_args = list(map(redacted, settings))


class Jobs:
    """Answers for the job that the wildcard ``{job}`` names."""

    current: ClassVar["Jobs | None"] = None  # that of this process's Snakefile, for its watcher
    on_start: ClassVar[Sequence[Callable[["Jobs"], None]]] = ()

    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        gc.set_threshold(100_000)  # the plan and the DAG are many objects, and all live long
        _redact_command_line(workflow)
        origin = Path((workflow.configfiles or ["config.yaml"])[-1]).name
        with _stopping_on_bad_input():
            self.study = load_study(as_written(config, workflow.configfiles), origin)
            self.plan = plan_study(self.study)
        Jobs.current = self
        # A conda environment or a container brings its own Python, which the server is not.
        self._deployed = bool(workflow.deployment_settings.deployment_method)
        self._forks = self.study.fork_server and not self._deployed
        self.results = self.plan.locations.results
        self.pending: dict[int, str] = {}  # the jobs that must run, by Snakemake's numbers
        self._workflow = workflow
        self._inspected = not workflow.is_main_process
        (self._database,) = self.plan.of_stage("database")
        self.plan.resources[self._database.name] = DATABASE_RESOURCES
        if workflow.remote_exec:
            self._settle_on_node()

    @cached_property
    def _inspector(self) -> Inspector:
        return Inspector(Path(self.results))

    def outputs(self, *stages: str) -> list[str]:
        return [self._path(job.output) for job in self.plan.of_stage(*stages)]

    def input(self, name: str) -> Callable[[Wildcards], list[str]]:
        """A rule's input function: the files that a job has under ``name``, which may be none."""

        def paths(wildcards: Wildcards) -> list[str]:
            if not self._inspected:  # no hook runs between making the DAG and filling it
                self._inspected = True
                self._inspect()
                self._lighten_scheduling()
            inputs = self._job(wildcards).inputs.items()
            return [self._path(output) for key, output in inputs if key.partition(":")[0] == name]

        return paths

    def threads(self, wildcards: Wildcards) -> int:
        return self._resources(wildcards).threads

    def mem_mb(self, wildcards: Wildcards, attempt: int) -> int:
        return self._resources(wildcards).mem_mb * 2 ** (attempt - 1)

    def minutes(self, wildcards: Wildcards, attempt: int) -> int:
        return self._resources(wildcards).minutes * 2 ** (attempt - 1)

    def gpus(self, wildcards: Wildcards) -> int | str:
        """A group shares one GPU. Snakemake would add up its jobs' numbers, but not their texts."""
        gpu = self._resources(wildcards).gpu
        if not (gpu and self.group(wildcards)):
            return int(gpu)
        # On the node, Slurm's job step takes no text. Asking for nothing, it gets the group's GPU.
        return 0 if self._workflow.remote_exec else "1"

    def group(self, wildcards: Wildcards) -> str | None:
        """Which short jobs share a submission. A failure ends its group, so methods never mix."""
        if self._workflow.local_exec:
            return None  # a dry run would form the groups, slowly, and only to ignore them
        resources = self._resources(wildcards)
        # Under `--resources gpu=N` a request must be a number, and so cannot be shared.
        if not resources.short or (resources.gpu and "gpu" in self._workflow.global_resources):
            return None
        name = _group_name(self._job(wildcards), self.plan) + "-gpu" * resources.gpu
        self._workflow.parent_groupids[name] = _SHORT
        if self._workflow.remote_exec and self._workflow.group_settings:
            # Snakemake does not tell a node the size, and would start anew for each of its jobs.
            self._workflow.group_settings.group_components = {_SHORT: len(self.plan.jobs)}
        return name

    def experiment(self, wildcards: Wildcards) -> str:
        return self._job(wildcards).spec["experiment"]

    def key(self, wildcards: Wildcards) -> str:
        """As a rule's param, this reruns a job whose output has a fixed name."""
        return self._job(wildcards).key

    def command(self, wildcards: Wildcards, threads: int) -> list[str]:
        """Snakemake never reruns for a param that takes ``threads``, so locations may change."""
        job = self._job(wildcards)
        if job.derived:  # it finds its inputs itself; there can be thousands
            job = replace(job, inputs={})
        request = {"job": vars(job), "locations": vars(self.plan.locations), "threads": threads}
        if self._deployed:
            return ["python", "-P", "-m", launch.__name__, json.dumps(request)]
        return [*fork_server.program_for(job.stage), json.dumps(request)]

    def wanted_stages(self) -> set[str]:
        """Those that the run's targets need, whether or not they had to run."""
        return {job.rule.name for job in self._workflow.dag.jobs}

    def start(self, logs: Sequence[str]) -> None:
        """Claim the results folder, and on one machine get ready to run jobs there."""
        names = {job.jobid: job.wildcards.get("job") for job in self._workflow.dag.needrun_jobs()}
        self.pending = {number: name for number, name in names.items() if name in self.plan.jobs}
        self.log_file = ", ".join(logs)
        for callback in self.on_start:
            callback(self)
        with _stopping_on_bad_input():
            self._claim = claim_folder(Path(self.results))
            self._inspector.remember()
            reruns.remember_code(self.plan)
            preflight.remove_abandoned_downloads(self.plan)
            if not self._workflow.local_exec:
                return
            if any(job.resources.get("gpu") for job in self._workflow.dag.needrun_jobs()):
                preflight.check_gpu()
        preflight.remove_partial_files(self.plan)
        if self._forks:
            fork_server.start()

    def finish(self) -> None:
        """Check the new files, so that the next start need not read them."""
        for job, reason in preflight.damaged_jobs(self.plan, self._inspector):
            _tell(f"{self._path(job.output)} is damaged: {reason}. Run again to rebuild it.")
        self._inspector.remember()

    def advise_after_failure(self) -> None:
        _tell(
            f"Finished jobs are safe in {self.results}. `nodehone status` says what failed, "
            "`nodehone build` makes the database from the rest, and the same command resumes."
        )

    def _job(self, wildcards: Wildcards) -> Job:
        if wildcards.job not in self.plan.jobs:
            raise InputError(
                f"{wildcards.job} is no job of this study. If the config or the source changed "
                "after the run began, start the run again."
            )
        return self.plan.jobs[wildcards.job]

    def _resources(self, wildcards: Wildcards) -> Resources:
        return self.plan.resources[self._job(wildcards).name]

    def _path(self, output: str) -> str:
        return f"{self.results}/{BUILD_NOTE if output == self._database.output else output}"

    def _inspect(self) -> None:
        """Have Snakemake rebuild what is damaged, and say what else runs again, and why."""
        # `--forcerun` is set only after the Snakefile is read, and a dry run must delete nothing.
        results, forced = Path(self.results), self._workflow.dag.forcefiles
        for job, reason in preflight.damaged_jobs(self.plan, self._inspector):
            _tell(f"{results / job.output} is damaged and will be rebuilt: {reason}.")
            forced.add(self._path(job.output))
        if preflight.database_is_outdated(self._database, results):
            _tell(f"{results / self._database.output} is not up to date and will be rebuilt.")
            forced.add(self._path(self._database.output))
        for notices in (
            preflight.replacement_warnings,
            reruns.rerun_notices,
            reruns.version_notices,
        ):
            for notice in notices(self.plan):
                _tell(notice)

    def _lighten_scheduling(self) -> None:
        """Keep Snakemake's cost a job from growing with the study. No flag can say either."""
        settings = self._workflow.scheduling_settings
        if settings is None:  # nothing will run
            return
        # Under a rate limit, each finished job adds one round of scheduling a second, for good.
        limit = settings.max_jobs_per_timespan
        if limit and limit.max_jobs / limit.timespan >= _DEFAULT_JOBS_A_SECOND:
            settings.max_jobs_per_timespan = None
        # A round looks at every input file of every job that it may choose from.
        if settings.subsample is None and self._workflow.local_exec:
            settings.subsample = 8 + 2 * self._workflow.cores

    def _settle_on_node(self) -> None:
        # Slurm's job steps are given `--cores all`, which is the whole node unless it is fenced.
        if granted := os.environ.get("SLURM_CPUS_PER_TASK"):
            self._workflow.global_resources["_cores"] = int(granted)
        if self._forks:
            fork_server.start()  # hooks do not run on a node


def _group_name(job: Job, plan: Plan) -> str:
    if job.derived:
        return "rendering"
    if job.stage == "predict" and "checkpoint" in job.inputs:  # it follows its training at once
        job = plan.jobs[job.inputs["checkpoint"].removesuffix(".npz")]
    match job.stage:
        case "evaluate":
            work = f"{job.spec['task']}-{'+'.join(name for name, _ in job.spec['chain'])}"
        case "analyse":
            work = f"analyse-{job.spec['analysis']}"
        case "train":
            work = f"train-{job.spec['backbone']}-{job.spec['recipe']}"
        case _:
            work = "prepare"
    return slug(f"{Path(job.output).parent.name}-{work}")
