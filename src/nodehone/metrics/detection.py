"""How well a score, larger for more unusual nodes, tells in-distribution (ID) from OOD nodes."""

from typing import Any

import numpy as np

from nodehone.core.checks import as_numpy
from nodehone.core.errors import InputError
from nodehone.core.types import Floats
from nodehone.metrics.catalog import describe_metric
from nodehone.metrics.classification import area_under_roc, mean_precision

describe_metric("auroc", "AUROC", better="higher", is_rate=True)
describe_metric("aupr_in", "AUPR-in", better="higher", is_rate=True)
describe_metric("aupr_out", "AUPR-out", better="higher", is_rate=True)
describe_metric("fpr95_id_positive", "FPR95, ID positive", better="lower", is_rate=True)
describe_metric("fpr95_ood_positive", "FPR95, OOD positive", better="lower", is_rate=True)
describe_metric("id_accuracy", "Unshifted accuracy", better="higher", is_rate=True)
describe_metric("accuracy_drop", "Accuracy lost to the shift", better=None, is_rate=True)
describe_metric("shifted_validation", "Chosen on shifted nodes", better=None)


def _sorted(id_scores: Any, ood_scores: Any) -> tuple[Floats, Floats]:
    checked = []
    for where, value in (("id_scores", id_scores), ("ood_scores", ood_scores)):
        scores = as_numpy(value, where).astype(np.float64)
        if scores.ndim != 1 or not len(scores):
            raise InputError(f"{where} has shape {list(scores.shape)}; pass one score a node.")
        if not np.isfinite(scores).all():
            found = scores[~np.isfinite(scores)][0]
            raise InputError(f"{where} holds {found}; every score must be finite.")
        checked.append(np.sort(scores))
    return checked[0], checked[1]


def auroc(id_scores: Any, ood_scores: Any) -> float:
    """The chance that an OOD node scores above an ID node. A tie counts a half."""
    return area_under_roc(*_sorted(id_scores, ood_scores))


def aupr_out(id_scores: Any, ood_scores: Any) -> float:
    """The average precision of retrieving OOD nodes by high scores."""
    return mean_precision(*_sorted(id_scores, ood_scores))


def aupr_in(id_scores: Any, ood_scores: Any) -> float:
    """The average precision of retrieving ID nodes by low scores: GNNSafe's "AUPR"."""
    ordinary, unusual = _sorted(id_scores, ood_scores)
    return aupr_out(-unusual, -ordinary)


def fpr95_id_positive(id_scores: Any, ood_scores: Any) -> float:
    """The share of OOD nodes at or below the ⌈0.95 n⌉-th smallest ID score: GNNSafe's FPR95."""
    ordinary, unusual = _sorted(id_scores, ood_scores)
    rank = -(-95 * len(ordinary) // 100)
    return float(np.mean(unusual <= ordinary[rank - 1]))


def fpr95_ood_positive(id_scores: Any, ood_scores: Any) -> float:
    """The share of ID nodes flagged by a threshold that catches 95% of the OOD nodes."""
    ordinary, unusual = _sorted(id_scores, ood_scores)
    return fpr95_id_positive(-unusual, -ordinary)


def detection_scores(id_scores: Any, ood_scores: Any) -> dict[str, float]:
    """All five, by name."""
    metrics = (auroc, aupr_in, aupr_out, fpr95_id_positive, fpr95_ood_positive)
    return {metric.__name__: metric(id_scores, ood_scores) for metric in metrics}
