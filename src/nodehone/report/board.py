"""The leaderboard of an experiment's main metric, as the report and a run's summary read it."""

import pandas as pd

from nodehone.core.method import UNTOUCHED
from nodehone.metrics.catalog import Metric
from nodehone.report.reader import ExperimentReader

SETTING = ["dataset", "backbone", "severity"]


def main_metric(reader: ExperimentReader) -> Metric | None:
    return next((metric for metric in reader.metrics if metric.better), None)


def baseline_of(reader: ExperimentReader) -> str:
    methods = reader.names("method")
    return UNTOUCHED if UNTOUCHED in methods else methods[0]


def board_of(reader: ExperimentReader, metric: Metric) -> pd.DataFrame:
    """The leaderboard of one metric, with each method's comparison to the baseline.

    ``wins`` and ``loses`` mark a significant difference. Unlike the view's ``winner``, they do so
    where one side has no rank, too.
    """
    return reader.query(
        "SELECT board.*, difference, ci_low, ci_high, p_value, p_adjusted, covers, "
        "(significant AND (difference > 0) = $higher) IS TRUE AS wins, "
        "(significant AND (difference < 0) = $higher) IS TRUE AS loses "
        "FROM leaderboard AS board LEFT JOIN (FROM comparisons WHERE baseline = $baseline) "
        "USING (experiment, dataset, backbone, corruption, severity, method, metric) "
        "WHERE experiment = $experiment AND metric = $metric AND mean IS NOT NULL "
        "ORDER BY list_position($datasets, dataset), list_position($backbones, backbone), "
        "severity, board.league DESC, rank NULLS LAST, method",
        metric=metric.name,
        higher=metric.better == "higher",
        baseline=baseline_of(reader),
        datasets=reader.names("dataset"),
        backbones=reader.names("backbone"),
    )


def mean_ranks_of(league: pd.DataFrame) -> pd.Series:
    """Each method's mean rank over the settings in which it has one, the best first."""
    ranks = league.dropna(subset="rank").astype({"rank": float}).groupby("method")["rank"]
    return ranks.mean().round(12).sort_values(kind="stable")


def without_result(reader: ExperimentReader) -> pd.DataFrame:
    """How many ``jobs`` gave the leaderboard nothing, by their names, status and reason."""
    return reader.query(
        """
        WITH silent AS (
            SELECT job, CASE WHEN bool_or(metric = 'declined_share' AND value = 1)
                             THEN 'it declined every node' ELSE min(reason) END AS why
            FROM stored.metric_rows
            WHERE part = 'test' AND job IN (SELECT job FROM stored.entries WHERE listed)
            GROUP BY job
            HAVING count(value) FILTER (list_contains($shown, metric)) = 0
        )
        SELECT stage, dataset, coalesce(backbone, '') AS backbone, coalesce(method, '') AS method,
               CASE status WHEN 'done' THEN 'no value' ELSE status END AS status,
               replace(coalesce(reason, why, ''), '`', '') AS reason, count(DISTINCT job) AS jobs
        FROM runs LEFT JOIN silent USING (job)
        WHERE experiment = $experiment
          AND (status = 'failed' OR method IS NOT NULL AND (status <> 'done' OR why IS NOT NULL))
        GROUP BY ALL ORDER BY ALL
        """,
        shown=[metric.name for metric in reader.metrics] or [""],
    )
