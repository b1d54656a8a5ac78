"""Scoring a pipeline's prediction against true labels."""

import inspect
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from nodehone import metrics
from nodehone.core.roles import Labels
from nodehone.core.types import Array, Floats
from nodehone.metrics.classification import class_counts, mean_f1, mean_recall
from nodehone.metrics.jackknife import (
    BUCKETS,
    Jackknives,
    bucket_of,
    jackknife_of_mean,
    jackknife_of_sums,
    jackknives,
)
from nodehone.pipeline.objectives import FOR_TWO_CLASSES, OBJECTIVES
from nodehone.pipeline.output import Output

_OF_VALUES = ("rmse", "r2")
# What is stored of every refined or calibrated prediction.
STANDARD = (*OBJECTIVES, "r2")

_BINNED: dict[str, Callable[[Floats, Array], float]] = {
    **{f"ece{bins}": partial(metrics.ece, bins=bins) for bins in (15, 20)},
    "ece15_floor": lambda probs, _: metrics.ece_floor(probs, 15),
    "ece20_floor": lambda probs, _: metrics.ece_floor(probs, 20),
}
# These follow from sums over nodes, so their jackknives take one pass instead of 64.
_MEANS = ("accuracy", "nll", "brier", "confidence_gap")
_OF_CLASS_COUNTS = {"balanced_accuracy": mean_recall, "macro_f1": mean_f1}
_WITHOUT_LABELS = ("ece15_floor", "ece20_floor", "flipped")


def measure(output: Output, truth: Labels, names: Iterable[str] = STANDARD) -> dict[str, float]:
    """Those of the metrics ``names`` that suit the prediction, on the nodes of ``truth``."""
    rows = output.prediction[truth.index]

    def score(name: str) -> float:
        if name == "flipped":
            return metrics.flipped(rows, output.source.prediction[truth.index])
        return _metric(name)(rows, truth.values)

    return {name: score(name) for name in _suitable(names, output)}


def measure_jackknives(
    output: Output, truth: Labels, names: Iterable[str] = STANDARD
) -> Jackknives:
    """The jackknives of what :func:`measure` gives, for the metrics that read labels."""
    rows, labels = output.prediction[truth.index].astype(np.float64), truth.values
    buckets = bucket_of(truth.index)
    members = [np.flatnonzero(buckets == bucket) for bucket in range(BUCKETS)]
    parts = [(rows[own], labels[own]) for own in members]
    found, others = {}, {}
    for name in _suitable(names, output):
        metric = inspect.unwrap(_metric(name))
        if name in _MEANS:
            means = np.array([metric(*part) if len(part[1]) else 0 for part in parts])
            found[name] = jackknife_of_mean(means[buckets], truth.index)
        elif name in _OF_CLASS_COUNTS:
            counts = np.array([class_counts(*part) for part in parts])
            found[name] = jackknife_of_sums(_OF_CLASS_COUNTS[name], counts)
        elif name not in _WITHOUT_LABELS:
            others[name] = metric

    def score(kept: Array) -> dict[str, float]:
        return {name: metric(rows[kept], labels[kept]) for name, metric in others.items()}

    return found | jackknives(score, truth.index)


def _metric(name: str) -> Callable[[Floats, Array], float]:
    return _BINNED.get(name) or getattr(metrics, name)


def _suitable(names: Iterable[str], output: Output) -> list[str]:
    if "values" in output.inputs:
        return [name for name in names if name in _OF_VALUES]
    unsuitable = _OF_VALUES + (FOR_TWO_CLASSES if output.prediction.shape[1] != 2 else ())
    return [name for name in names if name not in unsuitable]
