"""Conformal results: coverage against its law, its price in size, its groups, and its drift."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import betabinom

from nodehone.conformal.quantile import conformal_rank
from nodehone.metrics.groups import GROUPINGS
from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.leaderboard import heading_of
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles, panels
from nodehone.report.tables import Table, TableCell

_PANEL = ["dataset", "backbone", "severity"]
_VERDICT_COLORS = {"holds": "#0072B2", "over-covers": "#E69F00", "under-covers": "#D55E00"}


def _by_panel(reader: ExperimentReader, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each data set, backbone and severity, under a title and in the config's order."""
    groups: dict[Any, pd.DataFrame] = dict(iter(rows.groupby(_PANEL)))
    severities = sorted(rows.severity.unique())
    return {
        f"{dataset}, {backbone}" + (f", severity {severity:g}" if any(severities) else ""): group
        for dataset in reader.names("dataset")
        for backbone in reader.names("backbone")
        for severity in severities
        if (group := groups.get((dataset, backbone, severity))) is not None
    }


def _grid(
    reader: ExperimentReader, rows: pd.DataFrame, **shared: Any
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    groups = _by_panel(reader, rows)
    figure, grid = panels(list(groups), **shared)
    return figure, list(zip(grid, groups.values(), strict=True))


def _by_method(
    reader: ExperimentReader, rows: pd.DataFrame
) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """Each method's rows, with its label and style as keywords for ``plot``."""
    methods = reader.names("method")
    styles = line_styles(methods)
    for method in methods:
        if len(own := rows[rows.method == method]):
            yield own, {"label": method, **styles[method]}


def _target(reader: ExperimentReader) -> float:
    return 100 * (1 - float(reader.config["miscoverage"]))


@exhibits
def coverage_checks(reader: ExperimentReader) -> Iterator[Exhibit]:
    checks = reader.query("FROM coverage_checks WHERE experiment = $experiment")
    if checks.empty:
        return
    methods = [method for method in reader.names("method") if method in set(checks.method)]
    figure, grid = _grid(reader, checks, sharey=True)
    figure.set_figheight(figure.get_figheight() * max(1, len(methods) / 14))
    for axes, rows in grid:
        axes.use_sticky_edges = False
        places, expected = rows.method.map(methods.index), 100 * rows.expected
        left = expected - 100 * rows.band
        axes.barh(places, 200 * rows.band, 0.7, left, color="#dddddd", label="band")
        for verdict, color in _VERDICT_COLORS.items():
            if (these := rows.verdict == verdict).any():
                axes.plot(100 * rows.coverage[these], places[these], "o", c=color, label=verdict)
        axes.set(yticks=range(len(methods)), yticklabels=methods, ylim=(len(methods) - 0.4, -0.6))
    yield Exhibit(
        "coverage_checks",
        "Mean coverage over all splits, and the band of four standard errors around what the "
        "method promises. One that is below it, or over a point above it, is not ranked.",
        finish(figure, "Coverage (%)", ""),
    )


@exhibits
def coverage_law(reader: ExperimentReader) -> Iterator[Exhibit]:
    splits = reader.query(
        "SELECT dataset, backbone, severity, method, y AS coverage, n, m FROM curves JOIN ("
        "  SELECT dataset, backbone, severity, method, "
        "    mode(value) FILTER (metric = 'calibration_size') AS n, "
        "    mode(value) FILTER (metric = 'test_size') AS m "
        "  FROM results WHERE experiment = $experiment GROUP BY ALL"
        ") USING (dataset, backbone, severity, method) "
        "WHERE experiment = $experiment AND curve = 'coverage_by_repeat' "
        "AND series = 'one threshold'"
    )
    if splits.empty:
        return
    figure, grid = _grid(reader, splits, sharey=True)
    for axes, rows in grid:
        for own, style in _by_method(reader, rows):
            axes.ecdf(100 * own.coverage, label=style["label"], color=style["color"], lw=1)
        n, m = int(rows.n.iloc[0]), int(rows.m.iloc[0])
        rank = conformal_rank(n, reader.config["miscoverage"])
        if rank <= n:
            chances = betabinom.pmf(np.arange(m + 1), m, rank, n + 1 - rank)
            below = np.cumsum(chances)
            shown = np.flatnonzero((below > 1e-3) & (below - chances < 1 - 1e-3))
            axes.step(100 * shown / m, below[shown], "k--", where="post", label="exact law")
    yield Exhibit(
        "coverage_law",
        "The coverage of single calibration/test splits under split conformal prediction, against "
        "its exact beta-binomial law. About half of all valid splits fall below the target.",
        finish(figure, "Coverage of one split (%)", "Share of splits at or below"),
    )


@exhibits
def size_against_coverage(reader: ExperimentReader) -> Iterator[Exhibit]:
    board = reader.query(
        "SELECT dataset, backbone, severity, method, size.metric, size.mean AS size, "
        "100 * slab.mean AS slab, 100 * coalesce(slab.sd, 0) AS sd "
        "FROM stored.standings AS size JOIN stored.standings AS slab "
        "USING (experiment, dataset, backbone, severity, method) WHERE experiment = $experiment "
        "AND size.metric IN ('set_size', 'interval_length') AND size.mean IS NOT NULL "
        "AND slab.metric = 'worst_slab_coverage' AND slab.mean IS NOT NULL"
    )
    if board.empty:
        return
    figure, grid = _grid(reader, board)
    for axes, rows in grid:
        axes.axhline(_target(reader), color="black", linestyle=":", linewidth=1)
        for own, style in _by_method(reader, rows):
            axes.plot(own["size"], own.slab, markersize=6, **style)[0].set_linestyle("")
            axes.errorbar(own["size"], own.slab, own.sd, color=style["color"], alpha=0.4, lw=1)
    sizes = " or ".join(reader.metric(name).title.lower() for name in sorted(set(board.metric)))
    yield Exhibit(
        "size_against_worst_slab",
        "What conditional coverage costs: held-out worst-slab coverage, with one standard "
        "deviation over splits, against size. The dotted line is the target.",
        finish(figure, sizes.capitalize(), "Worst-slab coverage (%)"),
    )


@exhibits
def coverage_by_group(reader: ExperimentReader) -> Iterator[Exhibit]:
    groups = reader.query(
        "WITH worst AS (SELECT dataset, backbone, severity, method, series, split, seed, draw, "
        "  min(y) AS coverage, arg_min(weight, y) AS nodes FROM curves "
        "  WHERE experiment = $experiment AND curve = 'coverage_by_group' GROUP BY ALL) "
        "SELECT dataset, backbone, severity, method, series, avg(coverage) AS coverage, "
        "avg(nodes) AS nodes FROM worst GROUP BY ALL"
    )
    if groups.empty:
        return
    body: list[list[TableCell]] = []
    for title, rows in _by_panel(reader, groups).items():
        for own, style in _by_method(reader, rows):
            texts = (
                f"{100 * c:.1f} ({n:.0f})" for c, n in zip(own.coverage, own.nodes, strict=True)
            )
            found = dict(zip(own.series, texts, strict=True))
            body.append([title, style["label"], *(found.get(name, "") for name in GROUPINGS)])
    header = ["Data", "Method", *(title.capitalize() for title in GROUPINGS.values())]
    yield Exhibit(
        "worst_group_coverage",
        "The least covered of three groups, with its number of nodes, as means over splits. Groups "
        "of under 30 nodes are left out.",
        Table("Coverage of the worst group (%)", header, body, text_columns=2),
    )


@exhibits
def coverage_over_time(reader: ExperimentReader) -> Iterator[Exhibit]:
    curves = reader.query(
        "SELECT dataset, backbone, severity, method, series, 100 * x AS arrived, avg(y) AS centre, "
        "coalesce(stddev_samp(y), 0) AS sd FROM curves "
        "WHERE experiment = $experiment AND curve = 'growth' GROUP BY ALL ORDER BY arrived"
    )
    for name in ("coverage", "set_size", "interval_length"):
        if (chosen := curves[curves.series == name]).empty:
            continue
        metric, (figure, grid) = reader.metric(name), _grid(reader, chosen)
        scale = 100 if metric.is_rate else 1
        for axes, rows in grid:
            if name == "coverage":
                axes.axhline(_target(reader), color="black", linestyle=":", linewidth=1)
            for own, style in _by_method(reader, rows):
                axes.plot(own.arrived, scale * own.centre, **style)
                band = (scale * (own.centre - own.sd), scale * (own.centre + own.sd))
                axes.fill_between(own.arrived, *band, color=style["color"], alpha=0.12, lw=0)
        x_label = f"Share of the later {reader.config['arrival']} that have arrived (%)"
        yield Exhibit(
            f"{name}_over_time",
            f"{metric.title} of all nodes that have arrived since calibration: the mean over "
            "orders of arrival, and one standard deviation over trained backbones.",
            finish(figure, x_label, heading_of(metric)),
        )
