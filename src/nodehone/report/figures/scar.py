"""SCAR against temperature scaling, and against its own two shares."""

from collections.abc import Iterator

import pandas as pd

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._refinement import rung_name
from nodehone.report.leaderboard import heading_of, number_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, panels
from nodehone.report.tables import Bold, Table, TableCell
from nodehone.store.paired import paired_intervals

_METRICS = ("ece20", "nll", "brier", "accuracy")


@exhibits
def scar_against_temperature(reader: ExperimentReader) -> Iterator[Exhibit]:
    """Full SCAR differs in its backbone and its method, so no view of comparisons holds this."""
    pairs = reader.query(
        """
        SELECT experiment, dataset, corruption, severity, metric, backbone, method,
               backbone[:-6] AS baseline_backbone, 'temperature' AS baseline
        FROM leaderboard
        WHERE experiment = $experiment AND backbone LIKE '%/scar' AND method = 'scar'
          AND list_contains($metrics, metric)
        """,
        metrics=list(_METRICS),
    )
    if pairs.empty:
        return
    pairs = pairs.join(paired_intervals(reader.connection, pairs)).dropna(subset="difference")
    if pairs.empty:
        return
    body: list[list[TableCell]] = []
    for _, rows in pairs.groupby(["dataset", "backbone", "severity"]):
        cell, by_metric = rows.iloc[0], rows.set_index("metric")
        names = [cell.dataset, cell.baseline_backbone, rung_name(cell.corruption, cell.severity)]
        differences = (_difference(reader, name, by_metric) for name in _METRICS)
        body.append([*names, f"{cell.n:g}", *differences])
    header = ["Data set", "Backbone", "Inputs", "n", *map(heading_of, map(reader.metric, _METRICS))]
    table = Table("SCAR minus temperature scaling", header, body, text_columns=3)
    yield Exhibit(
        "scar_against_temperature",
        "Both levels of SCAR, minus temperature scaling of the plain backbone from the same start: "
        "the mean of n paired differences, and its 95% interval."
        + " Bold intervals exclude 0; they are not adjusted for their number."
        * table.has_bold,
        table,
    )


def _difference(reader: ExperimentReader, name: str, by_metric: pd.DataFrame) -> TableCell:
    metric = reader.metric(name)
    mean, margin = by_metric.difference[name], (by_metric.ci_high - by_metric.ci_low)[name] / 2
    text = number_text(mean, metric, sign="+")
    if pd.isna(margin):
        return text
    text += f" ± {number_text(margin, metric)}"
    return Bold(text) if abs(mean) > margin else text


@exhibits
def scar_sensitivity(reader: ExperimentReader) -> Iterator[Exhibit]:
    points = reader.query(
        "SELECT dataset || ', ' || backbone AS title, series::DOUBLE AS near, x AS far, "
        "100 * avg(y) AS ece FROM curves WHERE experiment = $experiment "
        "AND curve = 'scar_sensitivity' AND severity = (SELECT min(severity) FROM curves "
        "WHERE experiment = $experiment) GROUP BY ALL ORDER BY ALL"
    )
    if points.empty:
        return
    titles = list(points.title.unique())
    figure, grid = panels(titles, sharey=True)
    for axes, title in zip(grid, titles, strict=True):
        errors = points[points.title == title].pivot(index="near", columns="far", values="ece")
        limits = {"vmin": points.ece.min(), "vmax": points.ece.max()}
        image = axes.imshow(errors, origin="lower", cmap="viridis_r", aspect="auto", **limits)
        ticks = [0, *range(1, len(errors), 4)]
        labels = [f"{errors.index[tick]:g}" for tick in ticks]
        axes.set_xticks(ticks, labels, rotation=60)
        axes.set_yticks(ticks, labels)
        axes.grid(visible=False)
    figure.colorbar(image, ax=grid, label="ECE, 20 bins (%)")
    yield Exhibit(
        "scar_sensitivity",
        "Test ECE of SCAR's node level for each pair of shares, as the mean over splits and seeds. "
        "The method itself chooses its pair by validation NLL.",
        finish(figure, "far (β)", "near (α)"),
    )
