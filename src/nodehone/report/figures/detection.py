"""Score histograms and ROC curves of the task ``ood``."""

from collections.abc import Iterator

import pandas as pd

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles, panels

_SIDES = {"id": "in distribution", "ood": "out of distribution"}


def _cases(
    reader: ExperimentReader, points: pd.DataFrame
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """For each data set and severity: a suffix for the file's name, a description, the rows."""
    for (dataset, severity), rows in points.groupby(["dataset", "severity"]):
        rung = f" {severity:g}" if points.severity.nunique() > 1 else ""
        suffix = f"_{dataset}" if len(reader.names("dataset")) > 1 else ""
        yield suffix + rung.replace(" ", "_"), f"{dataset}, {rows.corruption.iloc[0]}{rung}", rows


def _present(reader: ExperimentReader, rows: pd.DataFrame, column: str) -> list[str]:
    return [name for name in reader.names(column) if name in set(rows[column])]


@exhibits
def roc_curves(reader: ExperimentReader) -> Iterator[Exhibit]:
    points = reader.query(
        "SELECT dataset, corruption, severity, backbone, method, 100 * x AS x, 100 * avg(y) AS y "
        "FROM curves WHERE experiment = $experiment AND curve = 'roc' GROUP BY ALL ORDER BY x"
    )
    styles = line_styles(reader.names("method"))
    for suffix, case, rows in _cases(reader, points):
        backbones = _present(reader, rows, "backbone")
        figure, grid = panels(backbones, columns=3, sharey=True)
        for axes, backbone in zip(grid, backbones, strict=True):
            own = rows[rows.backbone == backbone]
            axes.plot([0, 100], [0, 100], color="#999999", linestyle=":", linewidth=1)
            for method in _present(reader, own, "method"):
                curve = own[own.method == method]
                axes.plot(curve.x, curve.y, label=method, markevery=10, **styles[method])
        yield Exhibit(
            f"roc{suffix}",
            f"ROC curves on {case}, averaged vertically over splits, seeds and OOD sets. The "
            "dotted line is chance.",
            finish(figure, "In-distribution test nodes flagged (%)", "OOD nodes flagged (%)"),
        )


@exhibits
def score_histograms(reader: ExperimentReader) -> Iterator[Exhibit]:
    """Scores have no common scale across trainings, so only the first is drawn."""
    points = reader.query(
        "SELECT dataset, corruption, severity, backbone, method, series, x, 100 * y AS y "
        "FROM curves WHERE experiment = $experiment AND curve = 'score_histogram' "
        "AND split = 0 AND seed = 0 AND draw = 0 ORDER BY x"
    )
    styles = line_styles(list(_SIDES))
    for suffix, case, rows in _cases(reader, points):
        for backbone in _present(reader, rows, "backbone"):
            own = rows[rows.backbone == backbone]
            methods = _present(reader, own, "method")
            figure, grid = panels(methods, columns=3)
            for axes, method in zip(grid, methods, strict=True):
                for side, label in _SIDES.items():
                    bins = own[(own.method == method) & (own.series == side)]
                    color = styles[side]["color"]
                    axes.fill_between(bins.x, bins.y, step="mid", color=color, alpha=0.25, lw=0)
                    axes.step(bins.x, bins.y, where="mid", color=color, label=label)
                axes.set_ylim(bottom=0)
                axes.locator_params(axis="x", nbins=4)
            yield Exhibit(
                f"score_histograms{suffix}_{backbone}",
                f"Scores of {backbone} on {case}, for the first split and seed. The outer bins "
                "also hold the tails.",
                finish(figure, "Score (larger is more unusual)", "Share of the set (%)"),
            )
