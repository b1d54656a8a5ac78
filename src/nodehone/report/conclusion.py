"""An experiment's conclusion: a few sentences that say no more than its leaderboard does."""

from collections.abc import Iterable, Iterator

import pandas as pd

from nodehone.metrics.catalog import Metric
from nodehone.report.board import (
    SETTING,
    baseline_of,
    board_of,
    main_metric,
    mean_ranks_of,
    without_result,
)
from nodehone.report.leaderboard import number_text
from nodehone.report.reader import ExperimentReader
from nodehone.stats.replicates import SIGNIFICANCE

_NAMED = 4  # a longer list is cut


def conclusion(reader: ExperimentReader) -> list[str]:
    """Who leads each league and by how much, what is missing, and what was reproduced."""
    gaps = _gaps(without_result(reader))
    return [*_ranking(reader), *gaps, *_claimed(reader), *_reproduced(reader)]


def _ranking(reader: ExperimentReader) -> Iterator[str]:
    metric = main_metric(reader)
    if metric is None:
        yield "Nothing that can be ranked was measured."
        return
    board = board_of(reader, metric)
    leagues = board.league[board["rank"].notna()].unique()
    if board.method.nunique() == 1 and board.backbone.nunique() > 1:
        yield _leading_backbone(board, metric)
    elif not len(leagues):
        yield "No method could be ranked."
    else:
        for league in leagues:
            within = f" in the league “{league}”" if len(leagues) > 1 else ""
            sentences = _league(board[board.league == league], metric, baseline_of(reader))
            yield f"{metric.title}{within}: {' '.join(sentences)}"


def _league(rows: pd.DataFrame, metric: Metric, baseline: str) -> Iterator[str]:
    ranks, settings = mean_ranks_of(rows), len(rows.drop_duplicates(SETTING))
    leaders = list(ranks.index[ranks == ranks.iloc[0]])
    ranked = rows.dropna(subset="rank")
    own = ranked[ranked.method == leaders[0]]
    if len(ranks) == 1:
        yield f"{leaders[0]} is alone, with {_with_unit(own['mean'].mean(), metric)}."
    elif settings == 1:
        verb = "share the first place" if len(leaders) > 1 else "is first"
        yield f"{_listed(leaders)} {verb}, with {_with_unit(own['mean'].iloc[0], metric)}."
    elif len(leaders) > 1:
        yield f"{_listed(leaders)} share the best mean rank, {ranks.iloc[0]:.2f}."
    else:
        yield (
            f"{leaders[0]} has the best mean rank, and is first in "
            f"{(own['rank'] == 1).sum()} of {settings} settings."
        )
    if baseline not in leaders and own.difference.notna().any():
        yield _against(own, metric, "It" if len(leaders) == 1 else leaders[0], baseline)
    yield from _unranked(rows, ranks, leaders, settings)
    others = ranked[~ranked.method.isin(leaders)]
    close = others.tied_with_best.fillna(False).groupby(others.method, sort=False).sum()
    if tied := list(close.index[close == settings]):
        where = " in any setting" * (settings > 1)
        yield f"{_listed(tied)} cannot be told from the first{where}."


def _unranked(
    rows: pd.DataFrame, ranks: pd.Series, leaders: list[str], settings: int
) -> Iterator[str]:
    """A mean over fewer settings may flatter, so the best method without a gap is named too."""
    counts = rows.groupby("method")["rank"].count()
    for leader in leaders:
        if gaps := settings - counts[leader]:
            reasons = rows.unranked_because[rows.method == leader].dropna().unique()
            why = f" ({', '.join(reasons)})" if len(reasons) else ""
            yield f"{leader} has no rank in {gaps} of the {settings}{why}."
    whole = ranks[counts[ranks.index] == settings]
    if len(whole) and whole.iloc[0] > ranks.iloc[0]:
        best = _listed(whole.index[whole == whole.iloc[0]])
        yield (
            f"Of those ranked in all, the best mean rank is that of {best}: {whole.iloc[0]:.2f}, "
            f"against {ranks.iloc[0]:.2f}."
        )


def _against(own: pd.DataFrame, metric: Metric, subject: str, baseline: str) -> str:
    leader = own.method.iloc[0]
    change = number_text(own.difference.mean(), metric, "+") + " points" * metric.is_rate
    text = f"{subject} differs from {baseline} by {change}"
    text += " on average" * (len(own) > 1)
    if own.p_adjusted.isna().all():
        return f"{text}; there are too few runs to test that."
    wins, losses = ((own.winner == method).sum() for method in (leader, baseline))
    alone = ((own.p_value < SIGNIFICANCE) & (own.p_adjusted >= SIGNIFICANCE)).any()
    adjusted = " once adjusted for the number of comparisons" * bool(alone)
    if len(own) == 1:
        text += f", which is {'' if wins or losses else 'not '}significant{adjusted}."
    elif wins + losses:
        text += f", and is significantly better in {wins} and worse in {losses}."
    else:
        text += f", which is significant in no setting{adjusted}."
    one_run = (own.covers.dropna() == "nodes").all()
    return text + " With one run, that says nothing of training again." * bool(one_run)


def _leading_backbone(board: pd.DataFrame, metric: Metric) -> str:
    means = board.pivot_table("mean", ["dataset", "severity"], "backbone").dropna().mean()
    if means.empty or means.isna().any():
        return "The backbones share no setting in which all were measured."
    ordered = means.sort_values(ascending=metric.better == "lower")
    listed = ", ".join(f"{name} {_with_unit(value, metric)}" for name, value in ordered.items())
    return f"{metric.title}, mean over all settings, the best backbone first: {listed}."


def _gaps(absent: pd.DataFrame) -> Iterator[str]:
    """A skipped method could not apply; any other gap may have changed the ranking."""
    broken = absent[~absent.status.isin(["skipped", "no value"])]
    if len(broken):
        counts = broken.groupby("status").jobs.sum()
        states = ", ".join(f"{count} {status}" for status, count in counts.items())
        names = broken.method.where(broken.method != "", broken.stage).unique()
        yield f"The ranking is incomplete: of its jobs, {states} ({_listed(names)})."
    for (method, reason), rows in absent[absent.status == "no value"].groupby(["method", "reason"]):
        yield f"{method} has no value on {_listed(rows.dataset.unique())}: {reason}."


def _claimed(reader: ExperimentReader) -> Iterator[str]:
    counts = reader.query(
        "SELECT count(*) || ' ' || verdict AS tally FROM claims WHERE experiment = $experiment "
        "AND verdict <> 'not run' GROUP BY verdict ORDER BY verdict = 'supported' DESC, verdict"
    )
    if len(counts):
        yield f"The papers' claims that it tests: {_listed(counts.tally)}."


def _reproduced(reader: ExperimentReader) -> Iterator[str]:
    verdicts = reader.query("SELECT verdict FROM reproduction WHERE experiment = $experiment")
    agree, differ = ((verdicts.verdict == word).sum() for word in ("reproduced", "differs"))
    if agree + differ:
        yield f"Of {agree + differ} comparable published figures, {agree} are reproduced."


def _with_unit(value: float, metric: Metric) -> str:
    return number_text(value, metric) + "%" * metric.is_rate


def _listed(names: Iterable[str]) -> str:
    *first, last = names
    if len(first) > _NAMED:
        first, last = first[:_NAMED], f"{len(first) - _NAMED + 1} more"
    return f"{', '.join(first)} and {last}" if first else last
