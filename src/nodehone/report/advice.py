"""The recommendation of ``nodehone compare`` in words, for the terminal and for the report."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from nodehone.core.method import UNTOUCHED
from nodehone.store.recommendation import Recommendation

_WIDTH = 100


class Finding(NamedTuple):
    """One stage: what to use, the ``figure`` that it moves, and what qualifies that."""

    topic: str
    method: str
    figure: str
    detail: str


def headline(advice: Recommendation) -> str:
    if advice.refiner != UNTOUCHED:
        return f"Use {advice.chain}."
    if advice.calibrator != UNTOUCHED:
        return f"Use {advice.chain}. No refinement clearly helps."
    return "Do nothing: no refinement or calibration clearly helps."


def findings(advice: Recommendation) -> list[Finding]:
    gain = (
        f"{100 * advice.gain:+z.1f} points (95% interval {100 * advice.gain_low:+z.1f} to "
        f"{100 * advice.gain_high:+z.1f})"
    )
    accuracy = f"accuracy {advice.accuracy_before:.1%}"
    nll, ece = f"NLL {advice.nll_before:.3f}", f"ECE {advice.ece_before:.1%}"
    if advice.refiner != UNTOUCHED or advice.calibrator != UNTOUCHED:
        accuracy += f" → {advice.accuracy:.1%}"
        nll, ece = f"{nll} → {advice.nll:.3f}", f"{ece} → {advice.ece:.1%}"
    if advice.calibrator == UNTOUCHED:
        ece += "; no calibrator clearly helps" + " further" * (advice.refiner != UNTOUCHED)
    if advice.refiner == UNTOUCHED and advice.gain == 0:
        accuracy, gain = f"accuracy {advice.accuracy:.1%}", "no refiner clearly raised it"
    elif advice.refiner != UNTOUCHED and advice.gain_low <= 0:
        gain += "; the test nodes do not confirm a gain"
    size = f"{advice.set_size:.2f} of {advice.classes} classes a set"
    coverage = f"{100 * (1 - advice.miscoverage):g}% coverage on average"
    return [
        Finding("Refinement", advice.refiner, accuracy, gain),
        Finding("Calibration", advice.calibrator, nll, ece),
        Finding("Sets", advice.score, size, coverage),
    ]


def basis(advice: Recommendation) -> str:
    return (
        f"Measured on {advice.test_nodes:,} test nodes that chose nothing. {advice.val_nodes:,} "
        f"other labelled nodes tuned the methods, and {advice.choice_nodes:,} chose among them. "
        f"The graph has {advice.nodes:,} nodes and {advice.edges:,} edges."
    )


def summary(advice: Recommendation) -> str:
    rows = findings(advice)
    width = max(len(row.method) for row in rows)
    lines = [f"  {r.topic:<13}{r.method:<{width}}  {r.figure}, {r.detail}" for r in rows]
    remarked = remarks(advice.warnings, advice.notes)
    return "\n".join([headline(advice), "", *lines, "", wrapped(basis(advice)), *remarked])


def remarks(warnings: Sequence[str], notes: Sequence[str]) -> list[str]:
    lines = [*(f"Warning: {text}" for text in warnings), *(f"Note: {text}" for text in notes)]
    return ["", *(wrapped(line, "  ") for line in lines)] if lines else []


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
