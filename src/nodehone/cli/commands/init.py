"""``nodehone init``."""

from pathlib import Path
from typing import Annotated

import typer

from nodehone.core.errors import InputError
from nodehone.core.files import write_text
from nodehone.study import bundle


def command(
    folder: Annotated[Path, typer.Argument(help="Made if it is not there.")] = Path(),
    preset: Annotated[str, typer.Option(help=f"One of {', '.join(bundle.presets())}.")] = "default",
) -> None:
    """Start a study: write a commented config.yaml to edit and run."""
    source, config = bundle.preset(preset), folder / "config.yaml"
    if config.exists():
        raise InputError(f"{config} exists already; move it away, or name another folder.")
    try:
        write_text(config, source.read_text(encoding="utf-8"))
    except OSError as error:
        raise InputError(f"{config} cannot be written ({error}); name another folder.") from error
    print(f"Wrote {config}. Beside it, `nodehone plan` gives its cost and `nodehone run` runs it.")
