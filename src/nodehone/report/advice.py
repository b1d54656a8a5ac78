"""The words and numbers in which advice is given, and their layout on a terminal."""

import math
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from nodehone.core.escapes import escaped
from nodehone.metrics.catalog import METRICS
from nodehone.report.numbers import decimal_text, significant_text

_WIDTH = 100
_MEANINGS = {
    "accuracy": "the share of nodes that get the right class",
    "balanced_accuracy": "the share of each class that is recognised, averaged over the classes",
    "macro_f1": "a blend of each class's precision and recall, averaged over the classes",
    "roc_auc": "the chance that a node of a class is ranked above one that is not of it",
    "average_precision": "how many of the nodes ranked high for the class have it",
    "precision_at_budget": "the share of hits among the nodes that are reviewed",
    "recall": "the share of the class that is found",
    "nll": "the log loss, or how surprised the probabilities are by the truth; lower is better",
    "brier": "the squared error of the probabilities; lower is better",
    "ece15": "the mean gap between confidence and accuracy; lower is better",
    "rmse": "the typical size of an error; lower is better",
    "r2": "the share of the labels' variance that is explained",
}
_NAMES = {"recall": "recall", "ece15": "ECE", "brier": "Brier score"}


class Finding(NamedTuple):
    """One topic: its main ``figure`` as a sentence without a full stop, and what qualifies that."""

    topic: str
    figure: str
    detail: str


def metric_name(metric: str) -> str:
    """As it stands inside a sentence."""
    title = _NAMES.get(metric) or METRICS.get(metric).title
    return title if metric in _NAMES or title.isupper() else title[0].lower() + title[1:]


def meaning(metric: str) -> str:
    return _MEANINGS[metric]


def _is_rate(metric: str) -> bool:
    return metric == "recall" or METRICS.get(metric).is_rate


def value_text(value: float | None, metric: str) -> str:
    if value is None or math.isnan(value):
        return "unknown"
    return f"{decimal_text(100 * value, 1)}%" if _is_rate(metric) else plain_number(value)


def percent(share: float) -> str:
    """A share that is neither 0 nor 1 is never rounded to one of those."""
    return "under 1%" if 0 < share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def plain_number(value: float, sign: str = "") -> str:
    """Values may be of any size."""
    usual = not value or 0.01 <= abs(value) < 100
    return decimal_text(value, 3, sign) if usual else significant_text(value, 4, sign)


def signed_text(change: float | None, metric: str) -> str:
    if change is None or math.isnan(change):
        return "unknown"
    if metric in ("nll", "brier"):
        return decimal_text(change, 3, "+")
    return decimal_text(100 * change, 1, "+") if _is_rate(metric) else plain_number(change, "+")


def change_text(change: float | None, metric: str, *, signed: bool = False) -> str:
    text = signed_text(change, metric)
    return (text if signed else text.removeprefix("+")) + " points" * _is_rate(metric)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def finding_lines(findings: Sequence[Finding]) -> list[str]:
    return [wrapped(f"  {f.topic:<13}{f.figure}. {f.detail}", " " * 15) for f in findings]


def remarks(warnings: Sequence[str], notes: Sequence[str]) -> list[str]:
    lines = [*(f"Warning: {text}" for text in warnings), *(f"Note: {text}" for text in notes)]
    return ["", *(wrapped(line, "  ") for line in lines)] if lines else []


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        escaped(text),
        _WIDTH,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
