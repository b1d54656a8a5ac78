"""The less confident of two communities, step by step."""

from collections.abc import Iterator
from itertools import islice

from matplotlib.ticker import MaxNLocator

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._refinement import curve_slices
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles, panels


@exhibits
def two_communities(reader: ExperimentReader) -> Iterator[Exhibit]:
    for curves in islice(curve_slices(reader, "two_communities"), 1):  # no backbone has a part
        figure, (axes,) = panels(["The less confident community"])
        styles = line_styles(sorted(set(curves.rows.series)))
        for method, points in curves.rows.groupby("series"):
            axes.plot(points.groupby("x").y.mean(), label=method, **styles[str(method)])
        axes.axhline(0.5, color="#777777", linewidth=0.8, zorder=1)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        yield Exhibit(
            "two_communities",
            "Two cliques of six nodes, each node with one neighbour in the other. One clique "
            "starts at 0.8 for its class, and the one shown at 0.6. Below the line it is wrong.",
            finish(figure, "Steps K", "Probability of the right class"),
        )
