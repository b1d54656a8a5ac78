"""Work that would grow with the square of a degree."""

import networkx as nx
import numpy as np

from nodehone.core.graph import Graph
from nodehone.metrics.groups import clustering


def hub_and_random_edges(nodes, edges):
    spokes = np.stack([np.zeros(nodes // 2, int), 2 * np.arange(nodes // 2)])
    others = np.random.default_rng(0).integers(nodes, size=(2, edges))
    return Graph.from_edge_index(np.hstack([spokes, others]), nodes)


def test_clustering_beside_a_hub_is_that_of_networkx():
    graph, nodes = hub_and_random_edges(600, 1500), np.arange(600)[::-1]
    expected = nx.clustering(nx.from_scipy_sparse_array(graph.adjacency()))
    assert np.count_nonzero([*expected.values()]) > 200
    np.testing.assert_allclose(clustering(graph, nodes), [expected[node] for node in nodes])


def test_clustering_of_a_large_star_needs_no_table_of_pairs():
    assert not clustering(hub_and_random_edges(600_000, 0), np.arange(600_000)).any()
