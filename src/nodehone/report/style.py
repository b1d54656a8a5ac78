"""The look that all figures share."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "savefig.dpi": 150,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a `$` in a user's label is a dollar sign
    "axes.formatter.use_mathtext": False,
}

# Okabe and Ito's colours, then Tol's: both sets stay apart for colour-blind readers.
_COLORS = (
    *("#0072B2", "#009E73", "#D55E00", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#999933", "#882255", "#44AA99", "#000000"),
)
_MARKERS = "os^DvP*Xph<>"


def line_styles(names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Keywords for ``plot``, by method. ``none`` is always grey and dashed."""
    rivals = [name for name in names if name != "none"]
    styles: dict[str, dict[str, Any]] = {
        name: {"color": _COLORS[n % len(_COLORS)], "marker": _MARKERS[n % len(_MARKERS)]}
        for n, name in enumerate(rivals)
    }
    return {"none": {"color": "#777777", "linestyle": "--", "marker": "."}, **styles}


def panels(titles: Sequence[str], columns: int = 4, **shared: Any) -> tuple[Figure, list[Axes]]:
    """A grid with one titled panel for each of ``titles``."""
    rows = math.ceil(len(titles) / columns)
    columns = math.ceil(len(titles) / rows)
    figure = Figure(figsize=(max(3.2 * columns, 5), 2.6 * rows + 0.7), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in grid[len(titles) :]:
        spare.remove()
    for axes, title in zip(grid, titles, strict=False):
        axes.set_title(title)
    return figure, grid[: len(titles)]


def finish(figure: Figure, x_label: str, y_label: str) -> Figure:
    """Label the axes once, and put one legend above the panels."""
    handles = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if handles:
        widest = max(map(len, handles))
        fitting = max(1, int(figure.get_figwidth() / (0.6 + 0.07 * widest)))
        columns = math.ceil(len(handles) / math.ceil(len(handles) / fitting))
        figure.legend(handles.values(), handles, loc="outside upper center", ncols=columns)
    figure.supxlabel(x_label, fontsize=9)
    figure.supylabel(y_label, fontsize=9)
    return figure
