"""Node features, cut down to a few standardised columns, and their means over two hops."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from nodehone.core.context import with_context
from nodehone.core.dataset import dense
from nodehone.core.errors import InputError
from nodehone.core.graph import Sparse
from nodehone.core.shapes import Shape
from nodehone.core.types import Floats
from nodehone.refinement.stacking.masks import Batch, MaskedGraph
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods, checked_width
from nodehone.refinement.stacking.parts import Evidence, ViewProvider
from nodehone.refinement.stacking.paths import Path
from nodehone.refinement.stacking.ridge import ridge_on_labels

WIDTH = 32
_ALONG_PATHS = 48  # columns, for all paths together
_SAMPLE_ENTRIES = 4_000_000
_LARGEST = 1e12  # squares of larger numbers, once summed, would overflow single precision


@dataclass(frozen=True, eq=False)
class Features(ViewProvider, name="features"):
    order, family, phrase = 6, "features", "the features"
    reads_prediction = False

    projection: Annotated[Floats, Shape(("features + 1", "axes"))]
    of_context: bool = False

    @classmethod
    def fit(cls, around: Neighbourhoods, rng: np.random.Generator) -> Self | None:
        if around.features is None or not around.features.shape[1]:
            return None
        of_context, count = around.context_has_features, around.graph.num_predicted
        return cls(_projection(around.features, None if of_context else count, rng), of_context)

    def views(self, batch: Batch) -> list[Evidence]:
        around = batch.around
        columns = around.once(self._columns)[batch.nodes]
        weights, offset = batch.masked.once(self._regression)
        loops = [path for path in around.paths if path.is_loop]
        along = [
            Evidence(
                details=[around.once(self._along, path, len(loops))[batch.nodes]], family=path.name
            )
            for path in loops
        ]
        return [Evidence([columns @ weights + offset], features=[columns]), *along]

    def _columns(self, around: Neighbourhoods) -> Floats:
        own = _projected(around.features, self.projection)
        if not self.of_context:
            own = with_context(own, around.graph)
        elif not around.context_has_features:
            raise InputError(
                "stack was fitted with features of the context nodes; pass `features` for all "
                "nodes, or fit it again."
            )
        return np.hstack([own, near := around.mean(own), around.mean(near)])

    def _along(self, around: Neighbourhoods, path: Path, paths: int) -> Floats:
        """The means of the first axes where ``path`` ends, and at its first context nodes."""
        own = around.once(self._columns)[:, : min(self.projection.shape[1], _ALONG_PATHS // paths)]
        walker, first = around.walker, path.hops[0]
        walks = [path.hops, *[[first]] * (self.of_context and len(path.hops) > 1)]
        return np.hstack([walker.mean(hops, own[walker.kinds[hops[-1].end]]) for hops in walks])

    def _regression(self, masked: MaskedGraph) -> tuple[Floats, Floats]:
        return ridge_on_labels(masked, masked.around.once(self._columns).__getitem__)


def _projection(features: Floats | Sparse, nodes: int | None, rng: np.random.Generator) -> Floats:
    """[F + 1, at most 32]: a matrix and, last, an offset. Wide features keep their main axes.

    It suits the first ``nodes`` rows, by default all.
    """
    nodes, width = nodes or features.shape[0], features.shape[1]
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
    features = checked_width(features, len(projection) - 1)
    columns = features @ projection[:-1] + projection[-1]  # the sample may have missed an outlier
    return np.asarray(columns.clip(-_LARGEST, _LARGEST), np.float32)
