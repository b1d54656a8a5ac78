"""Each sentence of each conclusion of the reference is read back and checked against the views."""

import re
from collections import Counter

import pandas as pd
import pytest

from nodehone.report.conclusion import conclusion
from nodehone.report.reader import ExperimentReader
from nodehone.store.database import open_database

from support import ROOT, query

REFERENCE = ROOT / "results" / "reference"
EXPERIMENTS = [name for (name,) in query(REFERENCE, "SELECT DISTINCT experiment FROM results")]
SETTING = ["dataset", "backbone", "severity"]
FIRST = "is alone|alone has a rank|is first|share the first place"
NUMBER = r"[-+]?\d+(?:\.\d+)?(?:e-\d+)?"


@pytest.fixture(scope="module")
def connection():
    with open_database(REFERENCE) as connection:
        yield connection


def names(listing):
    return set(re.split(", | and ", listing))


def assert_rounds_to(value, text, is_rate):
    decimals = len(text.partition(".")[2])
    assert float(text) == pytest.approx(value * (100 if is_rate else 1), abs=0.501 / 10**decimals)


class League:
    """What the views hold of one league, and a check for each kind of sentence."""

    def __init__(self, board, pairs, metric):
        self.board, self.pairs, self.metric = board, pairs, metric
        self.settings = len(board.drop_duplicates(SETTING))
        self.ranked = board[board["rank"].notna()]
        self.mean_ranks = self.ranked.groupby("method")["rank"].mean().astype(float).round(9)
        self.leaders = set(self.mean_ranks.index[self.mean_ranks == self.mean_ranks.min()])
        self.said_ties, self.said_unranked = {}, set()

    def check(self, text):
        checks = {
            rf"(.+) ({FIRST}), with ({NUMBER})%?": self.first,
            r"(.+) has the best mean rank, and is first in (\d+) of (\d+) settings": self.best,
            rf"(.+) share the best mean rank, ({NUMBER})": self.shared,
            rf"(.+) differs from (.+) by ({NUMBER})(?: points)?(?: on average)?, (.+)": self.lead,
            r"(.+) ha(?:s|ve) no rank(?: in (\d+) of the (\d+))? \((.+)\)": self.unranked,
            r"(.+) cannot be told from the first( in any setting)?": self.always_tied,
            r"First or tied with the first in (\d+) of the (\d+): (.+)": self.tied,
        }
        for sentence in text.removesuffix(".").split(". "):
            ((check, found),) = [
                (check, found)
                for pattern, check in checks.items()
                if (found := re.fullmatch(pattern, sentence))
            ]
            check(*found.groups())
        assert self.said_ties == self.ties()
        assert self.said_unranked >= set(self.board.method[self.board.unranked_because.notna()])

    def of(self, method):
        return self.ranked[self.ranked.method == method]

    def first(self, listing, how, value):
        assert names(listing) == self.leaders
        if how == "is alone":
            assert set(self.board.method) == {listing}
        assert ("alone" in how) == (len(self.mean_ranks) == 1)
        assert_rounds_to(self.of(min(self.leaders))["mean"].mean(), value, self.metric.is_rate)

    def best(self, method, firsts, settings):
        assert {method} == self.leaders
        assert (int(firsts), int(settings)) == (sum(self.of(method)["rank"] == 1), self.settings)

    def shared(self, listing, rank):
        assert names(listing) == self.leaders
        assert_rounds_to(self.mean_ranks.min(), rank, is_rate=False)

    def lead(self, subject, baseline, change, verdict):
        (method,) = self.leaders if subject == "It" else self.leaders & {subject}
        pairs = self.pairs[(self.pairs.method == method) & (self.pairs.baseline == baseline)]
        pairs = pairs.merge(self.of(method)[SETTING])
        assert_rounds_to(pairs.difference.mean(), change, self.metric.is_rate)
        gains = pairs.difference[pairs.p_adjusted < 0.05]
        gains = gains if self.metric.better == "higher" else -gains
        adjusted = " once adjusted for the number of comparisons" * any(pairs.p_value < 0.05)
        true = [
            f"which is not significant{adjusted}",
            f"which is significant in no setting{adjusted}",
        ]
        if len(gains):
            true = [
                f"and is significantly better in {sum(gains > 0)} and worse in {sum(gains < 0)}"
            ]
            true += ["which is significant"] * (len(gains) == len(pairs))
        assert verdict in true

    def unranked(self, listing, count, settings, reasons):
        assert int(settings or self.settings) == self.settings
        for method in names(listing):
            assert int(count or self.settings) == self.settings - len(self.of(method))
            rows = self.board[self.board.method == method]
            assert names(reasons) - {"no result"} == set(rows.unranked_because.dropna())
        self.said_unranked |= names(listing)

    def always_tied(self, listing, where):
        assert bool(where) == (self.settings > 1)
        self.tied(self.settings, self.settings, listing)

    def tied(self, count, settings, listing):
        assert int(settings) == self.settings
        self.said_ties |= dict.fromkeys(names(listing), int(count))

    def ties(self):
        """For each other method that is in a tie, how often it is first or no first beats it."""
        firsts = self.ranked.loc[self.ranked["rank"] == 1, [*SETTING, "method"]]
        against = self.pairs.merge(firsts.rename(columns={"method": "baseline"}))
        close = against[against.p_adjusted >= 0.05].merge(self.ranked[[*SETTING, "method"]])
        tied = pd.concat([close[firsts.columns], firsts]).drop_duplicates()
        in_a_tie = {*close.method, *close.baseline} - self.leaders
        return Counter(method for method in tied.method if method in in_a_tie)


@pytest.mark.parametrize("experiment", sorted(EXPERIMENTS))
def test_the_conclusion_says_what_the_views_do(connection, experiment):
    reader = ExperimentReader(connection, experiment)
    metric = next(metric for metric in reader.metrics if metric.better)
    board, pairs = (
        reader.query(f"FROM {view} WHERE experiment = $experiment AND metric = $m", m=metric.name)
        for view in ("leaderboard", "comparisons")
    )
    untrained = board[board.unranked_because == "untrained"]
    board = board.drop(untrained.index).dropna(subset="mean")
    claims, figures = (
        Counter(reader.query(f"SELECT verdict FROM {view} WHERE experiment = $experiment").verdict)
        for view in ("claims", "reproduction")
    )
    leagues, said_untrained = set(board.league), set()
    for text in conclusion(reader):
        if found := re.fullmatch(
            rf"{re.escape(metric.title)}(?: in the league “(.+)”)?: (.+)", text
        ):
            (league,) = {found[1]} if found[1] else leagues
            leagues.remove(league)
            League(board[board.league == league], pairs, metric).check(found[2])
        elif found := re.fullmatch(r"Not ranked, because a run kept an untrained .+: (.+)\.", text):
            for backbone, listing in (part.split(" on ") for part in found[1].split("; ")):
                said_untrained |= {(backbone, dataset) for dataset in names(listing)}
        elif found := re.fullmatch(r"The papers' claims that it tests: (.+)\.", text):
            assert names(found[1]) == {f"{n} {v}" for v, n in claims.items() if v != "not run"}
        else:
            agree, total = figures["reproduced"], figures["reproduced"] + figures["differs"]
            assert text == f"Of {total} comparable published figures, {agree} are reproduced."
    assert leagues == set()
    assert said_untrained == set(zip(untrained.backbone, untrained.dataset, strict=True))
