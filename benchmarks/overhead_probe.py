"""A plug-in for overhead.py: each process of a run notes what its CPU time went to."""

import atexit
import importlib._bootstrap as bootstrap
import json
import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nodehone.execution import runner

spent: Counter[str] = Counter()
timing = threading.local()


def note(**fields: Any) -> None:
    with Path(os.environ["NODEHONE_OVERHEAD_NOTES"]).open("a", encoding="utf-8") as notes:
        notes.write(json.dumps(fields) + "\n")


def charged(account: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """``function``, with its time added to ``account`` unless an outer call is being timed."""

    def timed(*arguments: Any, **keywords: Any) -> Any:
        if getattr(timing, "active", False):
            return function(*arguments, **keywords)
        timing.active, start = True, time.thread_time()
        try:
            return function(*arguments, **keywords)
        finally:
            timing.active = False
            spent[account] += time.thread_time() - start

    return timed


def measured(job: Any, settings: Any, run_job: Callable[..., None] = runner.run_job) -> None:
    run = runner.runner_of(job.stage)

    def timed(context: Any) -> Any:
        bootstrap._find_and_load = charged("imports", bootstrap._find_and_load)
        if dispatcher := sys.modules.get("numba.core.dispatcher"):
            dispatcher.Dispatcher.compile = charged("kernels", dispatcher.Dispatcher.compile)
        before, start = set(sys.modules), time.process_time()
        outcome = run(context)
        work = time.process_time() - start - spent.total()
        late = sorted(set(sys.modules) - before)
        note(process="job", stage=job.stage, work=work, late_imports=late, **spent)
        return outcome

    run_job(job, settings, timed)


if "snakemake" in sys.modules:
    atexit.register(lambda: note(process="snakemake", seconds=time.process_time()))
else:
    runner.run_job = measured
    os.register_at_fork(before=lambda: note(process="server", seconds=time.process_time()))
