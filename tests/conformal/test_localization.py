"""Densification, and the weights of the localised procedures, against dense oracles."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from nodehone.conformal import all_pairs
from nodehone.conformal.localization import anchored, densification
from nodehone.conformal.localization.densification import densified, edge_band, homophily, whitened
from nodehone.conformal.localization.pagerank import PageRank, walk_lengths
from nodehone.conformal.naps import naps
from nodehone.conformal.procedure import Calibration
from nodehone.core.errors import InapplicableError
from nodehone.core.graph import Graph
from nodehone.core.method import METHODS
from nodehone.core.roles import Labels

from support import toy_inputs

INPUTS, _ = toy_inputs(nodes=300)
GRAPH, POINTS = INPUTS["graph"], whitened(INPUTS["embeddings"], 5)


def dense_graph(points=POINTS, graph=GRAPH, **changes):
    options = {"bandwidth": 2.0, "threshold": "band", "edge_ratio": None, "max_edges": 10**6}
    return densified(graph, points, 0.8, 0, **options | changes)


def test_whitened_components_are_scikit_learns():
    from sklearn.decomposition import PCA

    expected = PCA(5, whiten=True).fit_transform(INPUTS["embeddings"])
    np.testing.assert_allclose(cdist(POINTS, POINTS), cdist(expected, expected), atol=1e-6)


@pytest.mark.parametrize("dimensions", [3, 20], ids=["tree", "blocks"])
def test_a_fixed_threshold_gives_the_defined_graph(dimensions, monkeypatch):
    monkeypatch.setattr(densification, "_BLOCK_ENTRIES", 300 * 70)
    points = np.random.default_rng(0).normal(size=(300, dimensions)) * 3 / np.sqrt(dimensions)
    similar = np.exp(-cdist(points, points, "sqeuclidean") / 8) * (1 - np.eye(300))
    expected = np.where(GRAPH.adjacency().toarray(), 1, similar * (similar > 0.3))
    assert 3 * GRAPH.num_edges < np.count_nonzero(expected) < 300 * 290
    np.testing.assert_allclose(dense_graph(points, threshold=0.3).toarray(), expected)


def test_thresholds_reach_the_number_of_edges_asked_for():
    def ratio(**changes):
        return dense_graph(**changes).nnz / 2 / GRAPH.num_edges

    assert edge_band(0.8) == pytest.approx((2, 10))
    assert edge_band(1) == pytest.approx((2, 40))
    assert ratio() == pytest.approx(10, abs=0.01)
    assert ratio(edge_ratio=1) == 1
    assert ratio(max_edges=3 * GRAPH.num_edges) == pytest.approx(3, abs=0.01)
    assert ratio(threshold=0.5) > 10 >= ratio(threshold="adaptive") >= 2


def test_a_sample_of_nodes_estimates_the_radius(monkeypatch):
    monkeypatch.setattr(densification, "_SAMPLED_NODES", 150)
    assert dense_graph().nnz / 2 / GRAPH.num_edges == pytest.approx(10, rel=0.2)


def test_too_many_edges_are_refused_before_they_are_built():
    with pytest.raises(InapplicableError, match="max_edges is 1,000"):
        dense_graph(threshold=0.1, max_edges=1_000)


def test_equal_embeddings_do_not_make_a_clique():
    assert dense_graph(np.zeros((300, 2))).nnz == 2 * GRAPH.num_edges


def test_homophily_reads_known_labels_and_falls_back_on_predictions():
    path = Graph.from_edge_index([np.arange(99), np.arange(1, 100)], 100)
    predicted, pairs = np.zeros(100, dtype=int), np.arange(100) // 2
    assert homophily(path, [Labels(np.arange(41), pairs[:41])], predicted) == 0.5
    assert homophily(path, [Labels(np.arange(30), pairs[:30])], predicted) == 1
    assert homophily(path, [], np.cumsum(np.arange(100) % 3 + 1.0)) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("weighting", "weights"),
    [("equal", [1, 1, 1]), ("harmonic", [1, 1 / 2, 1 / 3]), ("geometric", [1, 0.5, 0.25])],
)
def test_naps_weighs_by_hops(weighting, weights):
    path = Graph.from_edge_index([np.arange(4), np.arange(1, 5)], 5)
    kernel = naps(path, hops=3, weighting=weighting).kernel
    np.testing.assert_allclose(kernel.entries(np.arange(5), np.array([0]))[:, 0], [1, *weights, 0])


def test_naps_declines_nodes_with_few_neighbours():
    graph = Graph.from_edge_index([[4, 4, 4, 5], [0, 1, 2, 3]], 6)
    calibration = Calibration.sorted(np.arange(4), np.array([0.1, 0.3, 0.2, 0.9]))
    found = naps(graph, min_neighbors=2).thresholds(calibration, np.array([[4, 5]]), 0.25, None)
    np.testing.assert_array_equal(found.value, [[0.3, np.nan]])


def localized(name, **options):
    scores = np.round(np.random.default_rng(0).random(100), 1)
    procedure = INPUTS.call(METHODS.get(name).function, options)
    calibration, test = Calibration.sorted(np.arange(100), scores), np.arange(100, 300)[None]
    return scores, procedure.thresholds(calibration, test, 0.2, np.random.default_rng(0))[0]


@pytest.mark.parametrize("name", ["rlcp", "callcp", "baselcp"])
def test_the_bandwidth_gives_the_effective_sample_size(name):
    assert np.median(localized(name, ess=20)[1].ess) == pytest.approx(20, rel=0.35)


@pytest.mark.parametrize("name", ["callcp", "baselcp"])
def test_gaussian_procedures_keep_what_their_definitions_keep(name):
    scores, found = localized(name, bandwidth=2, smoothed=False)
    kernel = np.exp(-cdist(INPUTS["embeddings"], INPUTS["embeddings"], "sqeuclidean") / 8)
    for node in range(100, 120):
        among = kernel[np.ix_([*range(100), node], [*range(100), node])]
        for candidate in np.arange(-1, 22) / 20:
            bag = np.append(scores, candidate)
            ranks = (among * (bag < bag[:, None])).sum(axis=1) / among.sum(axis=1)
            p_value = np.mean(ranks >= ranks[-1]) if name == "callcp" else 1 - ranks[-1]
            assert found[node - 100].keep(candidate) == (p_value > 0.2)


def thresholds_of(name, splits=1, **options):
    rng = np.random.default_rng(0)
    nodes = np.stack([rng.permutation(60)[:40] for _ in range(splits)])
    calibration = Calibration.sorted(nodes, rng.random(nodes.shape))
    procedure = INPUTS.call(METHODS.get(name).function, options)
    return procedure.thresholds(calibration, np.tile(np.arange(60, 300), (splits, 1)), 0.2, rng)


@pytest.fixture
def by_rows(monkeypatch):
    """Calling it makes every graph large, and its table of weights come in pieces."""

    def switch():
        monkeypatch.setattr(anchored, "_reads_rows", lambda *_: True)
        monkeypatch.setattr(anchored, "_TABLE_ENTRIES", 4_000)

    return switch


@pytest.mark.parametrize("splits", [1, 3])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("naps", {"min_neighbors": 3, "weighting": "geometric", "capped": True}),
        ("graph_blind", {}),
        ("graphlcp_no_densify", {"steps": 2}),  # no walk is long enough to be estimated
        ("graphlcp", {"precision": "double"}),
    ],
)
def test_reading_the_kernel_by_rows_changes_no_threshold(by_rows, name, options, splits):
    expected = thresholds_of(name, splits, **options)
    by_rows()
    found = thresholds_of(name, splits, **options)
    assert len(np.unique(expected.value[np.isfinite(expected.value)])) > 5
    np.testing.assert_array_equal(found.limit, expected.limit)
    np.testing.assert_allclose(found.ess, expected.ess, rtol=1e-5)


@pytest.mark.parametrize("options", [{}, {"moving": True, "locality": 0.5}, {"restart": 0.1}])
def test_estimated_own_weights_change_few_thresholds(by_rows, options):
    expected = thresholds_of("graphlcp", 3, **options)
    by_rows()
    assert np.mean(thresholds_of("graphlcp", 3, **options).limit != expected.limit) < 0.02


@pytest.mark.parametrize("hub", [False, True])
def test_estimated_entries_have_no_bias(hub):
    star = [np.zeros(299, int), np.arange(1, 300)]
    edges = np.hstack([GRAPH.edge_index, star]) if hub else GRAPH.edge_index
    weights = np.random.default_rng(0).uniform(0.2, 3, edges.shape[1])
    adjacency = Graph.from_edge_index(edges, 300, edge_weight=weights).adjacency()
    kernel = PageRank(adjacency, walk_lengths(0.4, 30))
    powers = (np.linalg.matrix_power(kernel.transitions.toarray(), t) for t in range(31))
    exact = sum(chance * power for chance, power in zip(kernel.lengths, powers, strict=True))
    rows, columns = np.divmod(np.arange(0, 300 * 300, 7), 300)
    errors = kernel.paired(rows, columns) - exact[rows, columns]
    assert abs(errors.mean()) < 0.005 * exact.mean()
    assert np.abs(errors).mean() < 0.05 * exact.mean()


@pytest.mark.parametrize("name", ["snaps", "graphlcp_no_pca"])
def test_a_method_of_all_pairs_refuses_a_huge_graph(monkeypatch, name):
    monkeypatch.setattr(all_pairs, "MOST_NODES", 299)
    inputs = INPUTS.with_values(embeddings=np.tile(INPUTS["embeddings"], 13))
    with pytest.raises(InapplicableError, match="at most 299 nodes, but there are 300"):
        inputs.call(METHODS.get(name).function)
