"""What sets are measured by."""

import numpy as np
import pytest
from scipy.stats import betabinom, chisquare

from nodehone.conformal.outcomes import Outcomes, draw_splits
from nodehone.conformal.procedure import Calibration, NodeWeighted
from nodehone.conformal.quantile import Thresholds
from nodehone.conformal.scores import Band, ClassScores
from nodehone.core.dataset import Dataset
from nodehone.metrics.coverage import coverage_sd
from nodehone.metrics.groups import clustering, group_coverage, local_homophily, thirds
from nodehone.metrics.slabs import held_out_in_worst_slab, worst_slab


def thresholds_of(*values):
    return Thresholds(np.array([values]), np.ones((1, len(values)), bool), np.full((1, 1), 7.0))


def test_set_metrics_by_hand():
    scores = ClassScores(np.tile([0.1, 0.5, 0.9], (6, 1)))
    true = scores.of(np.arange(6), np.array([0, 1, 1, 2, 0, 0]))
    found = thresholds_of(0.1, 0.1, 0.5, np.inf, 0.0, np.nan)
    assert Outcomes.of(scores, true, np.arange(6)[None], found).metrics() == pytest.approx(
        {
            "coverage": 3 / 5,
            "set_size": 7 / 5,
            "singleton_hit": 1 / 5,
            "ess": 7,
            "empty_share": 1 / 5,
            "trivial_share": 1 / 5,
            "declined_share": 1 / 6,
        }
    )


def test_interval_metrics_by_hand():
    band, nodes = Band(np.zeros(4), np.ones(4)), np.arange(4)
    found = thresholds_of(0.5, 2.0, np.inf, -1.0)
    metrics = Outcomes.of(band, band.of(nodes, np.full(4, 2.0)), nodes[None], found).metrics(2)
    assert metrics == pytest.approx(
        {
            "coverage": 0.5,
            "empty_share": 0.25,
            "trivial_share": 0.25,
            "declined_share": 0,
            "interval_length": 3.5,
            "relative_length": 1.75,
            "ess": 7,
            "finite_length": 7 / 3,
            "relative_finite_length": 7 / 6,
        }
    )


@pytest.mark.parametrize(
    ("n", "m", "rank", "sd"),
    [(19, 100, 18, 0.0717), (140, 1000, 127, 0.0268), (500, 1000, 451, 0.0164)],
)
def test_spread_of_one_split(n, m, rank, sd):
    assert coverage_sd(rank / (n + 1), n, m) == pytest.approx(sd, abs=5e-5)
    assert betabinom(m, rank, n + 1 - rank).std() / m == pytest.approx(sd, abs=5e-5)


def test_split_conformal_follows_the_beta_binomial_law():
    rng = np.random.default_rng(0)
    scores = rng.random(50)
    nodes, test = draw_splits(np.arange(50), 9, 6, 5_000, rng)
    calibration = Calibration.sorted(nodes, scores[nodes])
    found = NodeWeighted(smoothed=False).thresholds(calibration, test, 0.3, rng)
    counts = np.bincount(found.keep(scores[test]).sum(axis=1))
    assert chisquare(counts, 5_000 * betabinom(6, 7, 3).pmf(np.arange(7))).pvalue > 1e-3


def test_stratified_calibration_takes_classes_in_turn():
    classes = np.repeat([0, 1, 2], [50, 20, 2])
    nodes, test = draw_splits(np.arange(72), 12, 30, 3, np.random.default_rng(0), classes)
    for calibrating, tested in zip(nodes, test, strict=True):
        assert np.bincount(classes[calibrating]).tolist() == [5, 5, 2]
        assert len({*calibrating, *tested}) == 42


@pytest.mark.parametrize("seed", range(5))
def test_the_slab_search_finds_the_worst_window(seed):
    rng = np.random.default_rng(seed)
    projections, covered = rng.normal(size=(4, 50)), rng.random(50) < 0.7
    rows = covered[projections.argsort(axis=1)]
    worst = min(row[a:b].mean() for row in rows for a in range(41) for b in range(a + 10, 51))
    direction, low, high = worst_slab(projections, covered, 0.2)
    inside = (low <= projections[direction]) & (projections[direction] <= high)
    assert inside.sum() >= 10
    assert covered[inside].mean() == pytest.approx(worst)


def test_held_out_slabs_are_unbiased_and_find_a_real_gap():
    rng = np.random.default_rng(0)
    even, uneven = [], []
    for _ in range(60):
        points, draws = rng.normal(size=(20, 1_000)), rng.random(1_000)
        for rates, chance in [(even, 0.9), (uneven, np.where(points[3] > 0.8, 0.5, 1))]:
            covered = draws < chance
            rates.append(covered[held_out_in_worst_slab(points, covered)].mean())
    assert np.mean(even) == pytest.approx(0.9, abs=0.02)
    assert np.mean(uneven) == pytest.approx(0.5, abs=0.04)


def test_node_statistics_by_hand():
    edges = [[0, 0, 1, 2, 2], [1, 2, 2, 3, 4]]
    classes = Dataset.of(np.ones((6, 1)), np.array([0, 0, 1, 1, -1, 0]), edges)
    np.testing.assert_allclose(clustering(classes.graph, np.arange(6)), [1, 1, 1 / 6, 0, 0, 0])
    np.testing.assert_allclose(local_homophily(classes), [0.5, 0.5, 1 / 3, 1, np.nan, np.nan])
    values = Dataset.of(np.ones((6, 1)), np.array([0.0, 1, 3, 3, np.nan, 0]), edges)
    np.testing.assert_allclose(local_homophily(values)[:4], [-2, -1.5, -5 / 3, 0])


def test_thirds_keep_equal_values_together():
    assert thirds(np.array([3, 1, 2, 6, 5, 4, np.nan])).tolist() == [1, 0, 0, 2, 2, 1, -1]
    assert thirds(np.array([0.0, 1, 1, 1, 1, 1, 1, 1, 1])).tolist() == [0] + [1] * 8


def test_small_groups_are_left_out_however_often_they_are_tested():
    groups, tested = np.repeat([0, 1, 2, -1], [40, 29, 30, 50]), np.tile(np.arange(149), 3)
    found = group_coverage(groups, tested, tested >= 10)
    assert [part.tolist() for part in found] == [[0, 2], [0.75, 1], [40, 30]]
