"""The views of differences and ranks, on one database of chosen scores and on a real study."""

from itertools import combinations, product

import numpy as np
import pytest
from fabricated import Score, fabricate, over

from nodehone.stats.replicates import corrected_interval, critical_difference, holm
from nodehone.store.shards import ShardWriter

from support import TINY_MLP, query, run_study, tiny_experiment

SPLITS = {
    "none": [0.60, 0.63, 0.58, 0.61, 0.62],
    "best": [0.80, 0.82, 0.79, 0.80, 0.83],
    "close": [0.81, 0.79, 0.79, 0.81, 0.80],
}
ELSEWHERE = {"labelled": [0.90, 0.93, 0.88, 0.92, 0.92]}
GRAPHS = {"a": [0.9, 0.8, 0.8], "b": [0.7, 0.8, 0.6], "c": [0.9, 0.5, 0.6]}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    scores = [
        *over("split", SPLITS),
        *over("split", ELSEWHERE, league="reads training labels"),
        *over("split", SPLITS, metric="nll"),
        *over("split", SPLITS, metric="undirected"),
        *over("split", {"none": SPLITS["best"]}, backbone="gcn"),
        *over("seed", SPLITS, dataset="one split"),
        *over("draw", SPLITS, dataset="one run"),
        *over("split", {"a": [0.5, 0.6, 0.7], "b": [0.5, 0.6, 0.7]}, dataset="same"),
        *over("split", {"a": [0.5, 0.6, 0.7], "b": [0.4, 0.5, 0.6]}, dataset="constant"),
        *over("split", {"a": [0.5, np.nan, 0.7], "b": [0.4, 0.1, 0.5]}, dataset="gap"),
        *(
            Score(method, value, dataset=dataset, backbone="ranks")
            for dataset, values in GRAPHS.items()
            for method, value in zip("xyz", values, strict=True)
        ),
        Score("on one graph", 1.0, dataset="a", backbone="ranks"),
    ]
    return fabricate(tmp_path_factory.mktemp("results"), scores)


def compared(results, columns, dataset="graph", pair=("best", "close"), metric="accuracy"):
    where = "dataset = ? AND method = ? AND baseline = ? AND metric = ?"
    (row,) = query(
        results, f"SELECT {columns} FROM comparisons WHERE {where}", dataset, *pair, metric
    )
    return row


@pytest.mark.parametrize(
    "pairs", [[*combinations(SPLITS, 2)], [*product(SPLITS, ELSEWHERE)]], ids=["within", "between"]
)
def test_every_pair_has_the_corrected_interval_and_holms_p_in_its_leagues(results, pairs):
    values = SPLITS | ELSEWHERE
    raw = [corrected_interval(np.subtract(values[a], values[b]), 20, 80) for a, b in pairs]
    columns = "difference, ci_low, ci_high, p_value, p_adjusted"
    for pair, one, p in zip(pairs, raw, holm([one.p_value for one in raw]), strict=True):
        assert compared(results, columns, pair=pair) == pytest.approx((*one, p))
        mirrored = (-one.difference, -one.high, -one.low, one.p_value, p)
        assert compared(results, columns, pair=pair[::-1]) == pytest.approx(mirrored)


def test_simultaneous_intervals_share_the_error_among_three_pairs(results):
    wide = corrected_interval(np.subtract(SPLITS["best"], SPLITS["close"]), 20, 80, 1 - 0.05 / 3)
    assert compared(results, "simultaneous_low, simultaneous_high") == pytest.approx(wide[1:3])


@pytest.mark.parametrize(
    ("metric", "winner"), [("accuracy", "best"), ("nll", "none"), ("undirected", None)]
)
def test_the_winner_follows_the_metrics_direction(results, metric, winner):
    for pair in [("best", "none"), ("none", "best")]:
        assert compared(results, "winner, significant", pair=pair, metric=metric) == (winner, True)
    assert compared(results, "winner, significant", metric=metric) == (None, False)


