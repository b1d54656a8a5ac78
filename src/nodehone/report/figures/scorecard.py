"""Each published figure beside ours."""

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


@exhibits
def scorecard(reader: ExperimentReader) -> Iterator[Exhibit]:
    """One table for each paper that has figures for this experiment."""
    figures = reader.query("FROM reproduction WHERE experiment = $experiment ORDER BY position")
    metrics = {name: reader.metric(name) for name in figures.metric.unique()}
    for paper, rows in figures.groupby("paper", sort=False):
        counts = rows.verdict.value_counts()
        tally = ", ".join(f"{counts[name]} {name}" for name in _VERDICTS if name in counts)
        body = [_row(row, metrics[str(row.metric)]) for row in rows.itertuples()]
        yield Exhibit(
            f"scorecard_{paper}",
            f"Published figures ({'; '.join(rows.source.unique())}) beside ours: the mean and "
            "standard deviation over n splits, or over seeds where there is one split. A figure "
            "is reproduced if the difference is within its tolerance.",
            Table(f"Scorecard of {paper}: {tally}", [*_NAMES, *_NUMBERS], body, len(_NAMES)),
        )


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
