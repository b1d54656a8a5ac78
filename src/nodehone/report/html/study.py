"""An experiment's part of the report: its conclusion, its leaderboard and its exhibits."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from nodehone.core.method import UNTOUCHED
from nodehone.metrics.catalog import Metric
from nodehone.report.exhibits import exhibits_of
from nodehone.report.html.section import Block, Section, blocks_of
from nodehone.report.leaderboard import heading_of, mean_and_spread, not_measured, number_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.tables import Bold, Table, TableCell


def experiment_section(reader: ExperimentReader) -> Section:
    absent = [Block("", table=table) for table in not_measured(reader)]
    figures_first = sorted(blocks_of(exhibits_of(reader)), key=lambda block: block.image is None)
    return Section(reader.experiment, [*_leaderboard(reader), *absent, *figures_first])


def main_metric(reader: ExperimentReader) -> Metric | None:
    return next((metric for metric in reader.metrics if metric.better), None)


def baseline_of(reader: ExperimentReader) -> str:
    methods = reader.names("method")
    return UNTOUCHED if UNTOUCHED in methods else methods[0]


def board_of(reader: ExperimentReader, metric: Metric) -> pd.DataFrame:
    """The leaderboard of one metric, with each method's comparison to the baseline."""
    return reader.query(
        "SELECT board.*, difference, ci_low, ci_high, p_adjusted, winner "
        "FROM leaderboard AS board LEFT JOIN (FROM comparisons WHERE baseline = $baseline) "
        "USING (experiment, dataset, backbone, corruption, severity, method, metric) "
        "WHERE experiment = $experiment AND metric = $metric AND mean IS NOT NULL "
        "ORDER BY list_position($datasets, dataset), list_position($backbones, backbone), "
        "severity, board.league DESC, rank NULLS LAST, method",
        metric=metric.name,
        baseline=baseline_of(reader),
        datasets=reader.names("dataset"),
        backbones=reader.names("backbone"),
    )


def conclusion(reader: ExperimentReader) -> list[str]:
    """Who leads each league, how that compares with the baseline, and what was reproduced."""
    metric = main_metric(reader)
    if metric is None:
        return ["Nothing that can be ranked was measured."]
    board = board_of(reader, metric)
    ranked = board[board["rank"].notna()]
    sentences = []
    if board.method.nunique() == 1 and board.backbone.nunique() > 1:
        sentences.append(_leading_backbone(board, metric))
    else:
        for league, rows in ranked.groupby("league", sort=False):
            within = f" in the league “{league}”" if ranked.league.nunique() > 1 else ""
            sentences.append(_leading_method(rows, metric, baseline_of(reader), within))
    return [*(sentences or ["No method could be ranked."]), *_reproduced(reader)]


def _leading_method(rows: pd.DataFrame, metric: Metric, baseline: str, within: str) -> str:
    places = rows.groupby("method", sort=False)["rank"].agg(["mean", "size"])
    leader = str(places[places["size"] == places["size"].max()]["mean"].idxmin())
    own = rows[rows.method == leader]
    lead = f"{metric.title}{within}: {leader} "
    if len(own) == 1:
        lead += f"is first, with {_with_unit(own['mean'].iloc[0], metric)}."
    else:
        firsts = (own["rank"] == 1).sum()
        lead += f"has the best mean rank, and is first in {firsts} of {len(own)} settings."
    if leader == baseline or own.difference.isna().all():
        return lead
    change = number_text(own.difference.mean(), metric, "+") + " points" * metric.is_rate
    against = f"{lead} It differs from {baseline} by {change}{' on average' * (len(own) > 1)}"
    if own.p_adjusted.isna().all():
        return f"{against}; there are too few runs to test that."
    wins, losses = ((own.winner == method).sum() for method in (leader, baseline))
    if len(own) == 1:
        return f"{against}, which is {'' if wins or losses else 'not '}significant."
    if not wins + losses:
        return f"{against}, which is significant in no setting."
    return f"{against}, and is significantly better in {wins} and worse in {losses}."


def _leading_backbone(board: pd.DataFrame, metric: Metric) -> str:
    means = board.pivot_table("mean", ["dataset", "severity"], "backbone").dropna().mean()
    if means.empty:
        return "The backbones share no setting in which all were measured."
    ordered = means.sort_values(ascending=metric.better == "lower")
    listed = ", ".join(f"{name} {_with_unit(value, metric)}" for name, value in ordered.items())
    return f"{metric.title}, mean over all settings, the best backbone first: {listed}."


def _with_unit(value: float, metric: Metric) -> str:
    return number_text(value, metric) + "%" * metric.is_rate


def _reproduced(reader: ExperimentReader) -> list[str]:
    verdicts = reader.query("SELECT verdict FROM reproduction WHERE experiment = $experiment")
    agree, differ = ((verdicts.verdict == word).sum() for word in ("reproduced", "differs"))
    if not agree + differ:
        return []
    return [f"Of {agree + differ} comparable published figures, {agree} are reproduced."]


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
        figures[f"Against {baseline}"] = lambda row: number_text(row.difference, main, "+")
        figures["95% interval"] = lambda row: interval_text(row.ci_low, row.ci_high, main, "+")
    figures |= {heading_of(m): _other(reader, m) for m in reader.metrics if m != main}
    figures["Runs"] = lambda row: str(row.n)
    columns = labels | figures
    rows = [[cell(row) for cell in columns.values()] for row in board.itertuples()]
    yield Block(
        "Test nodes: mean ± standard deviation over splits, or over seeds where there is one "
        f"split. The interval is that of the paired difference from {baseline}, corrected for "
        "overlapping splits. † cannot be told from the first of its league.",
        table=Table("Leaderboard", list(columns), rows, text_columns=len(labels)),
    )


def _rank_is_first(row: Any) -> bool:
    return pd.notna(row.rank) and row.rank == 1


def _rank(row: Any) -> TableCell:
    if pd.isna(row.rank):
        return row.unranked_because if pd.notna(row.unranked_because) else ""
    return f"{row.rank:g}" + " †" * bool(row.rank > 1 and row.tied_with_best)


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
    return f"{number_text(low, metric, sign)} to {number_text(high, metric, sign)}"
