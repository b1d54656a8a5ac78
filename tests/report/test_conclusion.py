"""The conclusion says what the leaderboard says, and hides nothing that is missing from it."""

from dataclasses import replace

import pytest
from fabricated import Score, fabricate, over

from nodehone.report.conclusion import conclusion
from nodehone.report.leaderboard import not_measured
from nodehone.report.reader import ExperimentReader
from nodehone.report.summary import summary_lines
from nodehone.store.database import build_database, open_database
from nodehone.store.records import Manifest, Record

from support import query

UNDER_COVERING = {"coverage": 0.5, "expected_coverage": 0.9, "coverage_error": 0.01}
LOW, HIGH = [0.50, 0.53, 0.52, 0.51, 0.54], [0.80, 0.81, 0.82, 0.83, 0.84]
NEAR_HIGH = [0.82, 0.79, 0.83, 0.80, 0.85]


def concluded(results):
    with open_database(results) as connection:
        reader = ExperimentReader(connection, "made")
        return " ".join(conclusion(reader)), [r for t in not_measured(reader) for r in t.rows]


def graphs(**values_by_method):
    return [
        Score(method, value, dataset=f"graph{number}")
        for method, values in values_by_method.items()
        for number, value in enumerate(values)
    ]


def mean_ranks(results):
    sql = "SELECT method, avg(rank) FROM leaderboard WHERE metric = 'accuracy' GROUP BY ALL"
    return dict(query(results, sql))


def test_a_leader_that_is_unranked_in_one_setting_still_leads(tmp_path):
    failing = [Score("b", v, dataset="graph2", metric=m) for m, v in UNDER_COVERING.items()]
    fabricate(tmp_path, [*graphs(none=[0.5] * 3, a=[0.7] * 3, b=[0.9] * 3), *failing])
    assert mean_ranks(tmp_path) == pytest.approx({"b": 1, "a": 5 / 3, "none": 8 / 3})
    assert concluded(tmp_path)[0] == (
        "Accuracy: b has the best mean rank, and is first in 2 of 3 settings. It differs from none "
        "by +40.0 points on average; there are too few runs to test that. b has no rank in 1 of "
        "the 3 (under-covers). Of those ranked in all, the best mean rank is that of a: 1.67, "
        "against 1.00."
    )


def test_all_who_share_the_lead_are_named(tmp_path):
    fabricate(tmp_path / "two", graphs(none=[0.5, 0.5], a=[0.7, 0.8], b=[0.8, 0.7]))
    assert mean_ranks(tmp_path / "two") == {"a": 1.5, "b": 1.5, "none": 3}
    assert "a and b share the best mean rank, 1.50." in concluded(tmp_path / "two")[0]
    fabricate(tmp_path / "one", graphs(none=[0.8], a=[0.8], b=[0.7]))
    assert (
        concluded(tmp_path / "one")[0] == "Accuracy: a and none share the first place, with 80.0%."
    )


def test_a_lead_that_only_the_adjustment_removes_is_explained(tmp_path):
    values = {
        "none": [0.60, 0.60, 0.60, 0.60, 0.60],
        "a": [0.62, 0.64, 0.63, 0.66, 0.65],
        "b": [0.66, 0.60, 0.58, 0.62, 0.65],
    }
    fabricate(tmp_path, over("split", values))
    sql = "SELECT ci_low > 0, significant FROM comparisons WHERE method = 'a' AND baseline = 'none'"
    assert query(tmp_path, sql) == [(True, False)]
    assert concluded(tmp_path)[0] == (
        "Accuracy: a is first, with 64.0%. It differs from none by +4.0 points, which is not "
        "significant once adjusted for the number of comparisons. b and none cannot be told from "
        "the first."
    )


