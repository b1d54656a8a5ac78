"""Parameters tuned at one severity and used at another."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._refinement import ACCURACY, Slice, curve_slices
from nodehone.report.numbers import decimal_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, panels
from nodehone.report.tables import Table, TableCell


@exhibits
def transfer(reader: ExperimentReader) -> Iterator[Exhibit]:
    for curves in curve_slices(reader, "transfer"):
        tuned = replace(curves, rows=curves.rows[curves.rows.series != "none"])
        if tuned.rows.x.nunique() > 1:
            yield _matrices(tuned)
            yield _table(tuned)


def _matrices(curves: Slice) -> Exhibit:
    methods = curves.names("method", among="series")
    means = {
        method: 100 * curves.where(series=method).pivot_table("y", index="x", columns="severity")
        for method in methods
    }
    losses = {method: mean.max() - mean for method, mean in means.items()}
    worst = max(1.0, *(loss.to_numpy().max() for loss in losses.values()))
    figure, grid = panels(methods)
    for axes, method in zip(grid, methods, strict=True):
        mean, loss = means[method], losses[method].to_numpy()
        image = axes.imshow(loss, cmap="Oranges", vmin=0, vmax=worst, aspect="auto")
        for (row, column), value in np.ndenumerate(mean.to_numpy()):
            color = "white" if loss[row, column] > 0.6 * worst else "black"
            axes.text(column, row, decimal_text(value), ha="center", va="center", color=color)
        axes.set_xticks(range(len(mean.columns)), [f"{rung:g}" for rung in mean.columns])
        axes.set_yticks(range(len(mean)), [f"{rung:g}" for rung in mean.index])
        axes.grid(visible=False)
    figure.colorbar(image, ax=grid, label="Points below the column's best")
    corruption = curves.rows.corruption.iloc[0]
    return curves.exhibit(
        "transfer_between_severities",
        f"Test accuracy (%) with parameters that were tuned at another severity. {curves.scope}",
        finish(figure, f"Used at severity ({corruption})", "Tuned at severity"),
    )


def _table(curves: Slice) -> Exhibit:
    methods, datasets = curves.names("method", among="series"), curves.names("dataset")
    worst = curves.extremes[-1]
    sources = (curves.rows.x.min(), curves.rows.x.max())
    accuracy = 100 * curves.where(severity=worst).pivot_table("y", "dataset", ["series", "x"])
    rows = [(dataset, accuracy.loc[dataset]) for dataset in datasets]
    if len(rows) > 1:
        rows.append(("mean", accuracy.mean(skipna=False)))
    body: list[list[TableCell]] = [
        [name, *(" / ".join(decimal_text(row[method][x]) for x in sources) for method in methods)]
        for name, row in rows
    ]
    first, second = map(curves.rung, sources)
    title = f"{ACCURACY} at {curves.rung(worst)}: tuned on {first} / on {second}"
    table = Table(title, ["Data set", *methods], body)
    return curves.exhibit("tuned_on_clean_data", "Test accuracy; mean over splits.", table)
