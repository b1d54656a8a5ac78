"""``nodehone init``."""

from pathlib import Path
from typing import Annotated

import typer

from nodehone.core.errors import InputError
from nodehone.core.files import write_text
from nodehone.study import bundle

_SNAKEFILE = '''"""Runs config.yaml by the installed nodehone's rules. Add your own below."""

from nodehone.study.bundle import SNAKEFILE


include: SNAKEFILE


rule study:
    default_target: True
    input:
        rules.all.input,
'''


def command(
    folder: Annotated[Path, typer.Argument(help="Made if it is not there.")] = Path(),
    preset: Annotated[str, typer.Option(help=f"One of {', '.join(bundle.presets())}.")] = "default",
) -> None:
    """Start a study: write a commented config.yaml to edit and run, and a Snakefile."""
    source, config = bundle.preset(preset), folder / "config.yaml"
    if config.exists():
        raise InputError(f"{config} exists already; move it away, or name another folder.")
    files = {config: source.read_text(encoding="utf-8")}
    # Snakemake would take any of these for the folder's workflow.
    theirs = [*folder.glob("[Ss]nakefile"), *folder.glob("workflow/[Ss]nakefile")]
    if not theirs:
        profile = (bundle.DEFAULT_PROFILE / "config.yaml").read_text(encoding="utf-8")
        files |= {
            folder / "Snakefile": _SNAKEFILE,
            folder / "profiles/default/config.yaml": profile,
        }
    for path, text in files.items():
        try:
            if not path.exists():
                write_text(path, text)
        except OSError as error:
            raise InputError(f"{path} cannot be written ({error}); name another folder.") from error
    print(f"Wrote {config}. Beside it, `nodehone plan` gives its cost and `nodehone run` runs it.")
    print(f"{theirs[0]} is left as it is." if theirs else "So does `snakemake --cores all`.")
