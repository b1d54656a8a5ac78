"""Scoring a pipeline's prediction against true labels."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from nodehone import metrics
from nodehone.core.roles import Labels
from nodehone.core.target import Target
from nodehone.core.types import Array, Floats
from nodehone.metrics.classification import NODE_TERMS, class_counts, mean_f1, mean_recall
from nodehone.metrics.jackknife import (
    BUCKETS,
    Jackknives,
    bucket_of,
    jackknife_of_mean,
    jackknife_of_sums,
    jackknives,
)
from nodehone.pipeline.objectives import FOR_TWO_CLASSES, OBJECTIVES

_OF_VALUES = ("rmse", "r2")
# What is stored of every refined or calibrated prediction.
STANDARD = (*OBJECTIVES, "r2")

OF_CALIBRATION = (
    *(*STANDARD, "confidence_gap", "equal_mass_ece", "classwise_ece", "kde_ece"),
    *("ece15", "ece20", "ece15_floor", "ece20_floor", "flipped"),
)

_BINNED: dict[str, Callable[..., float]] = {
    **{f"ece{bins}": partial(metrics.ece, bins=bins) for bins in (15, 20)},
    "ece15_floor": lambda probs, _: metrics.ece_floor(probs, 15),
    "ece20_floor": lambda probs, _: metrics.ece_floor(probs, 20),
}
# These follow from sums over nodes, so their jackknives take one pass instead of 64.
_MEANS = (*NODE_TERMS, "confidence_gap")
_OF_CLASS_COUNTS = {"balanced_accuracy": mean_recall, "macro_f1": mean_f1}
_WITHOUT_LABELS = ("ece15_floor", "ece20_floor", "flipped")
_TAKE_WEIGHTS = (*STANDARD, "ece15", "ece20")


@dataclass(frozen=True, eq=False)
class Rows:
    """A chain's ``prediction`` at the nodes of ``truth``, and the model's own from ``before``."""

    prediction: Floats
    truth: Labels
    target: Target
    before: Floats

    def measure(self, names: Iterable[str] = STANDARD) -> dict[str, float]:
        """Those of the metrics ``names`` that suit the target, and the labels' weights if any."""
        weights, labels = self._weights(slice(None)), self.truth.values
        return {
            name: _metric(name)(
                self.prediction, self.before if name == "flipped" else labels, **weights
            )
            for name in self._suitable(names)
        }

    def jackknives(self, names: Iterable[str] = STANDARD) -> Jackknives:
        """The jackknives of what :meth:`measure` gives, for the metrics that read labels."""
        rows, nodes, labels = self.prediction.astype(float), self.truth.index, self.truth.values
        buckets = bucket_of(nodes)
        members = [np.flatnonzero(buckets == bucket) for bucket in range(BUCKETS)]
        parts = [(rows[own], labels[own]) for own in members]
        found, others = {}, {}
        for name in self._suitable(names):
            metric = inspect.unwrap(_metric(name))
            if self.truth.weight is not None:
                others[name] = metric
            elif name in _MEANS:
                means = np.array([metric(*part) if len(part[1]) else 0 for part in parts])
                found[name] = jackknife_of_mean(means[buckets], nodes)
            elif name in _OF_CLASS_COUNTS:
                counts = np.array([class_counts(*part) for part in parts])
                found[name] = jackknife_of_sums(_OF_CLASS_COUNTS[name], counts)
            elif name not in _WITHOUT_LABELS:
                others[name] = metric

        def score(kept: Array) -> dict[str, float]:
            weights = self._weights(kept)
            return {name: of(rows[kept], labels[kept], **weights) for name, of in others.items()}

        return found | jackknives(score, nodes)

    def _weights(self, kept: Array | slice) -> dict[str, Floats]:
        return {} if self.truth.weight is None else {"weights": self.truth.weight[kept]}

    def _suitable(self, names: Iterable[str]) -> list[str]:
        if self.truth.weight is not None:
            names = [name for name in names if name in _TAKE_WEIGHTS]
        if self.target.is_values:
            return [name for name in names if name in _OF_VALUES]
        unsuitable = _OF_VALUES + (FOR_TWO_CLASSES if len(self.target.classes) != 2 else ())
        return [name for name in names if name not in unsuitable]


def _metric(name: str) -> Callable[..., float]:
    return _BINNED.get(name) or getattr(metrics, name)
