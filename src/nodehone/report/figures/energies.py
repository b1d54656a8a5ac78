"""The Dirichlet and Gini energies through the half steps of PtS."""

import json
from collections.abc import Iterator

from matplotlib.ticker import MaxNLocator

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._refinement import curve_slices
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles

_TITLES = {
    "energy_dirichlet": "Dirichlet energy",
    "energy_gini": "Gini energy",
    "energy_accuracy": "Validation accuracy",
}


@exhibits
def energies(reader: ExperimentReader) -> Iterator[Exhibit]:
    for curves in curve_slices(reader, *_TITLES):
        settings = {series: json.loads(series) for series in curves.rows.series.unique()}
        lines = sorted(settings, key=lambda series: tuple(settings[series].values()))
        styles = line_styles(lines)
        figure, grid = curves.grid(list(_TITLES.values()))
        for row, severity in zip(grid, curves.extremes, strict=True):
            for axes, curve in zip(row, _TITLES, strict=True):
                for series in lines:
                    points = curves.where(severity=severity, curve=curve, series=series)
                    label = "α = {restart:g}, η = {sharpen:g}".format_map(settings[series])
                    mean = points.groupby("x").y.mean()
                    axes.plot(mean, label=label, markevery=2, **styles[series])
                axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        yield curves.exhibit(
            "energies_by_step",
            "PtS after each propagation (between markers) and each sharpening (at the markers). "
            f"The two energies add up to the Potts energy. {curves.scope}",
            finish(figure, "Step", "Energy, or accuracy as a fraction"),
        )
