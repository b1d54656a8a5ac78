"""An experiment's answer in a few lines of text, for the end of a run."""

import textwrap
from collections.abc import Iterator

import pandas as pd

from nodehone.core.terminal import aligned
from nodehone.metrics.catalog import Metric
from nodehone.report.board import (
    SETTING,
    baseline_of,
    board_of,
    main_metric,
    mean_ranks_of,
    without_result,
)
from nodehone.report.conclusion import conclusion
from nodehone.report.leaderboard import heading_of, number_text
from nodehone.report.reader import ExperimentReader

_LEADERS = 5  # of each league
_WIDTH = 80


def summary_lines(reader: ExperimentReader) -> Iterator[str]:
    """The report's conclusion, the leading methods with their gains, and what was skipped."""
    yield from textwrap.wrap(f"{reader.experiment}: {' '.join(conclusion(reader))}", _WIDTH)
    if metric := main_metric(reader):
        ranked = board_of(reader, metric).dropna(subset="rank")
        if ranked.method.nunique() > 1:
            yield ""
            yield from _leaders(ranked, metric, baseline_of(reader))
    absent = without_result(reader)
    for method, rows in absent[absent.status == "skipped"].groupby("method"):
        jobs = int(rows.jobs.sum())
        yield from _note(
            f"{method} was skipped in {jobs} job{'s' * (jobs > 1)}: {rows.reason.min()}"
        )


def _leaders(ranked: pd.DataFrame, metric: Metric, baseline: str) -> Iterator[str]:
    tested, settings = ranked.p_adjusted.notna().any(), len(ranked.drop_duplicates(SETTING))
    tallies = ["Better", "Worse"] if tested else ["", ""]
    rows = [["Method", "Mean rank", heading_of(metric), f"Against {baseline}", *tallies]]
    headings = {}
    for league, members in ranked.groupby("league", sort=False):
        if ranked.league.nunique() > 1:
            headings[len(rows)] = f"League “{league}”"
        for method, rank in mean_ranks_of(members).head(_LEADERS).items():
            own = members[members.method == method]
            name = f"{method} (in {len(own)})" if len(own) < settings else str(method)
            mean = number_text(own["mean"].mean(), metric)
            rows.append([name, f"{rank:.2f}", mean, *_against(own, metric)])
    for number, line in enumerate(aligned(rows)):
        if number in headings:
            yield f"  {headings[number]}"
        yield f"  {line}"
    averaged = f", mean over {settings} settings" if settings > 1 else ""
    legend = " Better, worse: in how many significantly." if tested else ""
    yield from _note(f"Test nodes{averaged}.{legend}")


def _against(own: pd.DataFrame, metric: Metric) -> list[str]:
    """The mean gain, and in how many settings the method or the baseline wins significantly."""
    gain = number_text(own.difference.mean(), metric, "+", like=own["mean"].mean())
    if own.p_adjusted.isna().all():
        return [gain, "", ""]
    return [gain, str(own.wins.sum()), str(own.loses.sum())]


def _note(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent="  ", subsequent_indent="    ")
