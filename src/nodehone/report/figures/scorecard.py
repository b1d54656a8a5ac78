"""Each published claim and figure beside ours."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from nodehone.metrics.catalog import Metric
from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.leaderboard import heading_of, mean_and_spread, number_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.tables import Bold, Table, TableCell

_VERDICTS = ("reproduced", "differs", "not run", "not comparable")
_NAMES = ("Data set", "Backbone", "Corruption", "Method", "Metric", "Verdict", "Note")
_NUMBERS = ("Published", "Ours", "n", "Difference", "Tolerance")
_CLAIM_VERDICTS = ("supported", "smaller than published", "contradicted", "inconclusive", "not run")
_CLAIM_NAMES = ("Claim", "Data set", "Measured on", "Metric", "Verdict", "Note")
_RULES = {
    ("higher", "lower"): "A lead is a paired difference, with its 95% interval. It is supported if "
    "that excludes 0, and smaller than published if it falls short of the paper's figure too. It "
    "is contradicted if the interval lies on the other side of 0.",
    ("holds", "breaks"): "A coverage is shown as its distance from the target, with a band of four "
    "standard errors.",
}
_CLAIM_NUMBERS = ("Published", "Ours", "Interval", "n")


@exhibits
def claims(reader: ExperimentReader) -> Iterator[Exhibit]:
    """One table for each paper whose claims this experiment tests."""
    tested = reader.query("FROM claims WHERE experiment = $experiment ORDER BY position")
    for paper, rows in tested.groupby("paper", sort=False):
        title = f"Claims of {paper}: {_tally(rows.verdict, _CLAIM_VERDICTS)}"
        body = [_claim_row(row, reader.metric(str(row.metric))) for row in rows.itertuples()]
        yield Exhibit(
            f"claims_{paper}",
            " ".join(rule for kind, rule in _RULES.items() if rows.expect.isin(kind).any()),
            Table(title, [*_CLAIM_NAMES, *_CLAIM_NUMBERS], body, len(_CLAIM_NAMES)),
        )


@exhibits
def scorecard(reader: ExperimentReader) -> Iterator[Exhibit]:
    """One table for each paper that has figures for this experiment."""
    figures = reader.query("FROM reproduction WHERE experiment = $experiment ORDER BY position")
    metrics = {name: reader.metric(name) for name in figures.metric.unique()}
    for paper, rows in figures.groupby("paper", sort=False):
        tally = _tally(rows.verdict, _VERDICTS)
        body = [_row(row, metrics[str(row.metric)]) for row in rows.itertuples()]
        yield Exhibit(
            f"scorecard_{paper}",
            f"Published figures ({'; '.join(rows.source.unique())}) beside ours: the mean and "
            "standard deviation over n splits, or over seeds where there is one split. A figure "
            "is reproduced if the difference is within its tolerance.",
            Table(f"Scorecard of {paper}: {tally}", [*_NAMES, *_NUMBERS], body, len(_NAMES)),
        )


def _tally(verdicts: pd.Series, order: tuple[str, ...]) -> str:
    counts = verdicts.value_counts()
    return ", ".join(f"{counts[name]} {name}" for name in order if name in counts)


def _claim_row(row: Any, metric: Metric) -> list[TableCell]:
    sides = f"{row.method} on {row.backbone}"
    if pd.notna(row.baseline):
        sides += f", against {row.baseline} on {row.baseline_backbone}"
    published, ours, low, high = (
        number_text(value, metric, sign="+")
        for value in (row.published, row.measured, row.ci_low, row.ci_high)
    )
    return [
        row.claim,
        row.dataset,
        sides,
        heading_of(metric),
        Bold(row.verdict) if row.verdict == "contradicted" else row.verdict,
        row.note if pd.notna(row.note) else "",
        published,
        ours,
        low and f"{low} to {high}",
        f"{row.n:.0f}" if ours else "",
    ]


def _row(row: Any, metric: Metric) -> list[TableCell]:
    return [
        row.dataset,
        row.backbone,
        "none" if row.corruption == "none" else f"{row.corruption} {row.severity:g}",
        row.method,
        heading_of(metric),
        Bold(row.verdict) if row.verdict == "differs" else row.verdict,
        row.note if pd.notna(row.note) else "",
        number_text(row.published, metric),
        mean_and_spread(row.measured, row.sd, metric),
        f"{row.n:.0f}" if pd.notna(row.measured) else "",
        number_text(row.difference, metric, sign="+"),
        number_text(row.tolerance, metric),
    ]
