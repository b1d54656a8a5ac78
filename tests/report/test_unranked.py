import math

from fabricated import Score, fabricate

from nodehone.execution.rendering import render_all
from nodehone.store.records import Manifest

from support import query


def test_the_report_shows_a_method_without_a_rank(tmp_path):
    failing = {"accuracy": 0.9, "coverage": 0.5, "expected_coverage": 0.9, "coverage_error": 0.01}
    scores = [Score("reckless", value, metric=metric) for metric, value in failing.items()]
    fabricate(tmp_path, [Score("sound", 0.5), *scores])
    assert [error for _, error in render_all(tmp_path, Manifest.read_all(tmp_path)) if error] == []
    assert "under-covers" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_method_cannot_win_on_the_splits_in_which_its_intervals_are_finite(tmp_path):
    lengths = {"steady": [2.0, 2.1, 2.2], "wild": [1.0, 1.1, math.inf]}
    scores = [
        Score(method, length, metric="interval_length", split=split)
        for method, by_split in lengths.items()
        for split, length in enumerate(by_split)
    ]
    fabricate(tmp_path, scores, metrics=("interval_length",))
    sql = "SELECT method, rank, unranked_because FROM leaderboard ORDER BY method"
    assert query(tmp_path, sql) == [("steady", 1, None), ("wild", None, "infinite intervals")]
