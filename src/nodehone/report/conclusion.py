"""An experiment's conclusion: a few sentences that say no more than its leaderboard does."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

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

_NAMED = 4  # a longer list of missing results is cut


def conclusion(reader: ExperimentReader) -> list[str]:
    """Who leads each league and by how much, what is missing, and what was reproduced."""
    gaps = _gaps(without_result(reader))
    return [*_ranking(reader), *gaps, *_claimed(reader), *_reproduced(reader)]


def _ranking(reader: ExperimentReader) -> Iterator[str]:
    metric = main_metric(reader)
    if metric is None:
        yield "Nothing that can be ranked was measured."
        return
    whole = board_of(reader, metric)
    untrained = whole[whole.unranked_because == "untrained"]
    board = whole.drop(untrained.index)
    if board.empty:
        yield "No method could be ranked."
    elif whole.method.nunique() == 1 and whole.backbone.nunique() > 1:
        yield " ".join(_backbones(reader, board, metric))
    else:
        for league, rows in board.groupby("league", sort=False):
            within = f" in the league “{league}”" if board.league.nunique() > 1 else ""
            yield f"{metric.title}{within}: {' '.join(_league(rows, metric, baseline_of(reader)))}"
    if len(untrained):
        datasets = untrained.groupby("backbone", sort=False).dataset.unique()
        cases = "; ".join(f"{name} on {_listed(own)}" for name, own in datasets.items())
        yield f"Not ranked, because a run kept an untrained network: {cases}."


def _league(rows: pd.DataFrame, metric: Metric, baseline: str) -> Iterator[str]:
    ranks, settings = mean_ranks_of(rows), len(rows.drop_duplicates(SETTING))
    if ranks.empty:
        yield from _unranked(rows, "method", settings)
        return
    leaders = list(ranks.index[ranks == ranks.iloc[0]])
    ranked = rows.dropna(subset="rank")
    own = ranked[ranked.method == leaders[0]]
    if len(ranks) == 1:
        alone = "is alone" if rows.method.nunique() == 1 else "alone has a rank"
        yield f"{leaders[0]} {alone}, with {_with_unit(own['mean'].mean(), metric)}."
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
    top = ranked[ranked.tied_with_best.fillna(False)]
    in_a_tie = set(top.method[top.duplicated(SETTING, keep=False)]) - set(leaders)
    yield from _ties(top.method[top.method.isin(in_a_tie)], settings)
    yield from _unranked(rows, "method", settings, leaders)
    # A mean over fewer settings may flatter, so the best method without a gap is named too.
    whole = ranks[ranked.method.value_counts()[ranks.index] == settings]
    if len(whole) and whole.iloc[0] > ranks.iloc[0]:
        best = _listed(whole.index[whole == whole.iloc[0]])
        yield (
            f"Of those ranked in all, the best mean rank is that of {best}: {whole.iloc[0]:.2f}, "
            f"against {ranks.iloc[0]:.2f}."
        )


def _ties(tied: pd.Series, settings: int) -> Iterator[str]:
    """``tied`` holds a name once for each setting in which no test tells it from the first."""
    counts = tied.value_counts(sort=False)
    for count in sorted(set(counts), reverse=True):
        names = _listed(counts.index[counts == count])
        if count < settings:
            yield f"First or tied with the first in {count} of the {settings}: {names}."
        else:
            yield f"{names} cannot be told from the first{' in any setting' * (settings > 1)}."


def _unranked(
    rows: pd.DataFrame, rivals: str, settings: int, leaders: Container[str] = ()
) -> Iterator[str]:
    """Which of the column ``rivals`` were denied a rank, and why; and where a leader has none."""
    alike = defaultdict(list)
    for name, own in rows.groupby(rivals, sort=False):
        reasons, gaps = list(own.unranked_because.dropna().unique()), settings - own["rank"].count()
        if reasons or (gaps and name in leaders):
            alike[gaps, ", ".join(reasons + ["no result"] * (len(own) < settings))].append(
                str(name)
            )
    for (gaps, why), names in alike.items():
        verb = "have" if len(names) > 1 else "has"
        where = f" in {gaps} of the {settings}" if gaps < settings else ""
        yield f"{_listed(names)} {verb} no rank{where} ({why})."


def _against(own: pd.DataFrame, metric: Metric, subject: str, baseline: str) -> str:
    change = number_text(own.difference.mean(), metric, "+") + " points" * metric.is_rate
    text = f"{subject} differs from {baseline} by {change}"
    text += " on average" * (len(own) > 1)
    if own.p_adjusted.isna().all():
        return f"{text}; there are too few runs to test that."
    wins, losses = own.wins.sum(), own.loses.sum()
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


def _backbones(reader: ExperimentReader, board: pd.DataFrame, metric: Metric) -> Iterator[str]:
    """Where there is one method, the backbones are the rivals."""
    setting = ["dataset", "severity"]
    shared = board.dropna(subset="rank").pivot(index=setting, columns="backbone", values="mean")
    shared = shared.dropna()
    if shared.empty:
        yield "The backbones share no setting in which all have a rank."
    else:
        means = shared.mean().sort_values(ascending=metric.better == "lower", kind="stable")
        listed = ", ".join(f"{name} {_with_unit(value, metric)}" for name, value in means.items())
        yield (
            f"{metric.title}, mean over the settings that all share, the best backbone first: "
            f"{listed}."
        )
        close = reader.query(
            "FROM backbone_comparisons WHERE experiment = $experiment AND metric = $metric "
            "AND baseline = $best AND p_adjusted IS NOT NULL AND NOT significant ORDER BY backbone",
            metric=metric.name,
            best=means.index[0],
        ).merge(shared.index.to_frame(index=False))
        yield from _ties(close.backbone[close.backbone.isin(means.index)], len(shared))
    yield from _unranked(board, "backbone", len(board.drop_duplicates(setting)))


def _gaps(absent: pd.DataFrame) -> Iterator[str]:
    """A skipped method could not apply; any other gap may have changed the ranking."""
    broken = absent[~absent.status.isin(["skipped", "no value"])]
    if len(broken):
        counts = broken.groupby("status").jobs.sum()
        states = ", ".join(f"{count} {status}" for status, count in counts.items())
        names = broken.method.where(broken.method != "", broken.stage).unique()
        yield f"The ranking is incomplete: of its jobs, {states} ({_listed(names, _NAMED)})."
    for (method, reason), rows in absent[absent.status == "no value"].groupby(["method", "reason"]):
        yield f"{method} has no value on {_listed(rows.dataset.unique(), _NAMED)}: {reason}."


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


def _listed(names: Iterable[str], most: int | None = None) -> str:
    *first, last = names
    if most and len(first) > most:
        first, last = first[:most], f"{len(first) - most + 1} more"
    return f"{', '.join(first)} and {last}" if first else last
