"""How often ``comparisons`` names a winner, in simulated studies on overlapping splits.

A run draws a new graph of 500 nodes and ten random 60/20/20 splits of it. Every method sees its
own feature, of equal worth unless a gain is planted, and learns a threshold from the labels of
the split. A run is stored as a severity, so that one database holds them all.
"""

import numpy as np
import pytest
from fabricated import Score, fabricate
from scipy import stats

from support import query

RUNS, SPLITS, NODES, TEST_NODES = 1_000, 10, 500, 100


def accuracies(rng, separations):
    """Test accuracy [method, split, run] for classes that lie ``separations`` deviations apart."""
    positive = rng.random((RUNS, NODES)) < 0.5
    gaps = np.reshape(separations, (-1, 1, 1))
    feature = gaps * positive + rng.normal(size=(len(gaps), RUNS, NODES))
    scores = []
    for _ in range(SPLITS):
        test, known = np.split(rng.permutation(NODES), [TEST_NODES])
        means = [
            np.mean(feature[..., known], axis=-1, where=positive[:, known] == side, keepdims=True)
            for side in (False, True)
        ]
        scores.append(np.mean((feature[..., test] > sum(means) / 2) == positive[:, test], axis=-1))
    return np.stack(scores, axis=1)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    rng = np.random.default_rng(0)
    # Separations of 1.35 and 2.07 give accuracies of 0.75 and 0.85.
    designs = {"equal": [1.35] * 2, "four equal": [1.35] * 4, "planted": [1.35, 2.07]}
    values = {name: accuracies(rng, separations) for name, separations in designs.items()}
    scores = [
        Score(f"method{method}", value, split, severity=run, dataset=name)
        for name, table in values.items()
        for (method, split, run), value in np.ndenumerate(table)
    ]
    return fabricate(tmp_path_factory.mktemp("results"), scores), values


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
