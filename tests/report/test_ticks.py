"""Numbers are written out in tables and on axes, and ticks never overprint."""

from itertools import pairwise

import matplotlib as mpl
import pytest

from nodehone.metrics.catalog import METRICS
from nodehone.report.exhibits import Exhibit
from nodehone.report.html.study import interval_text
from nodehone.report.leaderboard import mean_and_spread
from nodehone.report.style import STYLE, panels


def test_large_values_and_counts_have_no_decimals():
    rmse = METRICS.get("rmse")
    assert mean_and_spread(74_055.2, 812.345, rmse) == "74,055 ± 812"
    assert mean_and_spread(0.4061, 0.0123, rmse) == "0.406 ± 0.012"
    assert interval_text(-2_400.7, 13.25, rmse, "+") == "-2,401 to +13"
    assert mean_and_spread(601, 0, METRICS.get("ess")) == "601 ± 0"


@pytest.mark.parametrize(
    "ends",
    [
        (0, 450_000),
        (-13_000, 0),
        (-2e6, 3e7),
        (89.951, 90.047),
        (88.6, 91.4),
        (1e-6, 9e-5),
        (0, 100),
    ],
)
@pytest.mark.parametrize("label", ["a", "a method with a very long name"])
def test_ticks_are_in_full_and_apart(ends, label):
    with mpl.rc_context(STYLE):
        figure, grid = panels(["one", "two", "three", "four"])
        for axes in grid:
            axes.plot(ends, [0, 1])
            axes.set_yticks([0], [label])
        Exhibit("name", "", figure).content.draw_without_rendering()
    low, high = grid[0].get_xlim()
    shown = [text for text in grid[0].get_xticklabels() if low <= text.get_position()[0] <= high]
    assert shown
    for text in shown:
        value = float(text.get_text().replace(",", "").replace("−", "-"))
        assert value == pytest.approx(text.get_position()[0], abs=1e-12)
        assert ("," in text.get_text()) == (abs(value) >= 1_000)
    for left, right in pairwise(shown):
        assert left.get_window_extent().x1 < right.get_window_extent().x0
