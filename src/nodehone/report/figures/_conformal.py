"""The panels and lines that the figures of both conformal tasks share."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nodehone.report.reader import ExperimentReader
from nodehone.report.style import line_styles, panels

_PANEL = ["dataset", "backbone", "severity"]


def by_panel(reader: ExperimentReader, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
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


def grid_of(
    reader: ExperimentReader, rows: pd.DataFrame, **shared: Any
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    groups = by_panel(reader, rows)
    figure, grid = panels(list(groups), **shared)
    return figure, list(zip(grid, groups.values(), strict=True))


def by_method(
    reader: ExperimentReader, rows: pd.DataFrame
) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """Each method's rows, with its label and style as keywords for ``plot``."""
    methods = reader.names("method")
    styles = line_styles(methods)
    for method in methods:
        if len(own := rows[rows.method == method]):
            yield own, {"label": method, **styles[method]}


def target_of(reader: ExperimentReader) -> float:
    return 100 * (1 - float(reader.config["miscoverage"]))
