"""The features' own columns for the trees, which can cut one column but not a blend of many."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nodehone.core.dataset import dense
from nodehone.refinement.stacking.masks import Batch
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods, checked_width
from nodehone.refinement.stacking.parts import Evidence, ViewProvider
from nodehone.refinement.stacking.providers.features import WIDTH, Features

_WIDEST = 256  # wider ones are words or embeddings, of which no single column says much


@dataclass(frozen=True, eq=False)
class RawFeatures(ViewProvider, name="raw_features"):
    """For features that ``Features`` cuts to their main axes."""

    order, family, phrase = 14, Features.family, Features.phrase
    reads_prediction = False

    width: int

    @classmethod
    def fit(cls, around: Neighbourhoods, rng: np.random.Generator) -> Self | None:
        width = 0 if around.features is None else around.features.shape[1]
        return cls(width) if WIDTH < width <= _WIDEST else None

    def views(self, batch: Batch) -> Evidence:
        rows = checked_width(batch.around.features, self.width)[batch.nodes]
        return Evidence(details=[dense(rows).astype(np.float32)])