def test_failed_jobs_and_a_method_that_declines_every_node_are_named(tmp_path):
    declining = Score("naps", 1.0, dataset="graph0", metric="declined_share")
    fabricate(tmp_path, [*graphs(none=[0.5], a=[0.7], crashing=[0.9]), declining])
    (manifest,) = Manifest.read_all(tmp_path)
    for entry in manifest.entries:
        if entry.method == "crashing" or entry.stage == "split":
            record = Record.read(tmp_path, entry.job)
            replace(record, status="failed", reason="out of memory").write(tmp_path)
            (tmp_path / entry.output).unlink(missing_ok=True)
    build_database(tmp_path)
    text, absent = concluded(tmp_path)
    assert text.startswith("Accuracy: a is first")
    assert text.endswith(
        "The ranking is incomplete: of its jobs, 2 failed (crashing and split). "
        "naps has no value on graph0: it declined every node."
    )
    assert [row[2:] for row in absent] == [
        ["(split)", "failed", "out of memory"],
        ["crashing", "failed", "out of memory"],
        ["naps", "no value", "it declined every node"],
    ]


def test_a_lead_over_an_unranked_baseline_is_still_significant(tmp_path):
    failing = [Score("none", v, metric=m) for m, v in UNDER_COVERING.items()]
    fabricate(tmp_path, [*over("split", {"none": LOW, "a": HIGH}), *failing])
    assert concluded(tmp_path)[0] == (
        "Accuracy: a alone has a rank, with 82.0%. It differs from none by +30.0 points, which is "
        "significant. none has no rank (under-covers)."
    )


def test_the_summary_counts_a_lead_over_an_unranked_baseline(tmp_path):
    failing = [Score("none", v, metric=m) for m, v in UNDER_COVERING.items()]
    fabricate(tmp_path, [*over("split", {"none": LOW, "a": HIGH, "b": NEAR_HIGH}), *failing])
    with open_database(tmp_path) as connection:
        lines = [line.split() for line in summary_lines(ExperimentReader(connection, "made"))]
    assert ["a", "1.00", "82.0", "+30.0", "1", "0"] in lines


def test_a_tie_in_some_settings_is_told(tmp_path):
    close = over("split", {"a": HIGH, "none": NEAR_HIGH}, dataset="close")
    fabricate(tmp_path, [*close, *over("split", {"a": HIGH, "none": LOW}, dataset="clear")])
    assert concluded(tmp_path)[0].endswith("First or tied with the first in 1 of the 2: none.")


def test_an_untrained_backbone_is_named_once_and_counts_in_no_setting(tmp_path):
    scores = graphs(none=[0.5] * 3, a=[0.7] * 3)
    fabricate(tmp_path / "some", scores, best_epochs={("graph0", "mlp"): 1})
    assert concluded(tmp_path / "some")[0] == (
        "Accuracy: a has the best mean rank, and is first in 2 of 2 settings. It differs from none "
        "by +20.0 points on average; there are too few runs to test that. Not ranked, because a "
        "run kept an untrained network: mlp on graph0."
    )
    fabricate(tmp_path / "all", graphs(none=[0.5], a=[0.7]), best_epochs={("graph0", "mlp"): 1})
    assert concluded(tmp_path / "all")[0] == (
        "No method could be ranked. Not ranked, because a run kept an untrained network: mlp on "
        "graph0."
    )


def test_the_best_backbone_is_a_trained_one_and_its_ties_are_told(tmp_path):
    values = {"lucky": [0.9, 0.91, 0.93, 0.9, 0.92], "gcn": HIGH, "gat": NEAR_HIGH, "mlp": LOW}
    scores = [s for name, v in values.items() for s in over("split", {"none": v}, backbone=name)]
    fabricate(tmp_path, scores, best_epochs={("graph", "lucky"): 1})
    assert concluded(tmp_path)[0] == (
        "Accuracy, mean over the settings that all share, the best backbone first: gcn 82.0%, gat "
        "81.8%, mlp 52.0%. gat cannot be told from the first. Not ranked, because a run kept an "
        "untrained network: lucky on graph."
    )
