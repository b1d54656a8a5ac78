"""A graph with features and labels."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from nodehone.core.context import with_zero_rows
from nodehone.core.graph import Graph, Sparse
from nodehone.core.missing import column_means, has_gaps, with_gaps_marked
from nodehone.core.roles import Labels, Split
from nodehone.core.target import UNLABELLED, VALUES, Target
from nodehone.core.types import Array, Floats, Ints

_SPARSE_BELOW = 0.15  # share of non-zero features under which sparse products are faster


@dataclass(frozen=True, eq=False)
class Dataset:
    """Float32 ``features`` [N, F], ``labels`` [N] and a graph.

    Labels are class ids, with ``UNLABELLED`` for none, or floats for regression, with NaN for
    none. ``supplied`` holds the splits that come with the data, by kind, and ``attributes``
    further values of each node, such as its year or region.
    """

    features: Floats | Sparse
    labels: Array
    graph: Graph
    supplied: dict[str, list[Split]] = field(default_factory=dict)
    attributes: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, features: Any, labels: Array, edge_index: Any, **rest: Any) -> Self:
        """Build one from raw arrays, choosing the storage that suits the features.

        A :class:`Graph` may stand for the ``edge_index``. Its context nodes need no rows; they
        get no label. Missing values are filled and marked, since no backbone reads NaN.
        """
        labels = labels.astype(np.float64 if labels.dtype.kind == "f" else np.int64)
        if not isinstance(graph := edge_index, Graph):
            graph = Graph.from_edge_index(edge_index, len(labels))
        none = np.nan if labels.dtype.kind == "f" else UNLABELLED
        labels = np.append(labels, np.full(graph.num_nodes - len(labels), none))
        features = Sparse(features) if sparse.issparse(features) else features
        features = with_zero_rows(features, graph)
        if has_gaps(features):
            features = with_gaps_marked(features, column_means(features[: graph.num_predicted]))
        nonzero = features.nnz if sparse.issparse(features) else np.count_nonzero(features)
        if nonzero < _SPARSE_BELOW * features.shape[0] * features.shape[1]:
            features = Sparse(features, dtype=np.float32)
            features.sum_duplicates()
        else:
            features = np.ascontiguousarray(dense(features), dtype=np.float32)
        return cls(features, labels, graph, **rest)

    @property
    def num_nodes(self) -> int:
        return len(self.labels)

    @cached_property
    def target(self) -> Target:
        return VALUES if self.labels.dtype.kind == "f" else Target.numbered(self.num_classes)

    @property
    def num_classes(self) -> int:
        return int(self.labels.max(initial=0)) + 1

    @property
    def labelled(self) -> Ints:
        """The nodes that have a label."""
        return labelled(self.labels)

    def labels_of(self, index: Ints) -> Labels:
        return Labels(index, self.labels[index])

    def subset(self, nodes: Ints) -> Self:
        """The data induced by ``nodes``, renumbered in their order."""
        return replace(
            self,
            features=self.features[nodes],
            labels=self.labels[nodes],
            graph=self.graph.subgraph(nodes),
            supplied={},
            attributes={name: values[nodes] for name, values in self.attributes.items()},
        )


def labelled(labels: Array) -> Ints:
    return np.flatnonzero(~np.isnan(labels) if labels.dtype.kind == "f" else labels != UNLABELLED)


def all_but(count: int, *nodes: Ints) -> Ints:
    """The first ``count`` nodes without ``nodes``, in which -1 stands for none."""
    kept = np.ones(count + 1, bool)
    kept[np.concatenate(nodes)] = False
    return np.flatnonzero(kept[:count])


def dense(features: Any) -> Floats:
    """Features as a dense array, whichever way they are stored."""
    return np.asarray(features.toarray() if sparse.issparse(features) else features)
