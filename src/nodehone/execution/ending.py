"""What a run says last: its answer, what failed, and where to look."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from nodehone.core.errors import InputError
from nodehone.store.problems import problem_texts
from nodehone.store.progress import Inspector
from nodehone.study.plan import Plan

if TYPE_CHECKING:
    from nodehone.store.database import Connection

_SHOWN_FAILURES = 5


def print_answer(plan: Plan, stages: set[str]) -> None:
    """``stages`` are those that the run's targets need."""
    from nodehone.store.database import DATABASE, open_database

    results = Path(plan.locations.results)
    if "database" not in stages:
        return
    try:
        with open_database(results) as connection:
            _print_summaries(connection, plan.manifests)
    except InputError as error:  # a writer may hold the file; the run has succeeded all the same
        print(f"nodehone: {error}", file=sys.stderr)
    title, file = ("Report", "report.html") if "report" in stages else ("Database", DATABASE)
    print(f"\n{title}: {results / file}")


def print_answer_so_far(plan: Plan) -> None:
    """From a draft, because a failed run leaves the last complete database in place."""
    import duckdb

    from nodehone.store.database import draft_database

    results, manifests = Path(plan.locations.results), list(plan.manifests.values())
    if not any((results / job.output).exists() for job in plan.of_stage("evaluate")):
        return
    # Whatever stopped the run, a full disk for one, must not keep its cause from being told.
    with suppress(OSError, InputError, duckdb.Error), draft_database(results, manifests) as draft:
        measured = {name for (name,) in draft.sql("SELECT experiment FROM leaderboard").fetchall()}
        _print_summaries(draft, (name for name in plan.manifests if name in measured))


def print_failures(plan: Plan, errors: Mapping[str, str]) -> None:
    """``errors`` has Snakemake's words for each failed job. A summary leaves no other record."""
    results, manifests = Path(plan.locations.results), list(plan.manifests.values())
    states = Inspector(results, shards_only=True).states(manifests)
    failed = {plan.jobs[name].key for name in errors if name in plan.jobs}
    causes = {k: s for k, s in states.items() if k in failed and s.record and not s.finished}
    # A submission's jobs fail together. If one of them has a cause, the others only waited.
    texts = problem_texts(results, manifests, causes, alike_once=True) or sorted({*errors.values()})
    for text in texts[:_SHOWN_FAILURES]:
        print(f"\n{text}", file=sys.stderr)
    if len(texts) > _SHOWN_FAILURES:
        print(f"\n... and {len(texts) - _SHOWN_FAILURES} more.", file=sys.stderr)


def _print_summaries(connection: "Connection", experiments: Iterable[str]) -> None:
    from nodehone.report.reader import ExperimentReader
    from nodehone.report.summary import summary_lines

    for name in experiments:
        print("", *summary_lines(ExperimentReader(connection, name)), sep="\n", flush=True)
