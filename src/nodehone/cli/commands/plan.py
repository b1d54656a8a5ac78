"""``nodehone plan``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nodehone.core.errors import InputError
from nodehone.core.terminal import rough_duration
from nodehone.study import bundle

if TYPE_CHECKING:
    from nodehone.study.forecast import Forecast, Work

_HEADINGS = ("jobs", "to run", "trials", "CPU time", "disk")


def command(
    configfile: Annotated[
        Path | None, typer.Option(help="The study. Default: ./config.yaml.")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(help=f"A ready study: {', '.join(bundle.presets())}.")
    ] = None,
    results: Annotated[
        Path | None, typer.Option("--results", "-r", help="Overrules the study's results_dir.")
    ] = None,
) -> None:
    """Show a study's jobs, trials and downloads, with rough time and disk. Runs nothing."""
    from nodehone.study.config import load_study
    from nodehone.study.config_file import read_config
    from nodehone.study.forecast import forecast_of
    from nodehone.study.power import weaknesses

    path = _config_path(configfile, preset)
    config = read_config(path) | ({"results_dir": str(results)} if results else {})
    study = load_study(config, path.name)
    forecast = forecast_of(study)
    _print_tables(forecast)
    for design in study.designs:
        for weakness in weaknesses(design):
            print(f"Warning: {weakness}")
    if not forecast.total.to_run:
        print(f"Nothing is left to run in {study.locations.results}.")
        return
    _print_downloads(forecast, study.locations.mirror)
    print(
        f"The largest job reserves {_size(forecast.memory_mb)} of memory.\n"
        "Time and disk are rough, and the time is for one CPU core, without a GPU."
    )


def _config_path(configfile: Path | None, preset: str | None) -> Path:
    if preset is not None:
        if configfile is not None:
            raise InputError("--preset and --configfile both name a study; give one of them.")
        return bundle.preset(preset)
    if configfile is None and not Path("config.yaml").exists():
        raise InputError("There is no config.yaml here; give --configfile or --preset.")
    return configfile or Path("config.yaml")


def _print_tables(forecast: "Forecast") -> None:
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False, highlight=False)
    by_stage = forecast.by_stage | {"total": forecast.total}
    for heading, rows in {"experiment": forecast.by_experiment, "stage": by_stage}.items():
        numbers = (Column(name, justify="right") for name in _HEADINGS)
        table = Table(Column(heading, overflow="fold"), *numbers, box=None, pad_edge=False)
        for name, work in rows.items():
            table.add_row(name, *_cells(work))
        console.print(table, "")


def _cells(work: "Work") -> list[str]:
    counts = [f"{work.jobs:,}", f"{work.to_run:,}", f"{work.trials:,}" if work.trials else ""]
    costs = [rough_duration(work.cpu_seconds), _size(work.megabytes)]
    return counts + costs if work.to_run else counts


def _print_downloads(forecast: "Forecast", mirror: str | None) -> None:
    if not forecast.downloads:
        print("Nothing to download.")
        return
    total = sum(download.megabytes for download in forecast.downloads)
    print(f"To download from {mirror or 'upstream'}: {_size(total)}, beside the disk above.")
    for download in forecast.downloads:
        files = "1 file" if download.files == 1 else f"{download.files} files"
        warning = "; not in the mirror, so this will fail" if download.missing_from_mirror else ""
        print(f"  {download.dataset}: {files}, {_size(download.megabytes)}{warning}")


def _size(megabytes: float) -> str:
    from rich.filesize import decimal

    two_digits = float(f"{megabytes * 1e6:.2g}")
    return decimal(int(two_digits)).replace(".0 ", " ")
