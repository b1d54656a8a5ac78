"""How often ``comparisons`` names a winner, in simulated studies on overlapping splits.

A run draws a new graph of 500 nodes and ten random 60/20/20 splits of it. Every method sees its
own feature, of equal worth unless a gain is planted, and learns a threshold from the labels of
the split. A run is stored as a severity, so that one database holds them all.
"""

import numpy as np
import pytest
from fabricated import Score, fabricate
from scipy import stats

from nodehone.metrics.jackknife import jackknife_of_mean
from nodehone.stats.replicates import corrected_t

from support import query

RUNS, SPLITS, NODES, TEST_NODES = 1_000, 10, 500, 100


def hits_of(rng, separations):
    """Hits [method, split, run, node] of classes ``separations`` apart, and each split's nodes."""
    positive = rng.random((RUNS, NODES)) < 0.5
    gaps = np.reshape(separations, (-1, 1, 1))
    feature = gaps * positive + rng.normal(size=(len(gaps), RUNS, NODES))
    hits, tested = [], []
    for _ in range(SPLITS):
        test, known = np.split(rng.permutation(NODES), [TEST_NODES])
        means = [
            np.mean(feature[..., known], axis=-1, where=positive[:, known] == side, keepdims=True)
            for side in (False, True)
        ]
        hits.append((feature[..., test] > sum(means) / 2) == positive[:, test])
        tested.append(test)
    return np.stack(hits, axis=1), tested


@pytest.fixture(scope="module")
def drawn():
    rng = np.random.default_rng(0)
    # Separations of 1.35 and 2.07 give accuracies of 0.75 and 0.85.
    designs = {"equal": [1.35] * 2, "four equal": [1.35] * 4, "planted": [1.35, 2.07]}
    return {name: hits_of(rng, separations) for name, separations in designs.items()}


@pytest.fixture(scope="module")
def simulated(tmp_path_factory, drawn):
    """Results without jackknives, as older shards have them."""
    values = {name: hits.mean(axis=-1) for name, (hits, _) in drawn.items()}
    scores = [
        Score(f"method{method}", value, split, severity=run, dataset=name)
        for name, table in values.items()
        for (method, split, run), value in np.ndenumerate(table)
    ]
    return fabricate(tmp_path_factory.mktemp("results"), scores), values


@pytest.fixture(scope="module")
def with_nodes(tmp_path_factory, drawn):
    """The same runs with jackknives, as the data sets "equal 3", "planted 10" and so on."""
    scores = []
    for name in ("equal", "planted"):
        hits, tested = drawn[name]
        for method, split, run in np.ndindex(hits.shape[:3]):
            own = hits[method, split, run]
            score = Score(f"method{method}", own.mean(), split, severity=run)
            score = score._replace(jackknife=jackknife_of_mean(own, tested[split]))
            scores += [score._replace(dataset=f"{name} {n}") for n in (3, 10) if split < n]
    return fabricate(tmp_path_factory.mktemp("results"), scores)


def share_of_runs(results, dataset, condition):
    sql = f"SELECT count(DISTINCT severity) FROM comparisons WHERE dataset = ? AND {condition}"
    return query(results, sql, dataset)[0][0] / RUNS


def test_equal_methods_rarely_have_a_winner(simulated):
    results, values = simulated
    assert 0.03 <= share_of_runs(results, "equal", "winner IS NOT NULL") <= 0.06
    uncorrected = stats.ttest_rel(*values["equal"]).pvalue
    assert np.mean(uncorrected < 0.05) > 0.2


def test_more_methods_do_not_bring_more_winners(simulated):
    results, _ = simulated
    assert share_of_runs(results, "four equal", "winner IS NOT NULL") <= 0.06
    assert share_of_runs(results, "four equal", "p_value < 0.05") > 0.15


def test_a_planted_gain_is_found_and_covered(simulated):
    results, _ = simulated
    assert share_of_runs(results, "planted", "winner = 'method1'") > 0.8
    assert share_of_runs(results, "planted", "winner = 'method0'") == 0
    assert share_of_runs(results, "planted", "0.1 BETWEEN ci_low AND ci_high") >= 0.93


@pytest.mark.parametrize("splits", [3, 10])
def test_with_their_nodes_equal_methods_rarely_have_a_winner(with_nodes, splits):
    assert share_of_runs(with_nodes, f"equal {splits}", "covers = 'nodes and splits'") == 1
    assert 0 < share_of_runs(with_nodes, f"equal {splits}", "winner IS NOT NULL") <= 0.06


@pytest.mark.parametrize("splits", [3, 10])
def test_the_nodes_find_a_planted_gain_more_often_than_the_splits_alone(with_nodes, drawn, splits):
    worse, better = drawn["planted"][0].mean(axis=-1)[:, :splits]
    gains = better - worse
    _, p_values = corrected_t(gains.mean(axis=0), gains.std(axis=0, ddof=1), splits, 0.25, 0.05)
    found = share_of_runs(with_nodes, f"planted {splits}", "winner = 'method1'")
    assert found > np.mean(p_values < 0.05)
    assert share_of_runs(with_nodes, f"planted {splits}", "0.1 BETWEEN ci_low AND ci_high") >= 0.93
