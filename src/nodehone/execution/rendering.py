"""Rendering all that follows the database, from a folder's manifests and without a config."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nodehone.execution.runner import run_job
from nodehone.store.records import Manifest
from nodehone.study.job import Job, Locations
from nodehone.study.plan import Plan, plan_summaries


def render_all(
    results: Path, manifests: Sequence[Manifest]
) -> Iterator[tuple[Job, Exception | None]]:
    """Yield each job with its error, if it had one: a failure does not stop the rest."""
    locations = Locations(results=str(results), downloads=str(results / "downloads"))
    plan = Plan(locations, manifests={manifest.experiment: manifest for manifest in manifests})
    plan_summaries(plan)
    for job in plan.jobs.values():
        if job.stage == "database":
            continue
        try:
            run_job(job, locations)
        except Exception as error:
            yield job, error
        else:
            yield job, None
