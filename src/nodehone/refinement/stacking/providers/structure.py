"""A node's place in the graph, whatever the classes: its neighbours' degrees, and its triangles."""

from typing import Self

import numpy as np

from nodehone.core.types import Floats
from nodehone.kernels.triangles import joined_pairs
from nodehone.refinement.stacking.masks import Batch
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods
from nodehone.refinement.stacking.parts import Evidence, ViewProvider


class Structure(ViewProvider, name="structure"):
    order, family, phrase = 12, "structure", "the shape of the neighbourhood"
    reads_prediction = False

    @classmethod
    def fit(cls, around: Neighbourhoods, rng: np.random.Generator) -> Self | None:
        return cls() if around.is_small else None

    def views(self, batch: Batch) -> Evidence:
        return Evidence(structure=[batch.around.once(_columns)[batch.nodes]])


def _columns(around: Neighbourhoods) -> Floats:
    graph, degree = around.graph, np.log1p(around.degree)
    joined = joined_pairs(graph.indptr, graph.indices, np.arange(graph.num_nodes))
    clustering = (joined / np.maximum(graph.degree * (graph.degree - 1), 1))[:, None]
    centrality = around.mean((around.degree + 1) ** -0.5) * np.sqrt(around.degree)
    further = around.mean(around.mean(degree))
    columns = [
        *_extremes(around, degree),
        further,
        np.log1p(centrality),
        clustering,
        around.mean(clustering),
    ]
    return np.hstack(columns, dtype=np.float32)


def _extremes(around: Neighbourhoods, column: Floats) -> list[Floats]:
    """The least value among each node's neighbours, the greatest, and their standard deviation."""
    graph, linked = around.graph, around.graph.degree > 0
    least, greatest = np.zeros((2, *column.shape))
    ends, starts = column[graph.indices], graph.indptr[:-1][linked]
    least[linked] = np.minimum.reduceat(ends, starts)
    greatest[linked] = np.maximum.reduceat(ends, starts)
    precise = column.astype(np.float64)
    variance = around.mean(precise**2) - around.mean(precise) ** 2
    return [least, greatest, np.sqrt(np.maximum(variance, 0))]
