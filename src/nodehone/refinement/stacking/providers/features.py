"""Node features, cut down to a few standardised columns, and their means over two hops."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from nodehone.core.dataset import dense
from nodehone.core.errors import InputError
from nodehone.core.graph import Sparse
from nodehone.core.shapes import Shape
from nodehone.core.types import Floats
from nodehone.refinement.stacking.neighbourhoods import Batch, MaskedGraph, Neighbourhoods
from nodehone.refinement.stacking.parts import Evidence, ViewProvider
from nodehone.refinement.stacking.ridge import ridge_on_labels

WIDTH = 32
_SAMPLE_ENTRIES = 4_000_000
_LARGEST = 1e12  # squares of larger numbers, once summed, would overflow single precision


@dataclass(frozen=True, eq=False)
class Features(ViewProvider, name="features"):
    order, family, phrase = 6, "features", "the features"

    projection: Annotated[Floats, Shape(("features + 1", "axes"))]

    @classmethod
    def fit(cls, around: Neighbourhoods, rng: np.random.Generator) -> Self | None:
        if around.features is None or not around.features.shape[1]:
            return None
        return cls(_projection(around.features, rng))

    def views(self, batch: Batch) -> Evidence:
        columns = batch.around.once(self._columns)[batch.nodes]
        weights, offset = batch.masked.once(self._regression)
        return Evidence([columns @ weights + offset], features=[columns])

    def _columns(self, around: Neighbourhoods) -> Floats:
        own = _projected(around.features, self.projection)
        return np.hstack([own, near := around.mean(own), around.mean(near)])

    def _regression(self, masked: MaskedGraph) -> tuple[Floats, Floats]:
        return ridge_on_labels(masked, masked.around.once(self._columns))


def _projection(features: Floats | Sparse, rng: np.random.Generator) -> Floats:
    """[F + 1, at most 32]: a matrix and, last, an offset. Wide features keep their main axes."""
    nodes, width = features.shape
    count = min(nodes, max(_SAMPLE_ENTRIES // width, 8 * WIDTH))
    sample = dense(features[np.sort(rng.permutation(nodes)[:count])]).astype(np.float32)
    unit = np.maximum(np.abs(sample).max(axis=0) / _LARGEST, 1)
    sample /= unit
    mean, deviation = sample.mean(axis=0), sample.std(axis=0)
    sample -= mean
    if width <= WIDTH:
        axes = np.eye(width)
    else:
        from sklearn.utils.extmath import randomized_svd

        # Large units must not win the axes, and neither must rare words.
        scale = 1 / np.maximum(deviation, max(np.median(deviation), 1e-6))
        found = randomized_svd(sample * scale, WIDTH, n_iter=2, random_state=rng.integers(2**32))
        axes = (found[2] * scale).T
    spread = (sample @ axes.astype(np.float32)).std(axis=0)
    axes = axes / np.where(spread > 1e-6, spread, np.inf)
    return np.vstack([axes / unit[:, None], -mean @ axes]).astype(np.float32)


def _projected(features: Floats | Sparse | None, projection: Floats) -> Floats:
    if features is None or features.shape[1] != len(projection) - 1:
        found = "none were given" if features is None else f"these have {features.shape[1]}"
        raise InputError(
            f"stack was fitted with {len(projection) - 1} features for each node, but {found}; "
            "pass the same `features`, or fit it again."
        )
    columns = features @ projection[:-1] + projection[-1]  # the sample may have missed an outlier
    return np.asarray(columns.clip(-_LARGEST, _LARGEST), np.float32)
