"""An experiment's leaderboard as Markdown, LaTeX and CSV."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from nodehone.core.files import write_text
from nodehone.metrics.catalog import Metric
from nodehone.report.reader import ExperimentReader
from nodehone.report.tables import (
    Bold,
    Table,
    TableCell,
    as_csv,
    as_latex,
    as_markdown,
    markdown_text,
)

_LEGEND = (
    "Test nodes: mean ± standard deviation over splits, or over seeds where there is one split. "
    "Bold is first in its league. † cannot be told from the first (paired t test, corrected for "
    "overlapping splits; Holm-adjusted p ≥ 0.05, or too few runs to test)."
)


def write_leaderboard(reader: ExperimentReader, path: Path) -> None:
    """Write ``path`` as Markdown, and the ``.tex`` and ``.csv`` beside it."""
    board = reader.query("FROM leaderboard WHERE experiment = $experiment ORDER BY ALL")
    tables = [*leaderboard_tables(reader, board), *not_measured(reader)]
    heading = f"# {markdown_text(reader.experiment)}\n\n{_LEGEND}\n"
    write_text(path.with_suffix(".csv"), as_csv(board))
    write_text(path.with_suffix(".tex"), "\n".join([f"% {_LEGEND}", *map(as_latex, tables)]))
    write_text(path, "\n".join([heading, *map(as_markdown, tables)]))


def leaderboard_tables(reader: ExperimentReader, board: pd.DataFrame) -> Iterator[Table]:
    """Methods down the side; across, the severities of one metric or else the metrics."""
    methods = reader.names("method")
    for dataset in reader.names("dataset"):
        for backbone in reader.names("backbone"):
            rows = board[(board.dataset == dataset) & (board.backbone == backbone)]
            metrics = [metric for metric in reader.metrics if metric.name in set(rows.metric)]
            if not metrics:
                continue
            title = f"{dataset}, {backbone}"
            severities = sorted(rows.severity.unique())
            corruption = rows.corruption.iloc[0]
            if len(metrics) == 1 and len(severities) > 1:
                columns = {f"{corruption} {s:g}": (metrics[0], s) for s in severities}
                yield _table(f"{title}: {heading_of(metrics[0])}", rows, methods, columns)
                continue
            for severity in severities:
                columns = {heading_of(metric): (metric, severity) for metric in metrics}
                rung = f", {corruption} {severity:g}" if corruption != "none" else ""
                yield _table(title + rung, rows, methods, columns)


def heading_of(metric: Metric) -> str:
    return f"{metric.title} (%)" if metric.is_rate else metric.title


def number_text(value: float, metric: Metric, sign: str = "") -> str:
    """A rate in percent, or any other value as it is. A ``sign`` of "+" shows it always."""
    if pd.isna(value):
        return ""
    return f"{100 * value:{sign}z.1f}" if metric.is_rate else f"{value:{sign}z.3f}"


def mean_and_spread(mean: float, sd: float, metric: Metric) -> str:
    return " ± ".join(number_text(value, metric) for value in (mean, sd) if pd.notna(value))


def _table(
    title: str, rows: pd.DataFrame, methods: list[str], columns: dict[str, tuple[Metric, float]]
) -> Table:
    cells = {(row.method, row.metric, row.severity): row for row in rows.itertuples()}
    leagues = dict(zip(rows.method, rows.league, strict=True))
    several = len(set(leagues.values())) > 1
    present = [method for method in methods if method in leagues]
    order = list(dict.fromkeys(leagues[method] for method in present))
    body = [
        [
            method,
            *([leagues[method]] if several else []),
            *(_cell(cells.get((method, m.name, s)), m) for m, s in columns.values()),
        ]
        for method in sorted(present, key=lambda method: order.index(leagues[method]))
    ]
    labels = ["Method", "League"] if several else ["Method"]
    return Table(title, [*labels, *columns], body, text_columns=len(labels))


def _cell(row: Any, metric: Metric) -> TableCell:
    if row is None or pd.isna(row.mean):
        return ""
    text = mean_and_spread(row.mean, row.sd, metric)
    if pd.notna(row.unranked_because) and metric.better:
        return f"{text} ({row.unranked_because})"
    if pd.isna(row.rank):
        return text
    if row.rank == 1:
        return Bold(text)
    return f"{text} †" if row.tied_with_best else text


def not_measured(reader: ExperimentReader) -> Iterator[Table]:
    """The methods that were skipped, failed or are missing, if any, each with the reason."""
    absent = reader.query(
        "SELECT DISTINCT dataset, backbone, method, status, coalesce(reason, '') FROM runs "
        "WHERE experiment = $experiment AND method IS NOT NULL AND status <> 'done' ORDER BY ALL"
    )
    if len(absent):
        header = ["Data set", "Backbone", "Method", "Status", "Reason"]
        yield Table("Not measured", header, absent.to_numpy().tolist(), text_columns=len(header))
