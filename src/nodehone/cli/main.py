"""The entry point: gathers the subcommands, and turns bad input into a one-line message."""

import pkgutil
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

import nodehone
from nodehone.cli import commands
from nodehone.core.credentials import redacted
from nodehone.core.errors import InputError
from nodehone.core.interrupts import watch_for_ctrl_c
from nodehone.core.unwritable import refusing_unwritable


def _print_version(asked: bool) -> None:
    if asked:
        print(f"nodehone {nodehone.__version__}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, help="Show the version and exit.")


def _overview(version: Annotated[bool, _VERSION] = False) -> None:
    """What to do with a node predictor's output."""


def build_app() -> typer.Typer:
    """Each module of ``commands`` has a function ``command`` and, if it needs any, ``SETTINGS``."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_overview)
    for found in pkgutil.iter_modules(commands.__path__):
        module = import_module(f"{commands.__name__}.{found.name}")
        app.command(found.name, context_settings=getattr(module, "SETTINGS", None))(module.command)
    return app


def main() -> None:
    interrupted = watch_for_ctrl_c()
    try:
        with refusing_unwritable():
            build_app()(prog_name="nodehone")
    except (Exception, KeyboardInterrupt) as error:
        if interrupted.is_set():  # DuckDB and others turn Ctrl-C into errors of their own
            sys.exit(128 + signal.SIGINT)
        if isinstance(error, InputError):
            sys.exit(redacted(f"nodehone: {error}"))
        raise
