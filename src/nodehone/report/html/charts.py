"""The figures of a comparison's report."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nodehone.metrics.catalog import Metric
from nodehone.report.advice import metric_name
from nodehone.report.exhibits import Exhibit
from nodehone.store.recommendation import HARMFUL, Curve, Recommendation

_BLUE, _GREY, _RED, _INK = "#0072B2", "#777777", "#D55E00", "#222222"
_SERIES = {"before": ("Yours", _GREY, "--"), "after": ("Now", _BLUE, "-")}
# Each curve's axes and caption.
_CURVES = {
    "roc": (
        "Other nodes flagged (%)",
        "Recall (%)",
        "ROC curve: flagging nodes as {positive}, from the likeliest down. Higher is better.",
    ),
    "precision_recall": (
        "Recall (%)",
        "Precision (%)",
        "Precision and recall: how many flagged nodes have {positive}, as more are found.",
    ),
    "reliability": (
        "Confidence (%)",
        "Accuracy (%)",
        "Reliability: how often predictions of each confidence are right. On the diagonal they can "
        "be believed. Larger marks stand for more nodes.",
    ),
    "decisions": (
        "Nodes decided (%)",
        "Errors among them (%)",
        "Errors against the share decided, surest nodes first.",
    ),
    "errors": (
        "Size of the error",
        "Nodes within it (%)",
        "The share of nodes whose error is at most a given size. Higher is better.",
    ),
}


def curve_exhibits(found: Recommendation) -> Iterator[Exhibit]:
    """All are of the test nodes."""
    name = found.positive_class or found.rare_class  # format version 2 has only the second
    positive = f'the class "{name}"' if name else "the rarer class"
    for name, (x_label, y_label, caption) in _CURVES.items():
        if not (curves := [curve for curve in found.curves if curve.curve == name]):
            continue
        figure = Figure(figsize=(3.9, 3.1), layout="constrained")
        axes = figure.subplots()
        for curve in curves:
            _draw(axes, curve)
        if name in ("roc", "reliability"):
            axes.axline((100, 100), slope=1, color=_INK, linewidth=0.6)
        decides = name == "decisions" and found.promise.error_bound
        if decides and found.decided_share is not None and found.max_error:
            caption += " The cross marks the share that is decided, and the error allowed."
            axes.plot(100 * found.decided_share, 100 * found.max_error, "X", color=_RED, ms=8)
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.legend()
        yield Exhibit(name, caption.format(positive=positive), figure)


def _draw(axes: Axes, curve: Curve) -> None:
    label, color, dashes = _SERIES[curve.series]
    x, y = np.array(curve.x) * (1 if curve.curve == "errors" else 100), 100 * np.array(curve.y)
    axes.plot(x, y, dashes, color=color, label=label)
    if curve.weight:
        axes.scatter(x, y, 6 + 150 * np.array(curve.weight) / sum(curve.weight), color, zorder=3)


def gains_exhibit(rows: pd.DataFrame, metric: Metric) -> Exhibit:
    figure = Figure(figsize=(5.5, 1 + 0.3 * len(rows)), layout="constrained")
    axes, scale = figure.subplots(), 100 if metric.is_rate else 1
    colors = np.select([rows.chosen, rows.verdict == HARMFUL], [_BLUE, _RED], _GREY).tolist()
    axes.hlines(rows.label, scale * rows.difference_low, scale * rows.difference_high, colors)
    axes.scatter(scale * rows.difference, rows.label, c=colors, zorder=3)
    axes.axvline(0, color=_INK, linewidth=0.8)
    name = metric_name(metric.name)
    axes.set(xlabel=f"Change in {name}{' (points)' * metric.is_rate}", ylim=(len(rows) - 0.5, -0.5))
    caption = f"Each refiner's change in {name} on the test nodes, with its 95% interval."
    caption += " The chosen one is blue." * (_BLUE in colors)
    caption += " Harmful ones are orange." * (_RED in colors)
    return Exhibit("gains", caption, figure)
