"""Accuracy against the number of propagation steps, with and without restart."""

import json
from collections.abc import Iterator
from dataclasses import replace

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._refinement import ACCURACY, Slice, curve_slices
from nodehone.report.numbers import decimal_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles
from nodehone.report.tables import Table, TableCell

_TICKS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


@exhibits
def depth(reader: ExperimentReader) -> Iterator[Exhibit]:
    for curves in curve_slices(reader, "depth"):
        settings = [json.loads(series) for series in curves.rows.series]
        rows = curves.rows.assign(
            restart=[setting["restart"] for setting in settings],
            sharpen=[setting["sharpen"] for setting in settings],
            line=[
                f"pts, η = {setting['sharpen']:g}" if setting["sharpen"] else setting["method"]
                for setting in settings
            ],
        )
        named = replace(curves, rows=rows)
        lines = list(rows.sort_values(["sharpen", "line"]).line.unique())
        yield _figure(named, lines)
        yield _table(named, lines)


def _figure(curves: Slice, lines: list[str]) -> Exhibit:
    restarts = sorted(curves.rows.restart.unique())
    titles = [f"α = {restart:g}" if restart else "No restart" for restart in restarts]
    figure, grid = curves.grid(titles, sharey="row")
    styles = line_styles(lines)
    for row, severity in zip(grid, curves.extremes, strict=True):
        for axes, restart in zip(row, restarts, strict=True):
            for line in lines:
                points = curves.where(severity=severity, restart=restart, line=line)
                axes.plot(100 * points.groupby("x").y.mean(), label=line, **styles[line])
            axes.set_xscale("log")
            ticks = [tick for tick in _TICKS if curves.rows.x.min() <= tick <= curves.rows.x.max()]
            axes.set_xticks(ticks, map(str, ticks))
            axes.minorticks_off()
    caption = f"Test accuracy at fixed parameters. {curves.scope}"
    return curves.exhibit("accuracy_by_depth", caption, finish(figure, "Steps K", ACCURACY))


def _table(curves: Slice, lines: list[str]) -> Exhibit:
    depths = sorted(curves.rows.x.unique())
    shallow, deep = 2 if 2 in depths else depths[0], depths[-1]
    keys = ["severity", "restart", "dataset", "line", "x"]
    accuracy = 100 * curves.rows.groupby(keys).y.mean()
    body: list[list[TableCell]] = [
        [
            curves.rung(severity),
            f"{restart:g}",
            dataset,
            *(
                " → ".join(
                    decimal_text(accuracy[severity, restart, dataset, line, k])
                    for k in (shallow, deep)
                )
                for line in lines
            ),
        ]
        for severity in curves.extremes
        for restart in sorted(curves.rows.restart.unique())
        for dataset in curves.names("dataset")
    ]
    title = f"{ACCURACY} at K = {shallow:g} and at K = {deep:g}"
    table = Table(title, ["Inputs", "α", "Data set", *lines], body, text_columns=3)
    return curves.exhibit(
        "depth_loss", "Test accuracy at fixed parameters; mean over splits.", table
    )
