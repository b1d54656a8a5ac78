import math

from fabricated import Score, fabricate

from nodehone.execution.rendering import render_all
from nodehone.report.leaderboard import write_leaderboard
from nodehone.report.reader import ExperimentReader
from nodehone.store.database import open_database
from nodehone.store.records import Manifest

from support import TINY_MLP, query, run_study, tiny_experiment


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


def test_a_backbone_that_kept_its_first_epoch_has_no_rank_in_any_task(tmp_path):
    stopped = TINY_MLP | {"label": "stopped", "epochs": 1}
    backbones = [stopped, TINY_MLP | {"label": "brief", "epochs": 3}]
    tasks = {"refine": ["none", "pts"], "calibrate": ["none"], "conformal": ["tps", "aps"]}
    experiments = [
        tiny_experiment(name=task, task=task, methods=methods, backbones=backbones)
        for task, methods in tasks.items()
    ]
    run_study(tmp_path, *experiments)
    sql = """SELECT backbone, count(DISTINCT experiment), count(rank) > 0,
                    bool_and(unranked_because IS NOT DISTINCT FROM 'untrained')
             FROM leaderboard GROUP BY ALL ORDER BY ALL"""
    assert query(tmp_path, sql) == [("brief", 3, True, False), ("stopped", 3, False, True)]
    with open_database(tmp_path) as connection:
        write_leaderboard(ExperimentReader(connection, "refine"), tmp_path / "board.md")
    _, first, second = (tmp_path / "board.md").read_text(encoding="utf-8").split("## ")
    assert ("(untrained)" in first, "**" in first, "**" in second) == (True, False, True)


def test_a_method_with_two_faults_is_listed_once(tmp_path):
    failing = {"accuracy": 0.9, "coverage": 0.5, "expected_coverage": 0.9, "coverage_error": 0.01}
    scores = [Score("reckless", value, metric=metric) for metric, value in failing.items()]
    fabricate(tmp_path, scores, best_epochs={("graph", "mlp"): 1})
    sql = "SELECT unranked_because FROM leaderboard WHERE metric = 'accuracy'"
    assert query(tmp_path, sql) == [("untrained",)]
