"""The providers of one fit, which together give the views of any nodes under any mask."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nodehone.core.roles import NO_LABELS, Labels
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Ints, Options
from nodehone.refinement.stacking.ensemble import NO_FOLD, Ensemble
from nodehone.refinement.stacking.masks import Batch, MaskedGraph, Masks
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods
from nodehone.refinement.stacking.parts import PROVIDERS, ViewProvider, in_order
from nodehone.refinement.stacking.views import Evidence, Views

TEACHER = "training labels"
_TEACHERS_FOLDS = 5


@dataclass(frozen=True)
class Viewer:
    """``teacher`` is heads that learned on the training nodes. Its logits are one more view.

    The prediction is too good at those nodes, so it reads only the views that do not use that.
    """

    providers: Mapping[str, ViewProvider]
    teacher: Ensemble | None = None
    taught_by: int = 0

    @classmethod
    def fit(cls, around: Neighbourhoods, rng: np.random.Generator) -> Self:
        fitted = {name: kind.fit(around, rng) for name, kind in in_order(PROVIDERS)}
        return cls({name: provider for name, provider in fitted.items() if provider})

    @classmethod
    def of(cls, providers: Options, teacher: Options | None) -> Self:
        fitted = {name: PROVIDERS.get(name)(**fields) for name, fields in providers.items()}
        return cls(fitted, Ensemble.of(teacher, None) if teacher else None)

    def taught(
        self, around: Neighbourhoods, train: Labels, used: Ints, rng: np.random.Generator
    ) -> Self:
        """With a teacher that learned on ``train[used]``. It sees no validation label."""
        groups = np.arange(len(train)) if train.group is None else train.group
        _, groups = np.unique(groups, return_inverse=True)
        folds = derive_rng("teacher").permutation(len(train))[groups] % _TEACHERS_FOLDS
        members = [train[used[folds[used] == fold]] for fold in range(_TEACHERS_FOLDS)]
        wanted = [(labels.index, [fold]) for fold, labels in enumerate(members)]
        masks = Masks.hiding(around, NO_LABELS, train, folds, wanted)
        views = Views.joined(
            around.for_masks(
                lambda fold: self._teachers_views(Batch(masks[fold], slice(None))),
                range(_TEACHERS_FOLDS),
            )
        )
        labels = train[used[np.argsort(folds[used], kind="stable")]]
        # The teacher's logits are only a view, so the heads after it undo any shift of them.
        heads = Ensemble.fit({NO_FOLD: (views, labels)}, int(rng.integers(2**32))).heads
        return replace(self, teacher=Ensemble(heads), taught_by=len(labels))

    def views(self, batch: Batch) -> Views:
        said = [each for provider in self.providers.values() for each in _evidence(provider, batch)]
        if self.teacher:
            logits = self.teacher.logits(self._teachers_views(batch), NO_FOLD)
            said.append(Evidence([logits - logits.mean(axis=1, keepdims=True)], family=TEACHER))
        return replace(Views.of(said), taught_by=self.taught_by)

    def teachers_gains(self, batch: Batch, labels: Labels) -> Counter[str]:
        """What each family gives the teacher at these nodes, whose ``labels`` are hidden."""
        if self.teacher is None or not len(labels):
            return Counter()
        return self.teacher.gains(self._teachers_views(batch), labels, NO_FOLD)

    @staticmethod
    def credited(gains: Counter[str], teachers_gains: Counter[str]) -> Counter[str]:
        """``gains``, with the teacher's own handed on to the families that it drew on."""
        gains, drawn_on = gains.copy(), +teachers_gains
        if TEACHER in gains and drawn_on:
            part = gains.pop(TEACHER) / drawn_on.total()
            gains.update({family: part * gain for family, gain in drawn_on.items()})
        return gains

    def stored(self) -> Options:
        """Undo :meth:`of`."""
        providers = {name: dict(vars(provider)) for name, provider in self.providers.items()}
        return {"providers": providers, "teacher": self.teacher and self.teacher.stored()}

    def _teachers_views(self, batch: Batch) -> Views:
        uniform = np.zeros((len(batch.nodes), batch.around.probs.shape[1]), np.float32)
        first = Evidence([uniform], [np.log1p(batch.degree)], family="degree")
        blind = (provider for provider in self.providers.values() if not provider.reads_prediction)
        return Views.of(
            [first, *(each for provider in blind for each in _evidence(provider, batch))]
        )

    def learned(self, masked: MaskedGraph) -> Options:
        """What the providers have learned from the labels of this mask, to be stored."""
        return {name: each.learned(masked) for name, each in self.providers.items() if each.learns}

    def recall(self, masked: MaskedGraph, learned: Options) -> None:
        """Undo :meth:`learned`, so that they do not learn again."""
        for name, fields in learned.items():
            masked.learned[self.providers[name]] = fields


def _evidence(provider: ViewProvider, batch: Batch) -> list[Evidence]:
    found = batch.once(provider.views)
    found = [found] if isinstance(found, Evidence) else found
    return [replace(each, family=each.family or provider.family) for each in found]
