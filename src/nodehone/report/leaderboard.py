"""An experiment's leaderboard as Markdown, LaTeX and CSV."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from nodehone.core.files import write_text
from nodehone.metrics.catalog import Metric
from nodehone.report.board import without_result
from nodehone.report.numbers import decimal_text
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

MARKS = (
    "Bold is first in its league. † cannot be told from the first (paired test, Holm-adjusted "
    "p ≥ 0.05). ‡ could not be tested against it."
)
_LEGEND = (
    "Test nodes: mean ± standard deviation over splits, or over seeds where there is one split. "
    + MARKS
)


def write_leaderboard(reader: ExperimentReader, path: Path) -> None:
    """Write ``path`` as Markdown, and the ``.tex`` and ``.csv`` beside it."""
    board = reader.query("FROM leaderboard WHERE experiment = $experiment ORDER BY ALL")
    tables = [*leaderboard_tables(reader, board), *not_measured(reader)]
    heading = f"# {markdown_text(reader.experiment)}\n\n{_LEGEND}\n"
    latex = [
        "% Needs booktabs and graphicx. Tables of all data sets come first, then those of each.",
        *(as_latex(table, _LEGEND, label) for label, table in _across_datasets(reader, board)),
        *(as_latex(table, label=f"{reader.experiment}-{table.title}") for table in tables),
    ]
    write_text(path.with_suffix(".csv"), as_csv(board))
    write_text(path.with_suffix(".tex"), "\n".join(latex))
    write_text(path, "\n".join([heading, *map(as_markdown, tables)]))


def _across_datasets(reader: ExperimentReader, board: pd.DataFrame) -> Iterator[tuple[str, Table]]:
    """As papers print them, with a label: methods by data sets, for each metric and severity."""
    for metric in reader.metrics:
        for _, rows in board[board.metric == metric.name].groupby("severity"):
            corruption, severity = rows.corruption.iloc[0], rows.severity.iloc[0]
            rung = [] if corruption == "none" else [corruption, f"{severity:g}"]
            title = heading_of(metric) + f", {' '.join(rung)}" * bool(rung)
            datasets = [name for name in reader.names("dataset") if name in set(rows.dataset)]
            cells = {(r.backbone, r.method, r.dataset): r for r in rows.itertuples()}
            names = ["Backbone", "Method", *["League"] * (rows.league.nunique() > 1)]
            body: list[list[TableCell]] = []
            for backbone in reader.names("backbone"):
                for method, league in _by_league(rows[rows.backbone == backbone], reader).items():
                    values = (
                        value_cell(cells.get((backbone, method, d)), metric) for d in datasets
                    )
                    body.append([*[backbone, method, league][: len(names)], *values])
            label = "-".join([reader.experiment, metric.name, *rung]).replace(".", "_")
            yield label, Table(title, [*names, *datasets], body, len(names))


def _by_league(rows: pd.DataFrame, reader: ExperimentReader) -> dict[str, str]:
    """Each method's league; in the config's order, but with the members of a league together."""
    leagues = dict(zip(rows.method, rows.league, strict=True))
    present = [method for method in reader.names("method") if method in leagues]
    order = list(dict.fromkeys(leagues[method] for method in present))
    present.sort(key=lambda method: order.index(leagues[method]))
    return {method: leagues[method] for method in present}


def leaderboard_tables(reader: ExperimentReader, board: pd.DataFrame) -> Iterator[Table]:
    """Methods down the side; across, the severities of one metric or else the metrics."""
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
                yield _table(f"{title}: {heading_of(metrics[0])}", rows, reader, columns)
                continue
            for severity in severities:
                columns = {heading_of(metric): (metric, severity) for metric in metrics}
                rung = f", {corruption} {severity:g}" if corruption != "none" else ""
                yield _table(title + rung, rows, reader, columns)


def heading_of(metric: Metric) -> str:
    return f"{metric.title} (%)" if metric.is_rate else metric.title


def number_text(value: float, metric: Metric, sign: str = "") -> str:
    """A rate in percent, or any other value as it is. A ``sign`` of "+" shows it always."""
    return decimal_text(100 * value, 1, sign) if metric.is_rate else decimal_text(value, 3, sign)


def mean_and_spread(mean: float, sd: float, metric: Metric) -> str:
    return " ± ".join(number_text(value, metric) for value in (mean, sd) if pd.notna(value))


def _table(
    title: str,
    rows: pd.DataFrame,
    reader: ExperimentReader,
    columns: dict[str, tuple[Metric, float]],
) -> Table:
    cells = {(row.method, row.metric, row.severity): row for row in rows.itertuples()}
    leagues = _by_league(rows, reader)
    several = len(set(leagues.values())) > 1
    body = [
        [
            method,
            *([leagues[method]] if several else []),
            *(value_cell(cells.get((method, m.name, s)), m) for m, s in columns.values()),
        ]
        for method in leagues
    ]
    labels = ["Method", "League"] if several else ["Method"]
    return Table(title, [*labels, *columns], body, text_columns=len(labels))


def value_cell(row: Any, metric: Metric) -> TableCell:
    if row is None or pd.isna(row.mean):
        return ""
    text = mean_and_spread(row.mean, row.sd, metric)
    if pd.notna(row.unranked_because) and metric.better:
        return f"{text} ({row.unranked_because})"
    return Bold(text) if pd.notna(row.rank) and row.rank == 1 else text + mark_of(row)


def mark_of(row: Any) -> str:
    """What follows a leaderboard row's value or rank; see ``MARKS``."""
    if pd.isna(row.rank) or row.rank == 1:
        return ""
    return " ‡" if pd.isna(row.tied_with_best) else " †" * bool(row.tied_with_best)


def not_measured(reader: ExperimentReader) -> Iterator[Table]:
    """The jobs that were skipped, failed, are missing or have no value, each with the reason."""
    absent = without_result(reader)
    if len(absent):
        absent["method"] = absent.method.where(absent.method != "", "(" + absent.stage + ")")
        rows = absent[["dataset", "backbone", "method", "status", "reason"]].to_numpy().tolist()
        header = ["Data set", "Backbone", "Method", "Status", "Reason"]
        yield Table("Not measured", header, sorted(rows), text_columns=len(header))
