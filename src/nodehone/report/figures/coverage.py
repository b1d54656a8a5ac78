"""Conformal results: coverage against its law, its price in size, and its groups."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import betabinom

from nodehone.conformal.quantile import conformal_rank
from nodehone.metrics.groups import GROUPINGS
from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._conformal import by_method, by_panel, grid_of, target_of
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish
from nodehone.report.tables import Table, TableCell

_VERDICT_COLORS = {"holds": "#0072B2", "over-covers": "#E69F00", "under-covers": "#D55E00"}


@exhibits
def coverage_checks(reader: ExperimentReader) -> Iterator[Exhibit]:
    checks = reader.query("FROM coverage_checks WHERE experiment = $experiment")
    if checks.empty:
        return
    methods = [method for method in reader.names("method") if method in set(checks.method)]
    figure, grid = grid_of(reader, checks, sharey=True)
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
    figure, grid = grid_of(reader, splits, sharey=True)
    for axes, rows in grid:
        for own, style in by_method(reader, rows):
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
    figure, grid = grid_of(reader, board)
    for axes, rows in grid:
        axes.axhline(target_of(reader), color="black", linestyle=":", linewidth=1)
        for own, style in by_method(reader, rows):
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
    for title, rows in by_panel(reader, groups).items():
        for own, style in by_method(reader, rows):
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
