"""Numbers that every node has without a label, by which labelled nodes can be told from others."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from nodehone.core.context import with_context
from nodehone.core.dataset import dense
from nodehone.core.graph import Graph, Sparse
from nodehone.core.types import Floats, Ints

Kind = Literal["prediction", "confidence", "neighbours", "agreement", "degree", "feature"]

_MOST_NEIGHBOUR_COLUMNS = 16
MOST_FEATURES = 32  # more columns than these would only dilute a test
_GRID = 257


class Attribute(NamedTuple):
    """``column`` is that of the prediction or of the features, for the kinds that have several."""

    kind: Kind
    column: int = 0


@dataclass(frozen=True, eq=False)
class Attributes:
    """``prediction`` holds probabilities, or else values. Each call reads only the nodes asked."""

    prediction: Floats
    is_values: bool = False
    graph: Graph | None = None
    features: Floats | Sparse | None = None

    @cached_property
    def names(self) -> list[Attribute]:
        width = self.prediction.shape[1]
        columns = [1] if width == 2 and not self.is_values else range(width)
        names = [Attribute("prediction", column) for column in columns]
        names += [Attribute("confidence")] * (not self.is_values)
        if self.graph is not None:
            if width <= _MOST_NEIGHBOUR_COLUMNS:
                names += [Attribute("neighbours", column) for column in columns]
            names += [Attribute("agreement")] * (not self.is_values and width > 2)
            names.append(Attribute("degree"))
        if self.features is not None and self.features.shape[1] <= MOST_FEATURES:
            names += [Attribute("feature", column) for column in range(self.features.shape[1])]
        return names

    def of(self, nodes: Ints, names: list[Attribute] | None = None) -> Floats:
        """A row for each of ``nodes``, and a column for each of ``names``; by default for all."""
        names, own = names or self.names, self.prediction[nodes]
        kinds = {name.kind for name in names}
        tables = {"prediction": own, "confidence": own.max(axis=1, keepdims=True)}
        if kinds & {"neighbours", "agreement"}:
            tables["neighbours"] = around = self._neighbour_mean(nodes)
            tables["agreement"] = np.take_along_axis(around, own.argmax(axis=1)[:, None], axis=1)
        if "degree" in kinds:
            assert self.graph is not None
            tables["degree"] = self.graph.degree[nodes, None]
        if "feature" in kinds:
            assert self.features is not None
            # A missing value ranks below all others.
            rows = dense(self.features[nodes]).astype(np.float64)
            tables["feature"] = np.nan_to_num(rows, nan=float(np.finfo(np.float32).min))
        return np.stack([tables[kind][:, column] for kind, column in names], axis=1, dtype=float)

    def _neighbour_mean(self, nodes: Ints) -> Floats:
        """A node without neighbours has its own prediction."""
        edges = self._edges[nodes]
        counts = np.diff(edges.indptr)[:, None]
        means = edges @ self._of_every_node / np.maximum(counts, 1)
        return np.where(counts > 0, means, self.prediction[nodes])

    @cached_property
    def _edges(self) -> Sparse:
        assert self.graph is not None
        return plain_edges(self.graph)

    @cached_property
    def _of_every_node(self) -> Floats:
        assert self.graph is not None
        return with_context(self.prediction, self.graph)


def plain_edges(graph: Graph) -> Sparse:
    """The adjacency matrix, with 1 for every edge."""
    return graph.matrix_with(np.ones(len(graph.indices), np.float32))


def rank_grid(column: Floats) -> tuple[Floats, Floats]:
    """Some of the column's values, rising, and the share of it below each; a tie counts a half."""
    ascending = np.sort(column)
    values = np.unique(ascending[np.linspace(0, len(column) - 1, _GRID).round().astype(int)])
    below = ascending.searchsorted(values) + ascending.searchsorted(values, "right")
    return values, below / (2 * len(column))


def ranks(table: Floats) -> Floats:
    """Each column as ranks from 0 to 1, which no outlier can dominate."""
    return np.stack([np.interp(column, *rank_grid(column)) for column in table.T], axis=1)
