"""``nodehone explain``."""

from pathlib import Path
from typing import Annotated

import typer

from nodehone.cli import own_files
from nodehone.cli.startup import importing


def command(
    folder: Annotated[Path, typer.Argument(help="The folder that compare or apply wrote.")],
    nodes: Annotated[
        list[str], typer.Argument(help="Node ids. Put -- before one that starts with a dash.")
    ],
    plugins: own_files.PluginsOption = None,
) -> None:
    """Say why a node's score moved, and which neighbours and known labels did most."""
    with importing():
        from nodehone.api.explain import explain

    for number, node in enumerate(nodes):
        explanation = explain(folder, node, plugins=plugins or ())
        print(own_files.in_flags("\n" * bool(number) + str(explanation)))
