"""The tree head, for what no weighted sum of views can say."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from nodehone.core.deadline import check_deadline
from nodehone.core.roles import Labels
from nodehone.core.shapes import Shape
from nodehone.core.types import Floats, Fraction, Ints
from nodehone.models.trees import Trees
from nodehone.refinement.stacking.parts import Head
from nodehone.refinement.stacking.views import Views
from nodehone.refinement.stacking.weighting import weights_of

_MOST_CLASSES = 5
_FEWEST_LABELS = 320
_EVEN_AT = 400  # labels with which the trees count as much as the linear head


@dataclass(frozen=True, eq=False)
class BoostedTrees(Head, name="trees"):
    """``share`` is their part in the logits. A rule sets it, as choosing would cost labels."""

    order, family, phrase = 1, "trees", "combinations of the views"
    averages_folds = True

    share: Fraction
    roots: Annotated[Ints, Shape(("trees", 2))]
    links: Annotated[Ints, Shape(("tree nodes", 3))]
    values: Annotated[Floats, Shape(("tree nodes",))]

    @classmethod
    def fit(cls, views: Views, before: Floats, labels: Labels, seed: int) -> Self | None:
        classes, count = before.shape[1], weights_of(labels).sum()
        if count < _FEWEST_LABELS or classes > _MOST_CLASSES or len(set(labels.values)) < classes:
            return None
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
        ).fit(_table(views, before), labels.values, labels.weight)
        share = min(float(count / (count + _EVEN_AT)), 0.75)
        outputs = np.arange(classes)[1:] if classes == 2 else np.arange(classes)
        return cls(share, *Trees.of(model, outputs, share))

    def logits(self, views: Views, before: Floats) -> Floats:
        trees = Trees(self.roots, self.links, self.values)
        return (1 - self.share) * before + trees.scores(_table(views, before), before.shape[1])


def _table(views: Views, logits: Floats) -> Floats:
    """The trees' columns: the ``logits`` so far, and all that the linear head read."""
    centred = logits - logits.mean(axis=1, keepdims=True)
    by_class = np.hstack([centred[:, None], views.by_class], dtype=np.float32)
    if logits.shape[1] == 2:  # centred, so one class says all
        by_class = by_class[:, :, 1:]
    flat = by_class.reshape(len(logits), -1)
    return np.hstack([flat, views.degrees, views.features, views.details], dtype=np.float32)
