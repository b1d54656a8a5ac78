"""``nodehone merge``."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from nodehone.cli.commands.build import RenderOption, build

_SHOWN_CONFLICTS = 10


def command(
    folders: Annotated[
        list[Path], typer.Argument(help="Results folders or exports; they are only read.")
    ],
    into: Annotated[Path, typer.Option(help="A results folder, new or not.")],
    render: RenderOption = True,
) -> None:
    """Merge results from several machines, or set yours beside an export, and report conflicts."""
    from nodehone.study.merge import merge

    merged = merge(folders, into)
    for warning in merged.warnings:
        print(f"nodehone: {warning}", file=sys.stderr)
    if merged.conflicts:
        print(f"{len(merged.conflicts)} values conflict. The view `conflicts` has both sides.")
        counts = Counter(
            (c.experiment, c.dataset, c.method, c.dropped_from) for c in merged.conflicts
        )
        for (experiment, dataset, method, folder), count in counts.most_common(_SHOWN_CONFLICTS):
            print(f"  {experiment}, {dataset}, {method}: {count} dropped from {folder}")
    else:
        print("No cell conflicts.")
    build(into, render=render)
