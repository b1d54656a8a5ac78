"""The tree head, for what no weighted sum of views can say."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from nodehone.core.deadline import check_deadline
from nodehone.core.roles import Labels
from nodehone.core.shapes import Shape
from nodehone.core.types import Count, Floats, Fraction, Ints
from nodehone.models.trees import Trees
from nodehone.refinement.stacking.parts import Head
from nodehone.refinement.stacking.views import Views

MOST_CLASSES = 5
FEW_NEIGHBOURS = 30  # trees can learn no total of so few labels, as they can a hub's
_FEWEST_LABELS = 320
_COLUMNS_A_SPLIT = 24
_MANY_LABELS = 2_000
_ROUNDS, _TOTAL_RATE = 60, 7.0
_EVEN_AT = 250  # labels outside the largest class with which trees count as much as the linear head
_LEAST_SHARE, _MOST_SHARE = 0.1, 0.8


@dataclass(frozen=True, eq=False)
class BoostedTrees(Head, name="trees"):
    """``share`` is their part in the logits. A rule sets it, as choosing would cost labels.

    Of the views they read only ln Q. Around a hub, a view of the labels is the hub's total less
    the hidden fold. Trees would learn that total, and work out the hidden labels from it.
    """

    order, family, phrase = 1, "trees", "combinations of the views"
    averages_folds = True

    share: Fraction
    roots: Annotated[Ints, Shape(("trees", 2))]
    links: Annotated[Ints, Shape(("tree nodes", 3))]
    values: Annotated[Floats, Shape(("tree nodes",))]
    views_read: Count | None = None

    @classmethod
    def fit(cls, views: Views, before: Floats, labels: Labels, seed: int) -> Self | None:
        classes = before.shape[1]
        counts = np.bincount(labels.values, labels.weight, classes)
        if counts.sum() < _FEWEST_LABELS or classes > MOST_CLASSES or not counts.all():
            return None
        rarer = float(counts.sum() - counts.max())
        share = min(rarer**2 / (rarer**2 + _EVEN_AT**2), _MOST_SHARE)
        share *= len(labels) / (len(labels) + views.taught_by)  # those labels had trees too
        if share < _LEAST_SHARE:
            return None
        from sklearn.ensemble import HistGradientBoostingClassifier

        check_deadline()
        table = _table(views, before, 1)
        # A round grows a tree for each of more than two classes. Fine ones need many labels.
        is_fine = classes == 2 and len(labels) >= _MANY_LABELS
        rounds = 2 * _ROUNDS if is_fine else _ROUNDS
        model = HistGradientBoostingClassifier(
            learning_rate=_TOTAL_RATE / rounds,
            max_iter=rounds,
            max_depth=7 if is_fine else 5,
            max_features=float(np.clip(_COLUMNS_A_SPLIT / table.shape[1], 0.15, 0.5)),
            l2_regularization=15.0,
            max_bins=255 if is_fine else 63,
            early_stopping=False,
            random_state=seed,
        )
        with _openmp().limit(limits=1):  # the folds run side by side
            model.fit(table, labels.values, labels.weight)
        outputs = np.arange(classes)[1:] if classes == 2 else np.arange(classes)
        return cls(share, *Trees.of(model, outputs, share), views_read=1)

    def logits(self, views: Views, before: Floats) -> Floats:
        trees = Trees(self.roots, self.links, self.values)
        table = _table(views, before, self.views_read)
        return (1 - self.share) * before + trees.scores(table, before.shape[1])


@cache
def _openmp() -> ThreadpoolController:
    """It knows the libraries that are loaded at the first call, so scikit-learn must be."""
    return ThreadpoolController().select(user_api="openmp")


def _table(views: Views, logits: Floats, count: int | None) -> Floats:
    """The ``logits`` so far, the first ``count`` views or all, and the node's other numbers."""
    centred = logits - logits.mean(axis=1, keepdims=True)
    by_class = np.hstack([centred[:, None], views.by_class[:, :count]], dtype=np.float32)
    if logits.shape[1] == 2:  # centred, so one class says all
        by_class = by_class[:, :, 1:]
    flat = by_class.reshape(len(logits), -1)
    others = [views.degrees, views.structure, views.features, views.details]
    return np.hstack([flat, *others], dtype=np.float32)