def test_one_split_is_a_plain_t_test_over_seeds(results):
    plain = corrected_interval(np.subtract(SPLITS["best"], SPLITS["close"]), 0, 1)
    assert compared(results, "ci_low, ci_high", "one split") == pytest.approx(plain[1:3])
    assert compared(results, "spread_over, n", "one split") == ("seeds", 5)


def test_draws_are_no_replicates(results):
    columns = "n, ci_low, p_adjusted, significant"
    assert compared(results, columns, "one run", ("best", "none")) == (1, None, None, False)


def test_what_was_not_tested_is_not_tied(results):
    board = "SELECT method, tied_with_best FROM leaderboard WHERE dataset = 'one run' ORDER BY ALL"
    assert query(results, board) == [("best", True), ("close", None), ("none", None)]


def test_an_interval_says_what_it_covers(results):
    covers = [compared(results, "covers", name) for name in ("graph", "one split", "one run")]
    assert covers == [("splits",), ("seeds",), (None,)]


def test_differences_without_spread(results):
    columns = "difference, ci_low, ci_high, p_adjusted"
    assert compared(results, columns, "same", "ab") == (0, 0, 0, 1)
    assert compared(results, columns, "constant", "ab") == (pytest.approx(0.1), None, None, 0.25)


def test_a_missing_value_takes_its_partner_out(results):
    assert compared(results, "difference, n", "gap", "ab") == pytest.approx((0.15, 2))


def test_leagues_have_their_own_best_and_ties(results):
    board = query(
        results,
        "SELECT method, rank, tied_with_best FROM leaderboard WHERE dataset = 'graph' "
        "AND backbone = 'mlp' AND metric = 'accuracy' ORDER BY ALL",
    )
    assert board == [
        ("best", 1, True),
        ("close", 2, True),
        ("labelled", 1, True),
        ("none", 3, False),
    ]


def test_backbones_are_compared_under_one_method(results):
    rows = query(
        results,
        "SELECT method, baseline, winner, difference, ci_low, ci_high, p_adjusted "
        "FROM backbone_comparisons WHERE backbone = 'gcn'",
    )
    ((method, baseline, winner, *numbers),) = rows
    assert (method, baseline, winner) == ("none", "mlp", "gcn")
    expected = corrected_interval(np.subtract(SPLITS["best"], SPLITS["none"]), 20, 80)
    assert numbers == pytest.approx(expected)


def test_mean_ranks_share_ties_and_leave_out_a_method_that_misses_a_graph(results):
    rows = query(
        results,
        "SELECT method, mean_rank * datasets, critical_difference FROM mean_ranks "
        "WHERE backbone = 'ranks' ORDER BY ALL",
    )
    gap = pytest.approx(critical_difference(3, 3))
    assert rows == [("x", 1 + 2 + 1, gap), ("y", 2.5 + 1 + 3, gap), ("z", 2.5 + 3 + 2, gap)]


def test_shards_without_jackknives_take_the_split_sizes_of_their_study(tmp_path, monkeypatch):
    monkeypatch.setattr(ShardWriter, "add_jackknives", lambda *_: None)
    experiment = tiny_experiment(
        splits=3,
        split={"name": "random", "train": 0.4, "val": 0.2},
        backbones=[TINY_MLP],
        methods=["none", "appnp"],
    )
    run_study(tmp_path, experiment)
    scores = query(
        tmp_path,
        "SELECT list(value ORDER BY split) FROM results WHERE part = 'test' AND metric = 'nll' "
        "GROUP BY method ORDER BY method",
    )
    expected = corrected_interval(np.subtract(*scores).ravel(), 60, 90)
    columns = "difference, ci_low, ci_high, p_adjusted"
    assert compared(tmp_path, columns, "csbm", ("appnp", "none"), "nll") == pytest.approx(expected)
