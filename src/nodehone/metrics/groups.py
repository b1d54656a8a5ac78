"""Coverage within groups of nodes: by degree, homophily, clustering and feature cluster."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from nodehone.core.dataset import Dataset
from nodehone.core.graph import Graph
from nodehone.core.threads import ignoring_warnings
from nodehone.core.types import Bools, Floats, Ints
from nodehone.metrics.catalog import describe_metric

GROUPINGS = {
    "degree": "degree",
    "homophily": "homophily",
    "clustering": "clustering",
    "feature_cluster": "feature cluster",
}
for _name, _title in GROUPINGS.items():
    describe_metric(f"worst_{_name}_coverage", f"Worst by {_title}", better="higher", is_rate=True)

GROUPS = 3
NO_GROUP = -1
_FEWEST_NODES = 30


def node_groups(dataset: Dataset, nodes: Ints, seed: int) -> dict[str, Ints]:
    """The group of each of ``nodes``, by node id and for each grouping.

    Homophily reads every label, so these groups are for evaluation alone.
    """
    found = {
        "degree": thirds(dataset.graph.degree[nodes].astype(np.float64)),
        "homophily": thirds(local_homophily(dataset)[nodes]),
        "clustering": thirds(clustering(dataset.graph, nodes)),
    }
    if dataset.features.shape[1] and len(nodes) >= GROUPS:
        found["feature_cluster"] = _feature_clusters(dataset.features[nodes], seed)
    groups = {name: np.full(dataset.num_nodes, NO_GROUP) for name in found}
    for name, members in found.items():
        groups[name][nodes] = members
    return groups


def thirds(values: Floats) -> Ints:
    """0, 1 or 2 by the tertile of each value's mean rank, so that equal values stay together."""
    known = np.sort(values[~np.isnan(values)])
    ranks = (known.searchsorted(values, "left") + known.searchsorted(values, "right")) / 2
    return np.where(np.isnan(values), NO_GROUP, (GROUPS * ranks / max(len(known), 1)).astype(int))


def local_homophily(dataset: Dataset) -> Floats:
    """The share of labelled neighbours with the node's class, or −mean|Δy|; NaN if it has none."""
    labelled = np.zeros(dataset.num_nodes, dtype=bool)
    labelled[dataset.labelled] = True
    edges = dataset.graph.edge_index
    edges = edges[:, labelled[edges].all(axis=0)]
    own, other = dataset.labels[edges]
    alike = -np.abs(own - other) if dataset.target.is_values else own == other
    counts = np.bincount(edges[0], minlength=dataset.num_nodes)
    return np.bincount(edges[0], alike, dataset.num_nodes) / np.where(counts > 0, counts, np.nan)


def clustering(graph: Graph, nodes: Ints) -> Floats:
    """The share of a node's pairs of neighbours that are joined; 0 if it has no pair."""
    from nodehone.kernels.triangles import joined_pairs

    closed, degree = joined_pairs(graph.indptr, graph.indices, nodes), graph.degree[nodes]
    return closed / np.maximum(degree * (degree - 1), 1)


def _feature_clusters(features: Any, seed: int) -> Ints:
    from sklearn.cluster import KMeans

    if sparse.issparse(features):  # scikit-learn takes 32-bit indices only
        features.indices, features.indptr = sparse.safely_cast_index_arrays(features)
    with ignoring_warnings():  # fewer distinct rows than clusters is fine
        return KMeans(GROUPS, n_init=1, random_state=seed).fit_predict(features)


class GroupCoverage(NamedTuple):
    """For each group with enough nodes: its number, its coverage and its distinct nodes."""

    group: Ints
    coverage: Floats
    nodes: Ints


def group_coverage(groups: Ints, tested: Ints, covered: Bools) -> GroupCoverage:
    """Coverage pooled over splits, in which a node may be ``tested`` many times.

    Groups of fewer than 30 nodes are left out.
    """
    nodes = np.bincount(groups[np.unique(tested)] + 1, minlength=GROUPS + 1)[1:]
    kept = np.flatnonzero(nodes >= _FEWEST_NODES)
    rates = np.array([covered[groups[tested] == group].mean() for group in kept])
    return GroupCoverage(kept, rates, nodes[kept])
