"""``nodehone export``."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

_DEFAULT_MB = 5.0


def command(
    folders: Annotated[list[Path], typer.Argument(help="Results folders; they are only read.")],
    out: Annotated[Path, typer.Option(help="A new folder, or an earlier export.")],
    figure: Annotated[
        list[str] | None,
        typer.Option(help="EXPERIMENT/NAME, with wildcards. Default: each experiment's first."),
    ] = None,
    max_mb: Annotated[float, typer.Option(min=0, help="For all files together.")] = _DEFAULT_MB,
    keep: Annotated[
        bool, typer.Option("--keep", help="Keep the experiments of --out that the folders lack.")
    ] = False,
    replace: Annotated[
        bool,
        typer.Option("--replace", help="With --keep: let an experiment replace a fuller one."),
    ] = False,
) -> None:
    """Write results small enough to share: a database without trials, leaderboards and figures."""
    from nodehone.study.export import export, size_of

    # The export is for other people, so it names folders without their paths.
    words = ["nodehone", "export", *(folder.resolve().name for folder in folders)]
    words += ["--out", out.resolve().name, *(w for f in figure or () for w in ("--figure", f))]
    words += ["--max-mb", f"{max_mb:g}"] if max_mb != _DEFAULT_MB else []
    words += ["--keep"] * keep + ["--replace"] * replace
    limit, line = int(max_mb * 1e6), shlex.join(words)
    for notice in export(folders, out, figure or [], limit, line, keep=keep, replace=replace):
        print(f"nodehone: {notice}", file=sys.stderr)
    print(f"Wrote {out}: {size_of(out) / 1e6:.2f} MB.")
