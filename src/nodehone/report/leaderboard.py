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

_BOLD = "Bold is first in its league."
_SIGNS = {
    "†": "† cannot be told from the first (paired test, Holm-adjusted p ≥ 0.05).",
    "‡": "‡ could not be tested against it.",
}
MARKS = " ".join([_BOLD, *_SIGNS.values()])
_COUNTS = ("calibration_size", "test_size", "ess")


def spread_of(board: pd.DataFrame) -> str:
    """What the cells of these rows of the leaderboard are, for a caption."""
    kinds = sorted(board.spread_over[board.sd > 0].unique(), reverse=True)
    if not kinds:
        return "one run" if board.sd.isna().all() else "the mean"
    return "mean ± standard deviation over " + ", or where there is one split over ".join(kinds)


def marks_in(*tables: Table) -> str:
    """The legend of the marks that these tables have."""
    signs = (text for sign, text in _SIGNS.items() if any(table.shows(sign) for table in tables))
    legend = " ".join([*[_BOLD] * any(table.has_bold for table in tables), *signs])
    return legend if "†" in legend else legend.replace("against it", "against the first")


def write_leaderboard(reader: ExperimentReader, path: Path) -> None:
    """Write ``path`` as Markdown, and the ``.tex`` and ``.csv`` beside it."""
    board = reader.query("FROM leaderboard WHERE experiment = $experiment ORDER BY ALL")
    tables = [*leaderboard_tables(reader, board), *not_measured(reader)]

    def legend(*shown: Table) -> str:
        return f"Test nodes: {spread_of(board)}. {marks_in(*shown)}".rstrip()

    heading = f"# {markdown_text(reader.experiment)}\n\n{legend(*tables)}\n"
    latex = [
        "% Needs booktabs and graphicx. Tables of all data sets come first, then those of each.",
        *(
            as_latex(table, legend(table), label)
            for label, table in _across_datasets(reader, board)
        ),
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


def number_text(value: float, metric: Metric, sign: str = "", like: float | None = None) -> str:
    """A rate in percent, or any other value as it is. A ``sign`` of "+" shows it always.

    Large values and counts have no decimals. It has as many as ``like`` would, if that is given.
    """
    if metric.is_rate:
        return decimal_text(100 * value, 1, sign)
    size = abs(value if like is None else like) if pd.notna(value) else 0
    decimals = 0 if size >= 1_000 or metric.name in _COUNTS else 1 if size >= 100 else 3
    return decimal_text(value, decimals, sign)


def mean_and_spread(mean: float, sd: float, metric: Metric) -> str:
    return " ± ".join(number_text(v, metric, like=mean) for v in (mean, sd) if pd.notna(v))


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
