"""Coverage without sampling: every test node, calibration set and anchor of a six-node graph."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import chisquare

from nodehone.conformal.localization.anchored import Anchored, Identity, Mixture
from nodehone.conformal.localization.gaussian import LocalRanks
from nodehone.conformal.localization.pagerank import PageRank, walk_lengths
from nodehone.conformal.procedure import Calibration, NodeWeighted, Query
from nodehone.core.graph import Sparse

NODES = np.arange(6)
SCORES = np.array([0.9, 0.1, 0.2, 0.2, 0.5, 0.7])
MISCOVERAGE, RESTART, STEPS = 0.3, 0.3, 30

ADJACENCY = np.zeros((6, 6))
ADJACENCY[[0, 0, 0, 0, 4, 1], [1, 2, 3, 4, 5, 2]] = [1, 1, 1, 1, 1, 0.5]
ADJACENCY += ADJACENCY.T
DEGREE = ADJACENCY.sum(axis=1)


def by_iteration(adjacency, restart=RESTART, steps=STEPS):
    kernel, walk = np.eye(len(adjacency)), adjacency / adjacency.sum(axis=1, keepdims=True)
    for _ in range(steps):
        kernel = restart * np.eye(len(adjacency)) + (1 - restart) * kernel @ walk
    return kernel


H = by_iteration(ADJACENCY)
TOP_THREE = H * (np.argsort(np.argsort(-H, axis=1), axis=1) < 3)
TOP_THREE /= TOP_THREE.sum(axis=1, keepdims=True)


def pagerank(**walk):
    return PageRank(Sparse(ADJACENCY), walk_lengths(RESTART, STEPS, **walk))


@dataclass
class Given:
    matrix: np.ndarray

    def entries(self, nodes, anchors):
        return self.matrix[np.ix_(nodes, anchors)]


KERNELS = {
    "pagerank": (pagerank(), H),
    "moving": (pagerank(moving=True), ADJACENCY / DEGREE[:, None] @ H),
    "mixture": (Mixture(pagerank(), 0.6, 6), 0.6 * H + 0.4 / 6),
    "graph-blind": (Mixture(Identity(), 0.4, 6), 0.4 * np.eye(6) + 0.1),
    "top three": (Given(TOP_THREE), TOP_THREE),
}

CASES = [(u, rest) for u in NODES for rest in combinations(np.delete(NODES, u), 3)]
CALIBRATION_NODES = np.array([rest for _, rest in CASES])
CALIBRATION = Calibration.sorted(CALIBRATION_NODES, SCORES[CALIBRATION_NODES])
TEST = np.array([[u] * 6 for u, _ in CASES])
ANCHORS = np.tile(NODES, (len(CASES), 1))


def chance_of_covering(thresholds_at):
    """Over the uniform draw: the node is covered from some draw on, which bisection finds."""
    low, high = np.zeros(TEST.shape), np.ones(TEST.shape)
    for _ in range(48):
        middle = (low + high) / 2
        covered = thresholds_at(middle).keep(SCORES[TEST])
        low, high = np.where(covered, low, middle), np.where(covered, middle, high)
    return 1 - high


def coverage(kernel, anchor_law):
    given = Anchored(kernel, smoothed=True).given
    chances = chance_of_covering(lambda u: given(ANCHORS, CALIBRATION, TEST, MISCOVERAGE, u))
    return (chances * anchor_law[TEST, ANCHORS]).sum(axis=1).mean()


@pytest.mark.parametrize("name", KERNELS)
def test_coverage_is_exact(name):
    assert coverage(*KERNELS[name]) == pytest.approx(0.7, abs=1e-12, rel=0)


def test_the_deterministic_rule_covers_more():
    found = Anchored(pagerank(), smoothed=False).given(
        ANCHORS, CALIBRATION, TEST, MISCOVERAGE, None
    )
    covered = found.keep(SCORES[TEST]) * H[TEST, ANCHORS]
    assert covered.sum(axis=1).mean() == pytest.approx(0.8977, abs=5e-5)


@pytest.mark.parametrize(
    ("weights", "anchor_law", "expected"),
    [
        pytest.param(H.T, H, 0.7846, id="no division by the degree"),
        pytest.param(H.T / (ADJACENCY > 0).sum(axis=1)[:, None], H, 0.7212, id="neighbour count"),
        pytest.param(H, by_iteration(ADJACENCY > 0), 0.6950, id="walk ignores the weights"),
        pytest.param(H, np.eye(6), 0.7377, id="anchor is always the test node"),
    ],
)
def test_known_faults_show(weights, anchor_law, expected):
    assert coverage(Given(weights), anchor_law) == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    "procedure",
    [
        NodeWeighted(smoothed=True),
        LocalRanks(
            np.array([[0.0], [1], [0.3], [0.3], [2], [1.2]]), 0.7, 0, 0, False, smoothed=True
        ),
    ],
    ids=["split", "callcp"],
)
def test_procedures_without_an_anchor_are_exact(procedure):
    chances = chance_of_covering(
        lambda u: procedure.solve(Query(CALIBRATION, TEST, MISCOVERAGE, u, None))
    )
    assert chances.mean() == pytest.approx(0.7, abs=1e-12, rel=0)


@pytest.mark.parametrize("name", [name for name in KERNELS if name != "top three"])
def test_anchors_follow_the_rows_whose_columns_give_the_weights(name):
    kernel, law = KERNELS[name]
    np.testing.assert_allclose(kernel.entries(NODES, NODES), law, atol=1e-14)
    starts = np.repeat(NODES, 20_000)
    counts = np.bincount(6 * starts + kernel.draw(starts, np.random.default_rng(0)))
    assert chisquare(counts, 20_000 * law.ravel(), ddof=5).pvalue > 1e-3


def test_rows_sum_to_one_and_degrees_balance():
    kernel = pagerank().entries(NODES, NODES)
    np.testing.assert_allclose(kernel.sum(axis=1), 1, atol=1e-14)
    np.testing.assert_allclose(DEGREE[:, None] * kernel, DEGREE * kernel.T, atol=1e-14)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (2, np.array([[5, 2, 1], [1, 6, 1], [1, 2, 5]]) / 8),
        (60, np.array([[7, 4, 1], [2, 8, 2], [1, 4, 7]]) / 12),
    ],
)
def test_a_path_by_hand_and_an_isolated_node(steps, expected):
    path = Sparse(([1.0] * 4, ([0, 1, 1, 2], [1, 0, 2, 1])), shape=(4, 4))
    kernel = PageRank(path, walk_lengths(0.5, steps))
    entries = kernel.entries(NODES[:4], NODES[:4])
    np.testing.assert_allclose(entries[:3, :3], expected)
    np.testing.assert_allclose(entries[3], [0, 0, 0, 1])
    assert set(kernel.draw(np.full(50, 3), np.random.default_rng(0))) == {3}


@pytest.mark.parametrize("restart", [0.0, 0.1, 0.4, 1.0])
def test_single_precision_stays_within_1e_5_in_total_variation(restart):
    rng = np.random.default_rng(0)
    weights = np.triu(rng.random((200, 200)) * (rng.random((200, 200)) < 0.02), 1) + np.eye(
        200, k=1
    )
    weights += weights.T
    kernel = PageRank(Sparse(weights), walk_lengths(restart, STEPS), "single")
    batches = np.array_split(np.arange(200), 7)
    entries = np.hstack([kernel.entries(np.arange(200), anchors) for anchors in batches])
    assert np.abs(entries - by_iteration(weights, restart)).sum(axis=1).max() < 1e-5
