"""``nodehone prune``."""

from contextlib import nullcontext
from typing import Annotated

import typer

from nodehone.cli.locations import ResultsOption, results_folder


def command(
    results: ResultsOption = None,
    delete: Annotated[bool, typer.Option("--delete", help="Remove what is listed.")] = False,
) -> None:
    """List the files that an edit or a new config has superseded, and with --delete remove them."""
    from rich.filesize import decimal

    from nodehone.store.housekeeping import claim_folder
    from nodehone.store.progress import manifests_in
    from nodehone.study.prune import superseded_files

    folder = results_folder(results)
    manifests_in(folder)  # before a lock is left in what may be no results folder
    with claim_folder(folder) if delete else nullcontext():
        files = superseded_files(folder)
        size = decimal(sum(file.stat().st_size for file in files))
        for file in files:
            print(file)
            if delete:
                file.unlink()
    if not files:
        print(f"Nothing in {folder} is superseded.")
    elif delete:
        print(f"Removed {len(files):,} files, {size}.")
    else:
        print(
            f"{len(files):,} files, {size}, belong to no current experiment; --delete removes them."
        )
