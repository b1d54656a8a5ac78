"""``nodehone build``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from nodehone.cli.locations import ResultsOption, results_folder

RenderOption = Annotated[bool, typer.Option(help="Also make leaderboards, figures and the report.")]


def command(
    results: ResultsOption = None,
    render: RenderOption = True,
    replaced: Annotated[
        bool, typer.Option("--replaced", help="Add experiments that a later config replaced.")
    ] = False,
) -> None:
    """Build the database and the report from the jobs that have finished. It runs no job."""
    build(results_folder(results), render=render, replaced=replaced)


def build(folder: Path, *, render: bool, replaced: bool = False) -> None:
    from nodehone.execution.rendering import render_all
    from nodehone.store.database import DATABASE, build_database, open_database
    from nodehone.store.progress import manifests_in
    from nodehone.store.records import Manifest

    manifests = manifests_in(folder) + (Manifest.read_replaced(folder) if replaced else [])
    for notice in build_database(folder, manifests):
        print(f"nodehone: {notice}", file=sys.stderr)
    print(f"Wrote {folder / DATABASE}")
    with open_database(folder) as connection:
        absent = connection.execute(
            "SELECT count(DISTINCT job), status FROM runs WHERE status NOT IN ('done', 'skipped') "
            "GROUP BY status ORDER BY status"
        ).fetchall()
    if absent:
        counts = ", ".join(f"{count} {status}" for count, status in absent)
        print(f"It lacks some jobs ({counts}); the view `runs` says which, and why.")
    failed = False
    for job, error in render_all(folder, manifests) if render else ():
        if error is None:
            print(f"Wrote {folder / job.output}")
        else:
            print(f"nodehone: {folder / job.output} could not be made: {error!r}", file=sys.stderr)
            failed = True
    raise typer.Exit(int(failed))
