"""The gain by local homophily, degree and confidence."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._refinement import Slice, curve_slices, mark_zero
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles

_TITLES = {
    "by_homophily": "Local homophily",
    "by_degree": "Degree",
    "by_confidence": "Confidence quantile",
}
_LEAST_SHARE = 0.01  # a handful of nodes would set the scale of the whole figure


@exhibits
def node_groups(reader: ExperimentReader) -> Iterator[Exhibit]:
    """Against the untouched prediction, and against APPNP, where the differences are smaller."""
    for curves in curve_slices(reader, *_TITLES):
        methods = curves.names("method", among="series")
        for baseline in ("none", "appnp"):
            rivals = [method for method in methods if method not in ("none", baseline)]
            if baseline in methods and rivals:
                yield curves.exhibit(
                    f"gain_over_{baseline}_by_node",
                    f"Test accuracy less that of {baseline}, in groups of nodes. The test nodes of "
                    f"{', '.join(curves.names('dataset'))} are pooled, each graph weighing the "
                    "same. Grey bars give each group's share of them; groups under "
                    f"{_LEAST_SHARE:.0%} are left out.",
                    _figure(curves, rivals, baseline),
                )


def _figure(curves: Slice, rivals: list[str], baseline: str) -> Figure:
    styles = line_styles(curves.names("method", among="series"))
    figure, grid = curves.grid(list(_TITLES.values()), sharey="row")
    for row, severity in zip(grid, curves.extremes, strict=True):
        for axes, curve in zip(row, _TITLES, strict=True):
            points = curves.where(severity=severity, curve=curve)
            if points.empty:  # without edges, no node has a local homophily
                continue
            accuracy = points.pivot_table("y", ["dataset", "x"], "series")
            sizes = points[points.series == baseline].set_index(["dataset", "x"]).weight
            shares = sizes / sizes.groupby("dataset").transform("sum")
            pooled = shares.groupby("x").sum() / shares.sum()
            pooled = pooled[pooled >= _LEAST_SHARE]
            for method in rivals:
                gain = _pooled(100 * (accuracy[method] - accuracy[baseline]), shares)
                axes.plot(gain[pooled.index].to_numpy(), label=method, **styles[method])
            places, behind = range(len(pooled)), axes.get_xaxis_transform()
            axes.bar(places, pooled / 2, color="#dddddd", transform=behind, zorder=0.6)
            axes.set_xticks(places, [f"{lower:g}" for lower in pooled.index])
            mark_zero(axes)
    return finish(figure, "Lower end of the group", f"Gain over {baseline} (points)")


def _pooled(values: pd.Series, shares: pd.Series) -> pd.Series:
    return (values * shares).groupby("x").sum() / shares[values.notna()].groupby("x").sum()
