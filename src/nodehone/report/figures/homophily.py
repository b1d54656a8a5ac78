"""The graphs' statistics, and the gain of refinement against their homophily."""

from collections.abc import Iterator

import pandas as pd

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._refinement import Slice, accuracies, curve_slices, mark_zero
from nodehone.report.numbers import decimal_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles
from nodehone.report.tables import Table, TableCell


@exhibits
def homophily(reader: ExperimentReader) -> Iterator[Exhibit]:
    for place, curves in enumerate(curve_slices(reader, "graph")):
        facts = curves.rows.pivot_table("y", ["severity", "dataset"], "series")
        if "homophily" not in facts:  # no edge joins two labelled nodes
            return
        if place == 0:
            yield _statistics(curves, facts)
        accuracy = accuracies(reader)
        if "none" in accuracy and len(accuracy.columns) > 1:
            yield _gains(curves, facts, accuracy)


def _statistics(curves: Slice, facts: pd.DataFrame) -> Exhibit:
    mildest = curves.extremes[0]
    body: list[list[TableCell]] = [
        [
            dataset,
            *(f"{facts[name][mildest, dataset]:,.0f}" for name in ("nodes", "edges", "classes")),
            *(
                decimal_text(facts[name][mildest, dataset], 2)
                for name in ("homophily", "chance_homophily")
            ),
        ]
        for dataset in curves.names("dataset")
    ]
    header = ["Data set", "Nodes", "Edges", "Classes", "Homophily", "By chance"]
    return Exhibit(
        "graph_statistics",
        "Edges are distinct undirected pairs. Homophily is the share of them whose ends have the "
        "same label; by chance, the ends are paired at random.",
        Table(f"Graphs, {curves.rung(mildest)}", header, body),
    )


def _gains(curves: Slice, facts: pd.DataFrame, accuracy: pd.DataFrame) -> Exhibit:
    """If the corruption changes the graph, each rung has its own homophily."""
    methods = [name for name in curves.reader.names("method") if name in accuracy]
    styles = line_styles(methods)
    figure, grid = curves.grid(["Each graph"])
    figure.set_size_inches(7, 3.4 * len(grid) + 0.7)
    for (axes,), severity in zip(grid, curves.extremes, strict=True):
        at_rung = accuracy.loc[curves.backbone].loc[severity]
        gains = at_rung.drop(columns="none").sub(at_rung["none"], axis=0)
        shares = facts.loc[severity].homophily.reindex(gains.index)
        for method in (name for name in methods if name != "none"):
            axes.plot(shares, gains[method], label=method, linestyle="", **styles[method])
        # Names take turns on the left and on the right, since like graphs lie close together.
        for place, dataset in enumerate(shares.dropna().sort_values().index):
            side, offset = ("left", 6) if place % 2 else ("right", -6)
            axes.annotate(
                dataset,
                (shares[dataset], gains.loc[dataset].mean()),
                xytext=(offset, 0),
                textcoords="offset points",
                fontsize=7,
                ha=side,
                va="center",
            )
        axes.set_xlim(0, 1)
        mark_zero(axes)
    return curves.exhibit(
        "gain_by_homophily",
        "Test accuracy less that of the untouched prediction; mean over splits.",
        finish(figure, "Edge homophily", "Gain over none (points)"),
    )
