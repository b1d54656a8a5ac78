"""Scores for predictions. Each takes NumPy arrays or tensors.

The objectives, ``r2``, ``ece`` and ``reliability`` also take ``weights``, one for each row.
"""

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
from nodehone.metrics.classification import (
    accuracy,
    average_precision,
    balanced_accuracy,
    brier,
    macro_f1,
    nll,
    roc_auc,
)
from nodehone.metrics.detection import (
    aupr_in,
    aupr_out,
    auroc,
    fpr95_id_positive,
    fpr95_ood_positive,
)
from nodehone.metrics.regression import r2, rmse

__all__ = [
    "accuracy",
    "aupr_in",
    "aupr_out",
    "auroc",
    "average_precision",
    "balanced_accuracy",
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
    "macro_f1",
    "nll",
    "r2",
    "reliability",
    "rmse",
    "roc_auc",
]
