"""The heads of every fold, each of which never saw that fold's labels, and those for all others."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from nodehone.core.types import Floats, Ints, Options
from nodehone.refinement.stacking.parts import HEADS, Head, in_order
from nodehone.refinement.stacking.views import Views

NO_FOLD = -1  # for the nodes that are no validation nodes


@dataclass(frozen=True)
class Ensemble:
    """``heads`` holds, for each kind of head in order, its head for each fold, or None."""

    heads: dict[str, dict[int, Head | None]]

    @classmethod
    def fit(cls, training_sets: Mapping[int, tuple[Views, Ints]], seed: int) -> Self:
        """``training_sets`` are the views and labels from which each fold's heads learn."""
        ensemble = cls({})
        for name, kind in in_order(HEADS):
            heads = {
                fold: kind.fit(views, ensemble.logits(views, fold), labels, seed)
                for fold, (views, labels) in training_sets.items()
                if fold != NO_FOLD or not kind.averages_folds
            }
            if any(heads.values()):
                ensemble.heads[name] = heads
        return ensemble

    @classmethod
    def of(cls, stored: Options) -> Self:
        return cls(
            {
                name: {int(fold): each and HEADS.get(name)(**each) for fold, each in folds.items()}
                for name, folds in stored.items()
            }
        )

    def stored(self) -> Options:
        return {
            name: {str(fold): head and vars(head) for fold, head in folds.items()}
            for name, folds in self.heads.items()
        }

    def logits(self, views: Views, fold: int) -> Floats:
        logits = views.by_class[:, 0]
        for by_fold in self.heads.values():
            heads = [by_fold[fold]] if fold in by_fold else by_fold.values()
            each = [head.logits(views, logits) if head else logits for head in heads]
            logits = np.mean(each, axis=0)
        return logits

    def gains(self, views: Views, labels: Ints, fold: int) -> Counter[str]:
        """By how much each family of views, or head, lowers the summed NLL of a fold's nodes."""
        logits, gains = views.by_class[:, 0], Counter[str]()
        for head in filter(None, (by_fold[fold] for by_fold in self.heads.values())):
            for family, gain in head.gains(views, logits, labels):
                gains.update({family: gain})
            logits = head.logits(views, logits)
        return gains
