"""What to do with a node predictor's output: refine it, calibrate it, wrap it in sets."""

from importlib import import_module
from importlib.util import find_spec

__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    # Every job imports this package, so the public names load on first use.
    if name == "metrics":
        return import_module("nodehone.metrics")
    if not name.startswith("_") and find_spec(f"nodehone.api.{name}"):
        return getattr(import_module(f"nodehone.api.{name}"), name)
    raise AttributeError(f"module 'nodehone' has no attribute {name!r}")
