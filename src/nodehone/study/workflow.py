"""The plan in the form that Snakemake's rules ask for."""

import json
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Protocol

from nodehone.study import launch
from nodehone.study.config import load_study
from nodehone.study.plan import plan_study


class Wildcards(Protocol):
    job: str


class Jobs:
    """Answers for the job that the wildcard ``{job}`` names."""

    def __init__(self, config: Mapping[str, Any], origin: str) -> None:
        self.plan = plan_study(load_study(config, origin))
        self.results = self.plan.settings.results

    def outputs(self, *stages: str) -> list[str]:
        return [f"{self.results}/{job.output}" for job in self.plan.of_stage(*stages)]

    def inputs(self, wildcards: Wildcards) -> list[str]:
        return [f"{self.results}/{path}" for path in self.plan.jobs[wildcards.job].inputs.values()]

    def threads(self, wildcards: Wildcards) -> int:
        return self.plan.resources[wildcards.job].threads

    def mem_mb(self, wildcards: Wildcards) -> int:
        return self.plan.resources[wildcards.job].mem_mb

    def minutes(self, wildcards: Wildcards) -> int:
        return self.plan.resources[wildcards.job].minutes

    def key(self, wildcards: Wildcards) -> str:
        """As a rule's param, this reruns a job whose output has a fixed name."""
        return self.plan.jobs[wildcards.job].key

    def command(self, wildcards: Wildcards, threads: int) -> list[str]:
        """Snakemake never reruns for a param that takes ``threads``, so settings may change."""
        job = self.plan.jobs[wildcards.job]
        if job.derived:  # it finds its inputs itself; there can be thousands
            job = replace(job, inputs={})
        request = {"job": vars(job), "settings": vars(self.plan.settings), "threads": threads}
        return [sys.executable, "-I", "-S", launch.__file__, json.dumps(request)]
