"""Run one job in this process: time it, record it, and leave its output whole or absent."""

import errno
import json
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from nodehone.core.errors import InputError
from nodehone.core.files import atomic_path, sha256_of
from nodehone.core.plugins import load_plugins
from nodehone.store.stopwatch import Stopwatch
from nodehone.study.job import Context, Job, Locations, Outcome

Runner = Callable[[Context[Any]], Outcome | None]


def runner_of(stage: str) -> Runner:
    run: Runner = import_module(f"nodehone.study.stages.{stage}").run
    return run


def run_job(job: Job, locations: Locations, run: Runner | None = None) -> None:
    """Run ``job``. Unless it is derived, its record says how it went, also when it fails."""
    run, results = run or runner_of(job.stage), Path(locations.results)
    if job.derived:
        run(Context(job, locations, results / job.output))
        return
    stopwatch = Stopwatch()

    def note(status: str, reason: str) -> None:
        # An earlier output keeps its own record. A full disk must not hide the first error.
        if not (results / job.output).exists():
            with suppress(OSError):
                stopwatch.record(job.key, job.code, status=status, reason=reason).write(results)

    note("unfinished", "it is still running, or was killed, perhaps for lack of memory or time")
    with atomic_path(results / job.output) as partial:
        try:
            outcome = run(Context(job, locations, partial)) or Outcome()
        except Exception as error:
            note("failed", _describe(error))
            raise
        stopwatch.record(
            job.key,
            job.code,
            status="skipped" if outcome.skipped_because else "done",
            reason=outcome.skipped_because,
            output_checksum=sha256_of(partial),
            details=outcome.details,
        ).write(results)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"the disk is full ({error}); make room and run again"
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


@cache
def load_plugins_once(files: tuple[str, ...]) -> None:
    """Looking through the installed packages is slow, so a fork server does it for its jobs."""
    load_plugins(files)


def main(request: dict[str, Any]) -> int:
    """Run a rule's request. Standard output is the log; a failure is also told on the console."""
    job, locations = Job(**request["job"]), Locations(**request["locations"])
    os.environ["OMP_NUM_THREADS"] = str(request["threads"])
    with os.fdopen(os.dup(sys.stderr.fileno()), "w") as console:
        if job.stage not in ("download", "database"):  # whose notices belong on the console
            os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
        try:
            load_plugins_once(tuple(locations.plugins))
            run_job(job, locations)
        except Exception as error:
            traceback.print_exc(file=sys.stdout)
            print(f"nodehone: {job.stage} failed: {_describe(error)}", file=console)
            return 1
        finally:
            sys.stdout.flush()
    return 0


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1])))
