"""The value by which a node belongs to a domain, and graphs joined from several domains."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from nodehone.core.dataset import Dataset
from nodehone.core.errors import unknown_choice
from nodehone.core.graph import Sparse
from nodehone.core.types import Array


def domain_values(dataset: Dataset, domain: str, where: str = "domain") -> Array:
    """An attribute of the data set; or ``degree``; or ``word``, the count of non-zero features."""
    if domain in dataset.attributes:
        return dataset.attributes[domain]
    if domain == "degree":
        return dataset.graph.degree
    if domain == "word":
        return np.asarray((dataset.features != 0).sum(axis=1))
    raise unknown_choice(where, domain, [*dataset.attributes, "degree", "word"])


def union(parts: Mapping[str, Dataset], attribute: str) -> Dataset:
    """The graphs side by side, with no edge between them. ``attribute`` names each node's own."""
    sizes = [part.num_nodes for part in parts.values()]
    starts = np.cumsum([0, *sizes[:-1]])
    return Dataset.of(
        sparse.vstack([Sparse(part.features) for part in parts.values()]),
        np.concatenate([part.labels for part in parts.values()]),
        np.hstack([p.graph.edge_index + s for p, s in zip(parts.values(), starts, strict=True)]),
        attributes={attribute: np.repeat(list(parts), sizes)},
    )
