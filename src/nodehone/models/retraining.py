"""Choosing one setting of a recipe by training with each value."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nodehone.models.training import Trained


def best_training(
    name: str, values: Iterable[float], train: Callable[[float], "Trained"]
) -> "Trained":
    """The one of least validation error. Its details list every training, and count all epochs."""
    runs = {value: train(value) for value in dict.fromkeys(values)}
    best = min(runs, key=lambda value: runs[value].details["validation_error"])
    details = runs[best].details | {
        "epochs": sum(run.details["epochs"] for run in runs.values()),
        name: best,
        "trainings": [{name: value, **run.details} for value, run in runs.items()],
    }
    return replace(runs[best], details=details)
