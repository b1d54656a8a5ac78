"""``nodehone status``."""

from collections import Counter
from typing import Annotated, get_args

import typer

from nodehone.cli.locations import ResultsOption, results_folder

_SHOWN_PROBLEMS = 10


def command(
    results: ResultsOption = None,
    show_all: Annotated[bool, typer.Option("--all", help="List every problem.")] = False,
) -> None:
    """Show each experiment's progress, and what failed and why. Exits with 1 if anything did."""
    from rich.console import Console
    from rich.table import Table

    from nodehone.store.housekeeping import is_running
    from nodehone.store.problems import problem_texts
    from nodehone.store.progress import Inspector, Status, manifests_in

    folder = results_folder(results)
    manifests, running = manifests_in(folder), is_running(folder)
    states = Inspector(folder).states(manifests)

    statuses = get_args(Status)
    table = Table("experiment", box=None, pad_edge=False)
    for status in statuses:
        table.add_column(
            "running" if running and status == "unfinished" else status, justify="right"
        )
    for manifest in manifests:
        counts = Counter(states[job].status for job in {entry.job for entry in manifest.entries})
        table.add_row(manifest.experiment, *(str(counts[status] or "") for status in statuses))
    Console(markup=False, emoji=False, highlight=False).print(table)

    finished = sum(state.finished for state in states.values())
    seconds = sum(state.record.cpu_seconds for state in states.values() if state.record)
    print(
        f"\n{finished} of {len(states)} jobs finished, in {seconds / 60:.1f} CPU minutes.", end=" "
    )
    if running:
        print("A run is in progress.")
    else:
        print("Complete." if finished == len(states) else "The study's own command resumes it.")

    bad = ("failed", "damaged") if running else ("failed", "damaged", "unfinished")
    troubled = {job: state for job, state in states.items() if state.status in bad}
    problems = problem_texts(folder, manifests, troubled)
    for text in problems if show_all else problems[:_SHOWN_PROBLEMS]:
        print(f"\n{text}")
    if not show_all and len(problems) > _SHOWN_PROBLEMS:
        print(f"\n... and {len(problems) - _SHOWN_PROBLEMS} more; --all lists them.")
    raise typer.Exit(1 if problems else 0)
