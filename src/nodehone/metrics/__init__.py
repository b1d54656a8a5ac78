"""Scores for predictions. Each takes NumPy arrays or tensors, with one label for each row."""

from nodehone.metrics.calibration import (
    classwise_ece,
    confidence_gap,
    ece,
    ece_floor,
    equal_mass_ece,
    flipped,
    kde_ece,
    reliability,
)
from nodehone.metrics.classification import accuracy, brier, nll

__all__ = [
    "accuracy",
    "brier",
    "classwise_ece",
    "confidence_gap",
    "ece",
    "ece_floor",
    "equal_mass_ece",
    "flipped",
    "kde_ece",
    "nll",
    "reliability",
]
