"""``nodehone run``."""

import os
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from nodehone.core.errors import InputError
from nodehone.study import bundle
from nodehone.study.config_file import for_snakemake

SETTINGS = {"allow_extra_args": True, "ignore_unknown_options": True}

_PLUGINS = {"slurm": "slurm", "generic": "cluster_generic"}
_SIZING_FLAGS = ("-c", "--cores", "-j", "--jobs", "--executor")
_CONFIG_FLAGS = ("--configfile", "--config", "-C", "--directory", "-d", "--version")


def command(
    context: typer.Context,
    preset: Annotated[
        str | None, typer.Option(help=f"Run a ready study: {', '.join(bundle.presets())}.")
    ] = None,
    profile: Annotated[
        list[str] | None, typer.Option(help="slurm, generic, or a Snakemake profile of your own.")
    ] = None,
    snakemake_output: Annotated[
        bool, typer.Option("--snakemake-output", help="Show Snakemake's own output instead.")
    ] = False,
) -> None:
    """Run or resume the study in ./config.yaml. Any other flag goes to Snakemake.

    For example --cores 4, --configfile FILE, --dry-run or --keep-going.
    """
    arguments = snakemake_arguments(context.args, preset, profile or [])
    arguments = ["--snakemake-output"] * snakemake_output + arguments
    main = [sys.executable, "-P", "-m", "nodehone.execution.main"]
    os.execv(sys.executable, [*main, "snakemake", *arguments])


def snakemake_arguments(flags: list[str], preset: str | None, profiles: list[str]) -> list[str]:
    """The user's ``flags`` come last, and so overrule ours."""
    ours = []
    if preset is not None:
        if any(flag.startswith("--configfile") for flag in flags):
            raise InputError("--preset and --configfile both name a study; give one of them.")
        ours += ["--configfile", str(bundle.preset(preset))]
    elif not Path("config.yaml").exists() and not any(f.startswith(_CONFIG_FLAGS) for f in flags):
        raise InputError(
            "There is no config.yaml here; write one with `nodehone init`, "
            "or give --configfile or --preset."
        )
    for profile in profiles:
        ours += ["--profile", _profile(profile)]
    sized = profiles or os.environ.get("SNAKEMAKE_PROFILE")
    if not sized and not any(flag.startswith(_SIZING_FLAGS) for flag in flags):
        ours += ["--cores", "all"]
    ours += [
        "--workflow-profile",
        str(bundle.DEFAULT_PROFILE),
        "--snakefile",
        str(bundle.SNAKEFILE),
    ]
    return [*ours, *_with_checked_configs(flags)]


def _with_checked_configs(flags: list[str]) -> Iterator[str]:
    """Snakemake opens these files before any code of ours runs, and fails with a traceback."""
    option = ""
    for flag in flags:
        name, equals, value = flag.partition("=") if flag.startswith("-") else ("", "", flag)
        option = name or option
        if option.startswith("--configfile") and Path(value).is_file():
            value = str(for_snakemake(Path(value)))
        yield name + equals + value


def _profile(name: str) -> str:
    if name not in bundle.profiles() or Path(name, "config.yaml").exists():
        return name
    if not find_spec(f"snakemake_executor_plugin_{_PLUGINS[name]}"):
        raise InputError(
            f"--profile {name} needs Snakemake's executor plugin; install nodehone with its "
            '`cluster` extra, in a checkout by `pip install ".[cluster]"`.'
        )
    return str(bundle.profiles()[name])
