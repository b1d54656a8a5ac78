"""The tree head, for what no weighted sum of views can say."""

import numpy as np

from nodehone.core.deadline import check_deadline
from nodehone.core.types import Floats, Ints
from nodehone.models.trees import Trees
from nodehone.refinement.stacking.views import Views

_MOST_CLASSES = 5
_FEWEST_LABELS = 320
_EVEN_AT = 400  # labels with which the trees count as much as the linear head


def tree_share(labels: Ints, classes: int) -> float:
    """The trees' part in the logits. It is set by rule, as choosing it would cost labels."""
    if len(labels) < _FEWEST_LABELS or classes > _MOST_CLASSES or len(set(labels)) < classes:
        return 0.0
    return min(len(labels) / (len(labels) + _EVEN_AT), 0.75)


def table(views: Views, logits: Floats) -> Floats:
    """The trees' columns: the linear head's ``logits``, and all that it read."""
    centred = logits - logits.mean(axis=1, keepdims=True)
    by_class = np.hstack([centred[:, None], views.by_class], dtype=np.float32)
    if logits.shape[1] == 2:  # centred, so one class says all
        by_class = by_class[:, :, 1:]
    flat = by_class.reshape(len(logits), -1)
    return np.hstack([flat, views.degrees, views.features], dtype=np.float32)


def fit_trees(columns: Floats, labels: Ints, outputs: Ints, share: float, seed: int) -> Trees:
    """Trees that add ``share`` of class c's logit to ``outputs[c]``."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    check_deadline()
    model = HistGradientBoostingClassifier(
        learning_rate=0.06,
        max_iter=80,
        max_depth=4,
        max_features=0.3,
        l2_regularization=1.0,
        max_bins=63,
        early_stopping=False,
        random_state=seed,
    )
    return Trees.of(
        model.fit(columns, labels), outputs[1:] if len(outputs) == 2 else outputs, share
    )
