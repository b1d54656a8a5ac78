"""Finding the results folder as a run would."""

from pathlib import Path
from typing import Annotated

import typer

ResultsOption = Annotated[
    Path | None,
    typer.Option("--results", "-r", help="A results folder. Default: that of ./config.yaml."),
]


def results_folder(given: Path | None) -> Path:
    if given is not None:
        return given
    config = Path("config.yaml")
    if not config.exists():
        return Path("results")
    from nodehone.study.config_file import read_config

    return Path(str(read_config(config).get("results_dir", "results"))).expanduser()
