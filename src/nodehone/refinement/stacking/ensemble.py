"""The heads of every fold, each of which never saw that fold's labels, and those for all others."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from nodehone.core.parallel import in_parallel
from nodehone.core.roles import Labels
from nodehone.core.types import Floats, Options
from nodehone.refinement.stacking.parts import HEADS, Head, in_order
from nodehone.refinement.stacking.views import Views
from nodehone.refinement.stacking.weighting import as_sampled

NO_FOLD = -1  # for the nodes that are no validation nodes


@dataclass(frozen=True)
class Ensemble:
    """``heads`` holds, for each kind of head in order, its head for each fold, or None.

    ``shifts`` has a row for each fold, and the last for ``NO_FOLD``: what sampling added to the
    logits of the labels that its heads learned from. It is None if those had no weights.
    """

    heads: dict[str, dict[int, Head | None]]
    shifts: Floats | None = None

    @classmethod
    def fit(cls, training_sets: Mapping[int, tuple[Views, Labels]], seed: int) -> Self:
        """``training_sets`` are the views and labels from which each fold's heads learn."""
        classes = training_sets[NO_FOLD][0].by_class.shape[2]
        sampled = {fold: as_sampled(labels, classes) for fold, (_, labels) in training_sets.items()}
        shifts = np.array([shift for _, shift in sampled.values()])
        ensemble = cls({}, shifts if shifts.any() else None)

        def fitted(kind: type[Head], fold: int) -> Head | None:
            views = training_sets[fold][0]
            before = ensemble._as_sampled(views, fold)
            return kind.fit(views, before, sampled[fold][0], (seed + fold) % 2**32)

        for name, kind in in_order(HEADS):
            has_last = not kind.averages_folds or len(training_sets) == 1
            folds = [fold for fold in training_sets if fold != NO_FOLD or has_last]
            if any(heads := in_parallel(partial(fitted, kind), folds)):
                ensemble.heads[name] = dict(zip(folds, heads, strict=True))
        return ensemble

    @classmethod
    def of(cls, stored: Options, shifts: Floats | None) -> Self:
        return cls(
            {
                name: {int(fold): each and HEADS.get(name)(**each) for fold, each in folds.items()}
                for name, folds in stored.items()
            },
            shifts,
        )

    def stored(self) -> Options:
        return {
            name: {str(fold): head and vars(head) for fold, head in folds.items()}
            for name, folds in self.heads.items()
        }

    def logits(self, views: Views, fold: int) -> Floats:
        logits = self._as_sampled(views, fold)
        return logits if self.shifts is None else logits - self.shifts[fold]

    def _start(self, views: Views, fold: int) -> Floats:
        logits = views.by_class[:, 0]
        return logits if self.shifts is None else logits + self.shifts[fold]

    def _as_sampled(self, views: Views, fold: int) -> Floats:
        """:meth:`logits`, for nodes that are chosen as the labelled ones were."""
        logits = self._start(views, fold)
        for by_fold in self.heads.values():
            heads = [by_fold[fold]] if fold in by_fold else by_fold.values()
            each = [head.logits(views, logits) if head else logits for head in heads]
            logits = np.mean(each, axis=0)
        return logits

    def gains(self, views: Views, labels: Labels, fold: int) -> Counter[str]:
        """By how much each family of views, or head, lowers the summed NLL of a fold's nodes."""
        logits, gains = self._start(views, fold), Counter[str]()
        labels, _ = as_sampled(labels, logits.shape[1])
        for head in filter(None, (by_fold[fold] for by_fold in self.heads.values())):
            for family, gain in head.gains(views, logits, labels):
                gains.update({family: gain})
            logits = head.logits(views, logits)
        return gains
