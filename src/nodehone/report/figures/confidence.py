"""Where a predictor's confidence is wrong: by its level, and by place in the graph."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._refinement import mark_zero, rung_name
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles, panels

Draw = Callable[[Axes, pd.DataFrame, dict[str, Any]], None]

_BINS = 20
_LEAST_SHARE = 0.01  # of the test nodes; the accuracy of fewer is mostly noise
_POOLED = "Test nodes, pooled over splits, seeds and draws."


def _pooled(reader: ExperimentReader, curve: str) -> pd.DataFrame:
    """A column for each series and for the ``share`` of the nodes, at the two extreme rungs."""
    rows = reader.query(
        "SELECT dataset, backbone, corruption, severity, method, x, series, "
        "100 * sum(y * weight) / sum(weight) AS y, sum(weight) AS nodes FROM curves "
        "WHERE experiment = $experiment AND curve = $curve GROUP BY ALL",
        curve=curve,
    )
    rows = rows[rows.severity.isin([rows.severity.min(), rows.severity.max()])]
    line = ["dataset", "backbone", "corruption", "severity", "method"]
    wide = rows.pivot(index=[*line, "x", "nodes"], columns="series", values="y").reset_index()
    return wide.assign(share=wide.nodes / wide.groupby(line).nodes.transform("sum"))


def _by_cell(reader: ExperimentReader, rows: pd.DataFrame, draw: Draw, **shared: Any) -> Figure:
    """A panel for each data set, backbone and severity, in which each method is drawn."""
    groups = dict(iter(rows.groupby(["backbone", "severity", "dataset"])))
    severities = sorted(rows.severity.unique())
    datasets, methods = reader.names("dataset"), reader.names("method")
    every = ((b, s, d) for b in reader.names("backbone") for s in severities for d in datasets)
    cells = [cell for cell in every if cell in groups]
    corruption, styles = rows.corruption.iloc[0], line_styles(methods)
    titles = [
        ", ".join([dataset, backbone, *[rung_name(corruption, severity)] * (corruption != "none")])
        for backbone, severity, dataset in cells
    ]
    figure, grid = panels(titles, 3 if len(datasets) == 3 else 4, **shared)
    for axes, cell in zip(grid, cells, strict=True):
        for method in methods:
            if len(own := groups[cell][groups[cell].method == method]):
                draw(axes, own, {**styles[method], "label": method})
    return figure


@exhibits
def reliability(reader: ExperimentReader) -> Iterator[Exhibit]:
    bins = _pooled(reader, "reliability")
    if bins.empty:
        return

    def diagram(axes: Axes, rows: pd.DataFrame, style: dict[str, Any]) -> None:
        rows = rows[rows.share >= _LEAST_SHARE]
        axes.plot(rows.confidence, rows.accuracy, markersize=3, linewidth=1, **style)

    figure = _by_cell(reader, bins, diagram, sharex=True, sharey=True)
    for axes in figure.axes:
        axes.axline((50, 50), slope=1, color="black", linewidth=0.7, zorder=1)
    yield Exhibit(
        "reliability",
        f"Accuracy against confidence in {_BINS} bins; above the diagonal is under-confident. "
        f"Bins with under {_LEAST_SHARE:.0%} of the nodes are left out. {_POOLED}",
        finish(figure, "Confidence (%)", "Accuracy (%)"),
    )

    def histograms(axes: Axes, rows: pd.DataFrame, style: dict[str, Any]) -> None:
        right, wrong = np.zeros((2, _BINS))
        place = (rows.x * _BINS).astype(int)
        right[place], wrong[place] = rows.share * rows.accuracy, rows.share * (100 - rows.accuracy)
        line = {key: value for key, value in style.items() if key != "marker"}
        for shares in (right, -wrong):
            axes.stairs(shares, np.linspace(0, 100, _BINS + 1), baseline=None, **line)

    figure = _by_cell(reader, bins, histograms, sharex=True)
    for axes in figure.axes:
        mark_zero(axes)
        axes.yaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")
    yield Exhibit(
        "confidence_histograms",
        f"The confidence of right nodes, drawn upwards, and of wrong ones, downwards. {_POOLED}",
        finish(figure, "Confidence (%)", "Nodes (%): wrong below, right above"),
    )


@exhibits
def calibration_by_distance(reader: ExperimentReader) -> Iterator[Exhibit]:
    points = _pooled(reader, "training_distance")
    if points.empty:
        return

    def gaps(axes: Axes, rows: pd.DataFrame, style: dict[str, Any]) -> None:
        rows = rows[rows.share >= _LEAST_SHARE]
        axes.plot(rows.x, rows.confidence_gap, **style)

    figure = _by_cell(reader, points, gaps)
    for axes in figure.axes:
        mark_zero(axes)
        axes.set_xticks([1, 2, 3, 4], ["1", "2", "3", "4 or more"])
    yield Exhibit(
        "calibration_by_distance",
        "Mean confidence minus accuracy, by hops to the nearest training node; below 0 is under-"
        f"confident. Groups with under {_LEAST_SHARE:.0%} of the nodes are left out. {_POOLED}",
        finish(figure, "Hops to a training node", "Confidence − accuracy (points)"),
    )


@exhibits
def accuracy_against_ece(reader: ExperimentReader) -> Iterator[Exhibit]:
    points = reader.query(
        "SELECT dataset, backbone, 'none' AS corruption, 0 AS severity, severity AS rung, method, "
        "100 * avg(mean) FILTER (metric = 'accuracy') AS accuracy, "
        "100 * avg(mean) FILTER (metric = 'ece20') AS ece FROM leaderboard "
        "WHERE experiment = $experiment GROUP BY ALL HAVING ece IS NOT NULL ORDER BY rung"
    )
    if reader.task != "calibrate" or points.rung.nunique() < 2:
        return
    rungs = sorted(points.rung.unique())

    def path(axes: Axes, rows: pd.DataFrame, style: dict[str, Any]) -> None:
        axes.plot(rows.accuracy, rows.ece, markersize=3, **style)
        last = rows.iloc[-1]
        axes.plot(last.accuracy, last.ece, markersize=7, **style)

    yield Exhibit(
        "accuracy_against_ece",
        f"Each method's path over the severities {', '.join(f'{rung:g}' for rung in rungs)}; the "
        "large marker is the worst. Down and to the right is better. Means over splits and seeds.",
        finish(_by_cell(reader, points, path), "Accuracy (%)", "ECE, 20 bins (%)"),
    )
