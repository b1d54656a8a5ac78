"""An experiment's part of the report: its leaderboard and its exhibits."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from nodehone.metrics.catalog import Metric
from nodehone.report.board import baseline_of, board_of, main_metric
from nodehone.report.exhibits import exhibits_of
from nodehone.report.html.section import Block, Section, blocks_of
from nodehone.report.leaderboard import (
    heading_of,
    mark_of,
    marks_in,
    mean_and_spread,
    not_measured,
    number_text,
    spread_of,
)
from nodehone.report.numbers import p_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.tables import Bold, Table, TableCell
from nodehone.stats.replicates import SIGNIFICANCE


def experiment_section(reader: ExperimentReader) -> Section:
    absent = [Block("", table=table) for table in not_measured(reader)]
    figures_first = sorted(blocks_of(exhibits_of(reader)), key=lambda block: block.image is None)
    return Section(reader.experiment, [*_leaderboard(reader), *absent, *figures_first])


def _leaderboard(reader: ExperimentReader) -> Iterator[Block]:
    main = main_metric(reader) or next(iter(reader.metrics), None)
    if main is None:
        return
    board, baseline = board_of(reader, main), baseline_of(reader)
    labels: dict[str, Callable[[Any], TableCell]] = {
        "Data set": lambda row: row.dataset,
        "Backbone": lambda row: row.backbone,
    }
    if (board.corruption != "none").any():
        labels[f"Severity ({board.corruption.iloc[0]})"] = lambda row: f"{row.severity:g}"
    if board.league.nunique() > 1:
        labels["League"] = lambda row: row.league
    labels["Method"] = lambda row: Bold(row.method) if _rank_is_first(row) else row.method
    figures: dict[str, Callable[[Any], TableCell]] = {
        "Rank": _rank,
        heading_of(main): lambda row: mean_and_spread(row.mean, row.sd, main),
    }
    if board.difference.notna().any():
        figures[f"Against {baseline}"] = lambda row: number_text(
            row.difference, main, "+", row.mean
        )
    if board.ci_low.notna().any():
        figures["95% interval"] = lambda row: interval_text(row.ci_low, row.ci_high, main, "+")
        figures["Adjusted p"] = lambda row: p_text(row.p_adjusted)
    figures |= {heading_of(m): _other(reader, m) for m in reader.metrics if m != main}
    figures["Runs"] = lambda row: str(row.n)
    columns = labels | figures
    rows = [[cell(row) for cell in columns.values()] for row in board.itertuples()]
    table = Table("Leaderboard", list(columns), rows, text_columns=len(labels))
    caption = f"Test nodes: {spread_of(board)}."
    if "95% interval" in columns:
        caption += (
            f" The interval is that of the paired difference from {baseline}{_covering(board)}."
        )
    if ((board.p_value < SIGNIFICANCE) & (board.p_adjusted >= SIGNIFICANCE)).any():
        caption += (
            " It is for that pair alone, while p is adjusted for all pairs in the league, so an "
            "interval can exclude 0 where p is above 0.05."
        )
    yield Block(f"{caption} {marks_in(table)}".rstrip(), table=table)


def _covering(board: pd.DataFrame) -> str:
    kinds = board.covers.dropna().unique()
    return f", and covers the choice of {', or of '.join(kinds)}" if len(kinds) else ""


def _rank_is_first(row: Any) -> bool:
    return pd.notna(row.rank) and row.rank == 1


def _rank(row: Any) -> TableCell:
    if pd.isna(row.rank):
        return row.unranked_because if pd.notna(row.unranked_because) else ""
    return f"{row.rank:g}" + mark_of(row)


def _other(reader: ExperimentReader, metric: Metric) -> Callable[[Any], TableCell]:
    rows = reader.query(
        "SELECT dataset, backbone, severity, method, mean, sd FROM leaderboard "
        "WHERE experiment = $experiment AND metric = $metric",
        metric=metric.name,
    )
    texts = {tuple(cell): mean_and_spread(mean, sd, metric) for *cell, mean, sd in rows.to_numpy()}
    return lambda row: texts.get((row.dataset, row.backbone, row.severity, row.method), "")


def interval_text(low: float, high: float, metric: Metric, sign: str = "") -> str:
    if pd.isna(low):
        return ""
    return " to ".join(number_text(end, metric, sign, max(-low, high)) for end in (low, high))
