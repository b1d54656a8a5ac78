"""Across graphs: what a corruption costs each backbone, and how much refinement wins back."""

from collections.abc import Iterator

import pandas as pd

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._refinement import (
    ACCURACY,
    accuracies,
    mark_zero,
    rung_name,
    scope_of,
)
from nodehone.report.numbers import decimal_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles, panels
from nodehone.report.tables import Table, TableCell

_LEAST_LOSS = 0.5  # in points; a share of less than this is noise


@exhibits
def recovery(reader: ExperimentReader) -> Iterator[Exhibit]:
    accuracy = accuracies(reader)
    if "none" not in accuracy or len(accuracy.columns) == 1:
        return
    # A method that was skipped on a graph has no mean.
    rungs = ["backbone", "severity"]
    means = accuracy.groupby(rungs).mean().mask(accuracy.isna().groupby(rungs).any())
    if means.index.get_level_values("severity").nunique() == 1:
        return
    backbones = [name for name in reader.names("backbone") if name in means.index]
    methods = [name for name in reader.names("method") if name in means]
    corruption = reader.names("corruption")[0]
    scope = scope_of(reader.names("dataset"))
    yield Exhibit(
        "recovery",
        f"Test accuracy. Recovered is the share of the untouched prediction's loss that a method "
        f"avoids, each measured from its own accuracy on the mildest inputs. {scope}",
        _table(means, backbones, methods, corruption),
    )
    if len(backbones) > 1:
        styles = line_styles(methods)
        figure, grid = panels(backbones, sharey=True)
        for axes, backbone in zip(grid, backbones, strict=True):
            ladder = means.loc[backbone]
            for method in (name for name in methods if name != "none"):
                axes.plot(ladder[method] - ladder["none"], label=method, **styles[method])
            mark_zero(axes)
        yield Exhibit(
            "gain_by_backbone",
            f"Test accuracy less that of the backbone's untouched prediction. {scope}",
            finish(figure, f"Severity ({corruption})", "Gain over none (points)"),
        )


def _table(means: pd.DataFrame, backbones: list[str], methods: list[str], corruption: str) -> Table:
    body: list[list[TableCell]] = []
    for backbone in backbones:
        ladder = means.loc[backbone]
        loss = ladder.iloc[0] - ladder.iloc[-1]
        for method in methods:
            has_share = method != "none" and loss["none"] >= _LEAST_LOSS
            share = decimal_text(100 * (1 - loss[method] / loss["none"]), 0) if has_share else ""
            body.append(
                [backbone, method, *map(decimal_text, [*ladder[method], loss[method]]), share]
            )
    rungs = [rung_name(corruption, severity) for severity in ladder.index]
    header = ["Backbone", "Method", *rungs, "Loss", "Recovered (%)"]
    return Table(f"{ACCURACY} across graphs", header, body, text_columns=2)
