"""The view ``claims``: a verdict rests on the paired difference, and never on the levels."""

import numpy as np
import pandas as pd
import pytest
from fabricated import Score, fabricate, over
from scipy import stats

from nodehone.metrics.catalog import METRICS
from nodehone.report.conclusion import conclusion
from nodehone.report.figures.scorecard import claims
from nodehone.report.reader import ExperimentReader
from nodehone.report.tables import as_markdown
from nodehone.store.database import open_database
from nodehone.store.papers import read_table

from support import preset_cells, query

BASE = np.array([0.80, 0.84, 0.78, 0.82, 0.81])
WOBBLE = np.array([1, -1, 2, -2, 0]) / 1000
LEADS = {
    "leads": 0.02 + WOBBLE,
    "level": WOBBLE,
    "same": 0 * WOBBLE,
    "trails": WOBBLE - 0.02,
    "slight": 0.005 + WOBBLE,
    "noisy": 0.02 + 30 * WOBBLE,
}
COVERAGES = {"valid": (0.902, 0.002), "drifts": (0.96, 0.002), "vague": (0.9, 0.01)}
LEAD = {
    "paper": "paper",
    "experiment": "made",
    "dataset": "graph",
    "corruption": "gaussian",
    "severity": 0,
    "metric": "accuracy",
    "backbone": "mlp",
    "baseline_backbone": "mlp",
    "baseline": "none",
    "expect": "higher",
    "published": 0.02,
    "comparable": True,
    "note": "",
    "control": "",
    "lacking": "",
}
COVERAGE = {"metric": "coverage", "baseline_backbone": "", "baseline": "", "published": np.nan}
# Each claim, how it differs from a lead of two points over `none`, and its right verdict.
CASES = {
    "a lead": ({"method": "leads"}, "supported"),
    "no lead": ({"method": "level"}, "inconclusive"),
    "no lead, no figure": ({"method": "level", "published": np.nan}, "inconclusive"),
    "no lead, another split": ({"method": "level", "comparable": False}, "inconclusive"),
    "no change": ({"method": "same"}, "inconclusive"),
    "no change, no figure": ({"method": "same", "published": np.nan}, "inconclusive"),
    "a loss": ({"method": "trails", "published": np.nan}, "contradicted"),
    "lower is claimed": ({"method": "trails", "expect": "lower", "published": -0.02}, "supported"),
    "lower is untrue": ({"method": "leads", "expect": "lower", "published": -0.02}, "contradicted"),
    "a quarter of the lead": ({"method": "slight"}, "smaller than published"),
    "a wide interval": ({"method": "noisy"}, "inconclusive"),
    "another backbone": ({"method": "none", "backbone": "gcn"}, "supported"),
    "a control": ({"method": "leads", "control": "slight"}, "supported"),
    "one run": ({"method": "once"}, "inconclusive"),
    "a lead without coverage": ({"method": "drifts"}, "inconclusive"),
    "absent": ({"method": "absent", "comparable": False, "lacking": "Atlas"}, "not run"),
    "absent baseline": ({"method": "drifts", "baseline": "absent"}, "not run"),
    "holds": (COVERAGE | {"method": "valid", "expect": "holds"}, "supported"),
    "does not hold": (COVERAGE | {"method": "drifts", "expect": "holds"}, "contradicted"),
    "breaks": (COVERAGE | {"method": "drifts", "expect": "breaks"}, "supported"),
    "does not break": (COVERAGE | {"method": "valid", "expect": "breaks"}, "inconclusive"),
    "a wide band": (COVERAGE | {"method": "vague", "expect": "holds"}, "inconclusive"),
    "absent coverage": (COVERAGE | {"method": "absent", "expect": "breaks"}, "not run"),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    rows = [LEAD | {"claim": claim} | changes for claim, (changes, _) in CASES.items()]
    accuracies = {name: BASE + lead for name, lead in LEADS.items()}
    scores = over("seed", accuracies | {"none": BASE, "drifts": accuracies["leads"]})
    scores += over("seed", {"none": accuracies["leads"]}, backbone="gcn")
    # With the nodes' jackknives, even one run has an interval.
    still = np.tile([1e-5, -1e-5], 32)
    scores = [
        score._replace(jackknife=0 * still) if score.method == "none" else score for score in scores
    ]
    scores.append(Score("once", BASE[0] + 0.02, jackknife=still))
    scores += over("seed", {"leads": [0.35] * 5}, metric="trivial_share")
    for method, (coverage, error) in COVERAGES.items():
        values = {"coverage": coverage, "coverage_error": error, "expected_coverage": 0.9}
        scores += [Score(method, value, metric=metric) for metric, value in values.items()]
    with pytest.MonkeyPatch.context() as patch:
        tables = {"claims": pd.DataFrame(rows), "published": read_table("published")}
        patch.setattr("nodehone.store.papers.read_table", tables.get)
        return fabricate(tmp_path_factory.mktemp("claims"), scores)


def test_each_verdict(results):
    found = query(results, "SELECT claim, verdict FROM claims")
    assert found == [(claim, verdict) for claim, (_, verdict) in CASES.items()]


def test_a_method_with_no_lead_is_not_supported_though_its_level_is_within_the_lead(results):
    levels = dict(
        query(
            results,
            "SELECT method, mean FROM leaderboard WHERE backbone = 'mlp' AND metric = 'accuracy'",
        )
    )
    assert levels["level"] == pytest.approx(levels["leads"], abs=0.0201)
    sql = "SELECT DISTINCT verdict FROM claims WHERE method IN ('level', 'same') ORDER BY ALL"
    assert query(results, sql) == [("inconclusive",)]
    sql = "SELECT claim FROM claims WHERE note = 'smaller than published' ORDER BY position"
    assert query(results, sql) == [("no lead",), ("no change",)]


def test_the_interval_is_the_paired_one(results):
    sql = "SELECT measured, ci_low, ci_high, n FROM claims WHERE claim = ?"
    paired = stats.ttest_rel(BASE + LEADS["leads"], BASE).confidence_interval()
    for claim in ("a lead", "another backbone"):
        assert query(results, sql, claim)[0] == pytest.approx((0.02, *paired, 5))
    assert query(results, sql, "breaks")[0] == pytest.approx((0.06, 0.052, 0.068, 1))
    assert query(results, sql, "one run")[0][1] > 0.01


def test_the_table_says_why(results):
    with open_database(results) as connection:
        reader = ExperimentReader(connection, "made")
        (exhibit,) = claims(reader)
        assert (
            "6 supported, 3 contradicted, 10 inconclusive and 1 smaller than published"
            in conclusion(reader)[-1]
        )
    text = as_markdown(exhibit.content)
    assert (
        "6 supported, 1 smaller than published, 3 contradicted, 10 inconclusive, 3 not run" in text
    )
    for ending in (
        "supported | 35% of its sets are full; the control slight gains +0.5 | +2.0 | +2.0 |",
        "smaller than published |  | +2.0 | +0.5 | +0.3 to +0.7 | 5 |",
        "inconclusive | over-covers | +2.0 | +2.0 | +1.8 to +2.2 | 5 |",
        "not run | needs Atlas | +2.0 |  |  |  |",
    ):
        assert ending in text


def test_all_five_papers_have_claims_and_an_unrelated_study_runs_none(tmp_path):
    fabricate(tmp_path, over("seed", {"none": BASE}))
    assert query(tmp_path, "SELECT DISTINCT paper, verdict FROM claims ORDER BY ALL") == [
        (paper, "not run") for paper in ("dss", "graphlcp", "inductive", "pts", "scar")
    ]


def test_claims_are_well_formed():
    rows = read_table("claims")
    assert rows.comparable.dtype == bool
    assert (rows[~rows.comparable].note != "").all()
    assert set(rows.metric) <= set(METRICS.entries())
    assert (rows.expect.isin(["holds", "breaks"]) == (rows.baseline == "")).all()
    stated = rows.dropna(subset="published")
    assert (np.sign(stated.published) == stated.expect.map({"higher": 1, "lower": -1})).all()


def test_a_claimed_lead_is_the_difference_of_the_published_figures():
    cell = ["experiment", "dataset", "corruption", "severity", "metric"]
    figures = read_table("published").groupby([*cell, "backbone", "method"]).published.first()
    rows = read_table("claims").dropna(subset="published")
    own, baseline = (
        figures.reindex(pd.MultiIndex.from_frame(rows[cell + side])).to_numpy()
        for side in (["backbone", "method"], ["baseline_backbone", "baseline"])
    )
    both = ~np.isnan(own - baseline)
    assert both.sum() > 40
    assert (own - baseline)[both] == pytest.approx(rows.published[both].to_numpy(), abs=1.5e-4)


def test_both_sides_of_every_claim_are_in_a_preset():
    """A misspelt name would leave a claim "not run" for ever."""
    rows, cell = read_table("claims"), ["experiment", "dataset", "corruption", "severity"]
    named = {
        *rows[[*cell, "backbone", "method"]].itertuples(index=False, name=None),
        *rows.query("baseline != ''")[[*cell, "baseline_backbone", "baseline"]].itertuples(
            index=False, name=None
        ),
    }
    assert named - preset_cells(set(rows.experiment)) == set()
