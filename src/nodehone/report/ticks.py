"""Ticks that are written out in full, and never overprint."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, ScalarFormatter

_DIGIT, _GAP = 0.64, 0.8  # in font sizes: the width of a digit, and the least between labels
_MOST_BINS = 9


class _InFull(ScalarFormatter):
    """74,055 and 0.00002, with no offset or power of ten in a corner."""

    def __init__(self) -> None:
        super().__init__(useOffset=False)
        self.set_scientific(False)
        self._shown: Sequence[float] = ()

    def __call__(self, x: float, pos: int | None = None) -> str:
        text = super().__call__(x, pos)
        if max(map(abs, [x, *self._shown])) < 1e4:  # all of an axis have separators, or none
            return text
        return self.fix_minus(f"{x:,.{len(text.partition('.')[2])}f}")

    def set_locs(self, locs: list[float]) -> None:
        super().set_locs(locs)
        self._shown = locs


class _Spaced(AutoLocator):
    """Matplotlib allows three digits for a label on the x-axis. This counts them."""

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        axis: Any = self.axis
        size = axis.get_major_ticks(1)[0].label1.get_size()
        room = axis.axes.bbox.width / axis.figure.dpi * 72 / abs(vmax - vmin or 1) / size
        for bins in range(min(max(axis.get_tick_space(), 1), _MOST_BINS), 0, -1):
            self.set_params(nbins=bins, min_n_ticks=min(bins, 2))
            ticks = super().tick_values(vmin, vmax)
            longest = max(map(len, axis.get_major_formatter().format_ticks(ticks)))
            if len(ticks) < 2 or (ticks[1] - ticks[0]) * room >= longest * _DIGIT + _GAP:
                break
        return ticks


def with_plain_ticks(figure: Figure) -> Figure:
    """Replace the ticks that Matplotlib chose. Those that a figure set itself stay."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if _is_automatic(axis):
                axis.set_major_formatter(_InFull())
                if axis is axes.xaxis:
                    axis.set_major_locator(_Spaced())
    return figure


def _is_automatic(axis: Axis) -> bool:
    locator, formatter = axis.get_major_locator(), axis.get_major_formatter()
    return type(locator) is AutoLocator and type(formatter) is ScalarFormatter
