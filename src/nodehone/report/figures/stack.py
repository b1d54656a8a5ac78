"""What ``stack`` and its rivals gain, graph by graph."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._refinement import rung_name
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles, panels

# An experiment has one objective and one kind of split, so a survey of graphs takes several.
_GAINS = """
WITH lineups AS (
    SELECT experiment, list_sort(list(DISTINCT method)) AS methods
    FROM stored.entries WHERE listed GROUP BY ALL
), alike AS (
    SELECT experiment, metrics[1] AS metric FROM lineups JOIN stored.experiments USING (experiment)
    WHERE task = 'refine'
      AND methods = (SELECT methods FROM lineups WHERE experiment = $experiment)
), graphs AS (
    SELECT experiment, dataset, any_value(split_kind) AS split_kind, min(position) AS position
    FROM stored.entries WHERE listed GROUP BY ALL
)
SELECT experiment, split_kind, dataset, backbone, corruption, severity, method, title,
       100 * difference AS gain, 100 * ci_low AS low, 100 * ci_high AS high
FROM comparisons JOIN alike USING (experiment, metric) JOIN graphs USING (experiment, dataset)
JOIN stored.metrics ON name = metric
WHERE baseline = 'none' AND is_rate
ORDER BY experiment, position, backbone, severity
"""
_BAND = 0.7  # the part of a row over which its methods are spread


@exhibits
def stack_against_rivals(reader: ExperimentReader) -> Iterator[Exhibit]:
    """Experiments with the same methods share one figure, which the first by name holds."""
    methods = [name for name in reader.names("method") if name != "none"]
    if "stack" not in methods or len(methods) < 2:
        return
    gains = reader.query(_GAINS)
    if gains.empty or gains.experiment.iloc[0] != reader.experiment:
        return
    gains["row"] = _row_names(gains)
    rows, kinds = list(gains.row.unique()), list(gains.split_kind.unique())
    figure, grid = panels([f"Split: {kind}" for kind in kinds], sharey=True)
    height = len(rows) * (0.14 + 0.06 * len(methods))
    figure.set_size_inches(2.5 + 3.2 * len(kinds), 1.3 + height)
    for axes, kind in zip(grid, kinds, strict=True):
        _draw(axes, gains[gains.split_kind == kind], rows, methods)
    yield Exhibit(
        "stack_against_rivals",
        "Each method's test score less that of the untouched prediction, with the 95% interval of "
        f"the comparisons view. Experiments: {', '.join(gains.experiment.unique())}.",
        finish(figure, "Gain over none (points)", ""),
    )


def _row_names(gains: pd.DataFrame) -> list[str]:
    return [
        f"{dataset}\n{backbone}, {title}" + (f", {rung_name(kind, severity)}" if severity else "")
        for dataset, backbone, title, kind, severity in gains[
            ["dataset", "backbone", "title", "corruption", "severity"]
        ].to_numpy()
    ]


def _draw(axes: Axes, gains: pd.DataFrame, rows: list[str], methods: list[str]) -> None:
    styles, offsets = line_styles(methods), np.linspace(-_BAND / 2, _BAND / 2, len(methods))
    for method, offset in zip(methods, offsets, strict=True):
        own = gains[gains.method == method]
        places = own.row.map(rows.index) + offset
        axes.hlines(places, own.low, own.high, color=styles[method]["color"], linewidth=0.8)
        axes.plot(own.gain, places, label=method, linestyle="", **styles[method])
    for place in range(0, len(rows), 2):
        axes.axhspan(place - 0.5, place + 0.5, color="#f4f4f4", zorder=0)
    axes.axvline(0, color="#777777", linewidth=0.8, zorder=1)
    axes.set_yticks(range(len(rows)), rows)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(axis="y", visible=False)
