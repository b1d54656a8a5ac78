"""The look that all figures share."""

import math
import re
import textwrap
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
_UNLABELLED = re.compile(r"\s*|_nolegend_|_(child|container)\d+")
_TITLE_LETTERS = 10  # to an inch
_LEGEND_LETTER, _LINE = 0.07, 0.18  # inches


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
    width = max(3.2 * columns, 5)
    lines = [textwrap.wrap(title, int(_TITLE_LETTERS * width / columns)) for title in titles]
    height = (2.6 + _LINE * max(0, max(map(len, lines)) - 1)) * rows + 0.7
    figure = Figure(figsize=(width, height), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in grid[len(titles) :]:
        spare.remove()
    for axes, title in zip(grid, lines, strict=False):
        axes.set_title("\n".join(title))
    return figure, grid[: len(titles)]


def finish(figure: Figure, x_label: str, y_label: str) -> Figure:
    """Label the axes once, and put one legend above the panels."""
    # Matplotlib's own search would leave out a user's label that starts with an underscore.
    drawn: list[Any] = []
    for axes in figure.axes:
        drawn += [*axes.lines, *axes.collections, *axes.patches, *axes.containers]
    labelled = {str(artist.get_label() or ""): artist for artist in drawn}
    handles = {label: each for label, each in labelled.items() if not _UNLABELLED.fullmatch(label)}
    if handles:
        _add_legend(figure, handles)
    figure.supxlabel(x_label, fontsize=9)
    figure.supylabel(y_label, fontsize=9)
    return figure


def _add_legend(figure: Figure, handles: dict[str, Any]) -> None:
    width = figure.get_figwidth()
    labels = [textwrap.wrap(label, int((width - 0.8) / _LEGEND_LETTER)) for label in handles]
    widest = max(len(line) for lines in labels for line in lines)
    fitting = max(1, int(width / (0.6 + _LEGEND_LETTER * widest)))
    columns = math.ceil(len(labels) / math.ceil(len(labels) / fitting))
    blanks = [" "] * len(labels)
    legend = figure.legend(handles.values(), blanks, loc="outside upper center", ncols=columns)
    for text, lines in zip(legend.get_texts(), labels, strict=True):
        text.set_text("\n".join(lines))
    rows = math.ceil(sum(map(len, labels)) / columns)
    figure.set_figheight(figure.get_figheight() + _LINE * max(0, rows - 2))
