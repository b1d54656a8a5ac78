"""Scores for predictions. Each takes NumPy arrays or tensors."""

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
from nodehone.metrics.detection import (
    aupr_in,
    aupr_out,
    auroc,
    fpr95_id_positive,
    fpr95_ood_positive,
)

__all__ = [
    "accuracy",
    "aupr_in",
    "aupr_out",
    "auroc",
    "brier",
    "classwise_ece",
    "confidence_gap",
    "ece",
    "ece_floor",
    "equal_mass_ece",
    "flipped",
    "fpr95_id_positive",
    "fpr95_ood_positive",
    "kde_ece",
    "nll",
    "reliability",
]
