"""Graphs in which every node is out of distribution, as in GNNSafe (Wu et al., 2023)."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import sparse

from nodehone.core.dataset import Dataset
from nodehone.core.graph import Sparse
from nodehone.core.types import Ints
from nodehone.data.corruption import corruption

_WITHIN, _BETWEEN = 1.5, 0.5  # edge probabilities, in units of the graph's density


@corruption("ood_structure", severities=(1.0,), max_severity=1.0, changes=("graph",), per_seed=True)
def ood_structure(dataset: Dataset, severity: float, rng: np.random.Generator) -> Dataset:
    """Replace the share ``severity`` of the edges by as large a share of a block model's.

    There is one block for each class, but a block is a run of node ids and has nothing to do with
    the labels. The model has about (1/2 + 1/C) times as many edges, so some nodes lose all theirs.
    """
    nodes, graph = dataset.num_nodes, dataset.graph
    blocks = 1 if dataset.target.is_values else min(dataset.num_classes, nodes)
    starts = nodes // blocks * np.arange(blocks)
    density = 2 * graph.num_edges / (nodes * (nodes - 1))
    anywhere = _random_pairs(nodes, _BETWEEN * density, rng)
    block = np.searchsorted(starts, anywhere, side="right")
    drawn = [anywhere[:, block[0] != block[1]]]
    for start, end in pairwise([*starts, nodes]):
        drawn.append(start + _random_pairs(end - start, min(_WITHIN * density, 1), rng))
    new, old = np.hstack(drawn), graph.edge_index
    old = old[:, old[0] < old[1]]
    kept = old[:, rng.random(old.shape[1]) >= severity]
    added = new[:, rng.random(new.shape[1]) < severity]
    return replace(dataset, graph=graph.with_edges(np.hstack([kept, added])))


def _random_pairs(nodes: int, probability: float, rng: np.random.Generator) -> Ints:
    """Each pair i < j with this probability, in time that follows the number drawn."""
    cells = int(nodes) ** 2
    chosen = rng.choice(cells, rng.binomial(cells, probability), replace=False, shuffle=False)
    pairs = np.stack(np.divmod(chosen, nodes))
    return pairs[:, pairs[0] < pairs[1]]


@corruption(
    "ood_feature", severities=(1.0,), max_severity=1.0, changes=("features",), per_seed=True
)
def ood_feature(dataset: Dataset, severity: float, rng: np.random.Generator) -> Dataset:
    """Move each node's features by the share ``severity`` to w·x_a + (1 − w)·x_b.

    The nodes a and b and the weight w are uniform, and drawn for each node.
    """
    nodes = dataset.num_nodes
    weight = rng.random(nodes)
    sources = rng.integers(nodes, size=2 * nodes)
    entries = (np.concatenate([weight, 1 - weight]), (np.tile(np.arange(nodes), 2), sources))
    mixing = severity * Sparse(entries, shape=(nodes, nodes))
    mixing += (1 - severity) * sparse.eye_array(nodes)
    features = mixing.astype(np.float32) @ dataset.features
    if sparse.issparse(features):
        features.sort_indices()
    return replace(dataset, features=features)
