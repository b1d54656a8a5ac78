"""Mean ranks across graphs, as the critical-difference diagrams of Demšar (2006)."""

import math
from collections.abc import Iterator, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import line_styles
from nodehone.stats.replicates import SIGNIFICANCE

_INCHES_A_ROW = 0.19
_BAR_SPACING = 0.5  # in rows


@exhibits
def critical_difference(reader: ExperimentReader) -> Iterator[Exhibit]:
    """For the main metric that has a better direction: one figure for each backbone and league."""
    metric = next((metric for metric in reader.metrics if metric.better), None)
    if metric is None:
        return
    ranks = reader.query(
        "FROM mean_ranks WHERE experiment = $experiment AND metric = $metric "
        "ORDER BY mean_rank, method",
        metric=metric.name,
    )
    colors = {name: style["color"] for name, style in line_styles(reader.names("method")).items()}
    several_leagues = ranks.league.nunique() > 1
    for (backbone, league), rows in ranks.groupby(["backbone", "league"]):
        subject = f"{backbone}, {league}" if several_leagues else str(backbone)
        yield Exhibit(
            f"ranks_{subject.replace(', ', '_').replace(' ', '_')}",
            f"Mean rank across graphs by {metric.title} ({subject}); 1 is best. A bar joins "
            "methods that are closer than the critical difference (CD) of Nemenyi's test at 0.05, "
            "or all of them if Friedman's test finds no difference."
            + " A method that is not ranked on every graph is left out."
            * (ranks.method.nunique() < len(reader.names("method"))),
            _figure([rung for _, rung in rows.groupby("severity")], subject, colors),
        )


def cliques(mean_ranks: Sequence[float], gap: float) -> list[tuple[int, int]]:
    """The first and last place of each longest run of ascending ranks that lie within ``gap``."""
    found: list[tuple[int, int]] = []
    for first, rank in enumerate(mean_ranks):
        last = sum(other - rank < gap for other in mean_ranks) - 1
        if last > first and (not found or last > found[-1][1]):
            found.append((first, last))
    return found


def _bars(rung: pd.DataFrame) -> list[tuple[int, int]]:
    tests = rung.iloc[0]
    gap = tests.critical_difference if tests.friedman_p < SIGNIFICANCE else math.inf
    return cliques(list(rung.mean_rank), gap)


def _rows_needed(rung: pd.DataFrame) -> float:
    return _BAR_SPACING * len(_bars(rung)) + math.ceil(len(rung) / 2) + 1


def _figure(rungs: list[pd.DataFrame], subject: str, colors: dict[str, str]) -> Figure:
    heights = [_rows_needed(rung) for rung in rungs]
    longest = max(len(method) for rung in rungs for method in rung.method)
    size = (4.8 + 0.15 * longest, _INCHES_A_ROW * sum(heights) + 0.6 * len(rungs))
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(rungs), squeeze=False, height_ratios=heights)
    for axes, rung in zip(grid.flat, rungs, strict=True):
        tests = rung.iloc[0]
        level = "" if tests.corruption == "none" else f", {tests.corruption} {tests.severity:g}"
        axes.set_title(
            f"{subject}{level}: {tests.datasets} graphs, CD = {tests.critical_difference:.2f}, "
            f"Friedman p = {tests.friedman_p:.2g}",
            fontsize=9,
        )
        _draw(axes, rung, colors)
    return figure


def _draw(axes: Axes, rung: pd.DataFrame, colors: dict[str, str]) -> None:
    """The axis runs along the top. The better half is named on the left, the rest on the right."""
    count, ranks, bars = len(rung), list(rung.mean_rank), _bars(rung)
    margin = 0.04 * (count - 1)
    axes.set(xlim=(1 - margin, count + margin), ylim=(_rows_needed(rung) - 0.5, 0), yticks=[])
    axes.set_xticks(range(1, count + 1, math.ceil(count / 15)))
    axes.grid(visible=False)
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, count))
    for number, (first, last) in enumerate(bars, start=1):
        joined = ranks[first : last + 1]
        depths = [_BAR_SPACING * number] * len(joined)
        axes.plot(joined, depths, color="black", linewidth=2, marker="o", zorder=3)
    for place, (method, rank) in enumerate(zip(rung.method, ranks, strict=True)):
        left = place < count / 2
        depth = _BAR_SPACING * len(bars) + 1 + (place if left else count - 1 - place)
        edge = axes.get_xlim()[0 if left else 1]
        axes.plot((rank, rank, edge), (0, depth, depth), color=colors[method], linewidth=1.1)
        label = f"{method}  {rank:.2f} " if left else f" {rank:.2f}  {method}"
        axes.text(edge, depth, label, ha="right" if left else "left", va="center")
