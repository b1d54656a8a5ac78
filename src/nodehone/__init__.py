"""What to do with a node predictor's output: refine it, calibrate it, wrap it in sets."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nodehone import metrics
    from nodehone.api.apply import apply
    from nodehone.api.calibrate import calibrate
    from nodehone.api.compare import compare
    from nodehone.api.decide import decide
    from nodehone.api.explain import explain
    from nodehone.api.fit import fit
    from nodehone.api.growing_predictor import growing_predictor
    from nodehone.api.ood_scores import ood_scores
    from nodehone.api.predict_intervals import predict_intervals
    from nodehone.api.predict_sets import predict_sets
    from nodehone.api.refine import refine
    from nodehone.api.tune import tune

__version__ = "0.3.0"
__all__ = [
    "apply",
    "calibrate",
    "compare",
    "decide",
    "explain",
    "fit",
    "growing_predictor",
    "metrics",
    "ood_scores",
    "predict_intervals",
    "predict_sets",
    "refine",
    "tune",
]


def __getattr__(name: str) -> object:
    # Every job imports this package, so the public names load on first use.
    if name == "metrics":
        return import_module("nodehone.metrics")
    if name in __all__:
        return getattr(import_module(f"nodehone.api.{name}"), name)
    raise AttributeError(f"module 'nodehone' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
