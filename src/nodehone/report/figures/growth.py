"""A growing graph: coverage over time, by node, by the choice of time and by calibration size."""

from collections.abc import Iterator

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._conformal import by_method, by_panel, grid_of, target_of
from nodehone.report.leaderboard import heading_of
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, panels

_OUTCOME_COLORS = {"missed": "#D55E00", "covered": "#cfe3f0"}
_TIMES = {
    "coverage_on_arrival": "on arrival",
    "coverage_at_drawn_time": "drawn in\nadvance",
    "final_coverage": "at the\nend",
    "coverage_at_best_time": "smallest\nset",
}


@exhibits
def coverage_over_time(reader: ExperimentReader) -> Iterator[Exhibit]:
    curves = reader.query(
        "SELECT dataset, backbone, severity, method, series, 100 * x AS arrived, avg(y) AS centre, "
        "coalesce(stddev_samp(y), 0) AS sd FROM curves "
        "WHERE experiment = $experiment AND curve = 'growth' GROUP BY ALL ORDER BY arrived"
    )
    for name in ("coverage", "set_size", "interval_length", "declined_share"):
        if not (chosen := curves[curves.series == name]).centre.any():
            continue
        metric, (figure, grid) = reader.metric(name), grid_of(reader, chosen)
        scale = 100 if metric.is_rate else 1
        for axes, rows in grid:
            if name == "coverage":
                axes.axhline(target_of(reader), color="black", linestyle=":", linewidth=1)
            for own, style in by_method(reader, rows):
                axes.plot(own.arrived, scale * own.centre, **style)
                band = (scale * (own.centre - own.sd), scale * (own.centre + own.sd))
                axes.fill_between(own.arrived, *band, color=style["color"], alpha=0.12, lw=0)
        yield Exhibit(
            f"{name}_over_time",
            f"{metric.title} of all nodes that have arrived since calibration: the mean over "
            "orders of arrival, and one standard deviation over trained backbones.",
            finish(figure, _time_label(reader), heading_of(metric)),
        )


@exhibits
def coverage_matrix(reader: ExperimentReader) -> Iterator[Exhibit]:
    cells = reader.query(
        "SELECT dataset, backbone, severity, method, x AS node, series::DOUBLE AS time, "
        "y AS covered FROM curves WHERE experiment = $experiment AND curve = 'coverage_matrix' "
        "AND split = 0 AND seed = 0 AND draw = 0"
    )
    if cells.empty:
        return
    title, first = next(iter(by_panel(reader, cells).items()))
    matrices = {
        style["label"]: own.pivot(index="node", columns="time", values="covered")
        for own, style in by_method(reader, first)
    }
    figure, grid = panels(list(matrices), sharey=True)
    colors = ListedColormap(list(_OUTCOME_COLORS.values()))
    for axes, matrix in zip(grid, matrices.values(), strict=True):
        times = 100 * matrix.columns.to_numpy(float)
        rows = np.linspace(0, matrix.index.max() + 1, len(matrix) + 1)
        axes.pcolormesh([0, *times], rows, matrix.to_numpy(float), cmap=colors, vmin=0, vmax=1)
        axes.set_ylim(rows[-1], 0)
        axes.grid(visible=False)
    key = [Patch(color=color, label=name) for name, color in _OUTCOME_COLORS.items()]
    figure.legend(handles=key, loc="outside upper center", ncols=2)
    yield Exhibit(
        "coverage_matrix",
        f"Whether each node is covered at each checkpoint, in one order of arrival ({title}). "
        "Up to 100 evenly spaced nodes are drawn; blank ones are yet to arrive, or are declined.",
        finish(figure, _time_label(reader), "Test nodes, in order of arrival"),
    )


@exhibits
def coverage_by_choice_of_time(reader: ExperimentReader) -> Iterator[Exhibit]:
    board = reader.query(
        "SELECT dataset, backbone, severity, method, list_position($times, metric) - 1 AS place, "
        "100 * mean AS centre, 100 * coalesce(sd, 0) AS sd FROM stored.standings "
        "WHERE experiment = $experiment AND list_contains($times, metric) ORDER BY place",
        times=list(_TIMES),
    )
    if board.place.nunique() < len(_TIMES):
        return
    figure, grid = grid_of(reader, board)
    for axes, rows in grid:
        axes.axhline(target_of(reader), color="black", linestyle=":", linewidth=1)
        methods = list(by_method(reader, rows))
        for number, (own, style) in enumerate(methods):
            places = own.place + 0.6 * ((number + 0.5) / len(methods) - 0.5)
            axes.errorbar(places, own.centre, own.sd, **style).lines[0].set_linestyle("")
        axes.set_xticks(range(len(_TIMES)), list(_TIMES.values()))
    yield Exhibit(
        "coverage_by_choice_of_time",
        "Coverage when each node is judged once, with one standard deviation over trained "
        "backbones. The first three times are fixed without a look at any set. Taking each node's "
        "smallest set is not, and so has no guarantee.",
        finish(figure, "When a node is judged", "Coverage (%)"),
    )


@exhibits
def calibration_sweep(reader: ExperimentReader) -> Iterator[Exhibit]:
    points = reader.query(
        "SELECT dataset, backbone, severity, method, x AS size, "
        "100 * avg(y) FILTER (series = 'coverage') AS centre, "
        "100 * coalesce(avg(y) FILTER (series = 'coverage_sd'), 0) AS sd FROM curves "
        "WHERE experiment = $experiment AND curve = 'calibration_sweep' GROUP BY ALL ORDER BY size"
    )
    if points.empty:
        return
    figure, grid = grid_of(reader, points)
    for axes, rows in grid:
        axes.axhline(target_of(reader), color="black", linestyle=":", linewidth=1)
        for own, style in by_method(reader, rows):
            axes.errorbar(own["size"], own.centre, own.sd, capsize=2, **style)
        sizes = rows["size"].unique()
        axes.set_xscale("log")
        axes.set_xticks(sizes, [f"{size:g}" for size in sizes])
        axes.minorticks_off()
    yield Exhibit(
        "calibration_sweep",
        "Coverage on the final graph against the size of the calibration set: the mean and one "
        "standard deviation over orders of arrival.",
        finish(figure, f"Calibration {reader.config['arrival']}", "Coverage (%)"),
    )


def _time_label(reader: ExperimentReader) -> str:
    return f"Share of the later {reader.config['arrival']} that have arrived (%)"
