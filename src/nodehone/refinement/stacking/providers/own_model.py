"""A model of our own beside the user's, which reads every column and learns from every label."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np

from nodehone.core.context import with_context
from nodehone.core.dataset import dense
from nodehone.core.graph import Sparse
from nodehone.core.probability import softmax
from nodehone.core.shapes import Shape
from nodehone.core.types import Floats, Ints, Options
from nodehone.refinement.stacking.logistic import logistic_regression
from nodehone.refinement.stacking.masks import Batch, MaskedGraph, put_in
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods, checked_width
from nodehone.refinement.stacking.parts import Evidence, ViewProvider
from nodehone.refinement.stacking.views import centred_ln, floored_ln

_MOST_WEIGHTS = 400_000
_MOST_PRODUCTS = 20_000_000  # in one pass over the labelled rows; dense ones count a tenth
_DENSE_ABOVE = 0.1  # share of non-zero entries
_SAMPLE_ENTRIES = 6_000_000
_LARGEST = 1e6  # of a scaled entry; the sample may have missed an outlier


@dataclass(frozen=True, eq=False)
class OwnModel(ViewProvider, name="own_model"):
    """Logistic regression on ``columns`` times ``scale``. Its prediction O is spread as Q is."""

    order, family, phrase = 11, "own model", "a model of the features"
    reads_prediction = False
    learns: ClassVar = {"weights": Annotated[Floats, Shape(("columns read + 1", "classes"))]}

    width: int
    columns: Annotated[Ints, Shape(("columns read",), least=0)]
    scale: Annotated[Floats, Shape(("columns read",))]

    @classmethod
    def fit(cls, around: Neighbourhoods, rng: np.random.Generator) -> Self | None:
        features = around.features
        if features is None or (around.has_model and not around.is_small):
            return None
        every = features.size // _SAMPLE_ENTRIES + 1  # of a sparse matrix, its stored entries
        rows = Sparse(features[: around.graph.num_predicted : every], dtype=np.float64)
        mean, count = rows.mean(axis=0), (rows != 0).sum(axis=0)
        deviation = np.sqrt(np.maximum(rows.power(2).mean(axis=0) - mean**2, 0))
        varies = deviation > 1e-6 * np.abs(mean) + 1e-30
        commonest = np.argsort(-count * varies, kind="stable")[: varies.sum()]
        if not len(columns := np.sort(commonest[: _MOST_WEIGHTS // around.probs.shape[1]])):
            return None
        # A column's unit must not matter, but a rare word must not be scaled up to a common one.
        share = count[columns] / rows.shape[0]
        deviation, wanted = deviation[columns], np.sqrt(np.minimum(share, 0.25))
        return cls(rows.shape[1], columns, wanted / np.linalg.norm(wanted) / deviation)

    def learn(self, masked: MaskedGraph) -> Options:
        rows, classes = masked.around.once(self._rows), len(masked.shares)
        a_row = rows.size / rows.shape[0] / (10 if isinstance(rows, np.ndarray) else 1)
        every = int(len(masked.labels) * a_row * classes / _MOST_PRODUCTS) + 1
        labels = masked.labels[np.arange(0, len(masked.labels), every)]
        return {"weights": logistic_regression(rows[labels.index], labels, classes)}

    def views(self, batch: Batch) -> list[Evidence]:
        masked = batch.masked
        probs, near = masked.once(self._probs), masked.once(self._near)
        views = [
            np.log(np.maximum(probs[batch.nodes], 1e-6)),
            floored_ln(near[batch.nodes]),
            floored_ln((batch.summed(near) + masked.shares) / (batch.degree + 1)),
            batch.summed(masked.once(self._centred_log_probs)) / np.sqrt(batch.degree + 1),
        ]
        along = [
            Evidence([floored_ln(batch.near_along(path, self._beliefs))], family=path.name)
            for path in batch.around.paths
            if path.is_loop
        ]
        return [Evidence(views), *along]

    def _rows(self, around: Neighbourhoods) -> Floats | Sparse:
        rows = checked_width(around.features, self.width)[: around.graph.num_predicted]
        rows = rows[:, self.columns] * self.scale.astype(np.float32)
        if rows.size > _DENSE_ABOVE * np.prod(rows.shape):
            return dense(rows).clip(-_LARGEST, _LARGEST).astype(np.float32, order="C")
        return Sparse(rows, dtype=np.float32)

    def _probs(self, masked: MaskedGraph) -> Floats:
        weights = self.learned(masked)["weights"]
        logits = masked.around.once(self._rows) @ weights[:-1] + weights[-1]
        return with_context(softmax(logits).astype(np.float32), masked.around.graph)

    def _beliefs(self, masked: MaskedGraph) -> Floats:
        return put_in(masked.labels, masked.once(self._probs))

    def _near(self, masked: MaskedGraph) -> Floats:
        around = masked.around
        return (around.summed(masked.once(self._beliefs)) + masked.shares) / (around.degree + 1)

    def _centred_log_probs(self, masked: MaskedGraph) -> Floats:
        return centred_ln(masked.once(self._probs))
