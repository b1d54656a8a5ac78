"""The recommendation of ``nodehone compare`` in words, for the terminal and for the report."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nodehone.core.escapes import escaped
from nodehone.core.method import UNTOUCHED
from nodehone.metrics.catalog import METRICS
from nodehone.report.numbers import decimal_text, significant_text
from nodehone.store.recommendation import (
    CHOSEN,
    NOTHING_HELPS,
    OUT_OF_TIME,
    TIED,
    TOO_FEW_LABELS,
    UNLIKE,
    Measure,
    ModelFigures,
    Recommendation,
)

_WIDTH = 100
_CLASSES_LISTED = 4
_MEANINGS = {
    "accuracy": "the share of nodes that get the right class",
    "balanced_accuracy": "the share of each class that is recognised, averaged over the classes",
    "macro_f1": "a blend of each class's precision and recall, averaged over the classes",
    "roc_auc": "the chance that a node of a class is ranked above one that is not of it",
    "average_precision": "how many of the nodes ranked high for the rare class have it",
    "recall": "the share of the rare class that is recognised",
    "nll": "how surprised the probabilities are by the truth; lower is better",
    "brier": "the squared error of the probabilities; lower is better",
    "ece15": "the mean gap between confidence and accuracy; lower is better",
    "rmse": "the typical size of an error; lower is better",
    "r2": "the share of the labels' variance that is explained",
}
_NO_MODEL = "There was no model, so the gain is over guessing without the graph and the features."
_NAMES = {"recall": "recall", "ece15": "ECE", "brier": "Brier score"}
_METHODS = {
    "stack": "learns from your labels how a node's class depends on its neighbourhood",
    "residual_propagation": "spreads the model's errors from labelled nodes to their neighbours",
}


class Finding(NamedTuple):
    """One topic: what to use, the ``figure`` that it moves, and what qualifies that."""

    topic: str
    method: str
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
    return f"{decimal_text(100 * value, 1)}%" if _is_rate(metric) else _number(value)


def percent(share: float) -> str:
    """A share that is neither 0 nor 1 is never rounded to one of those."""
    return "under 1%" if 0 < share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def _number(value: float, sign: str = "") -> str:
    """Values may be of any size."""
    usual = not value or 0.01 <= abs(value) < 100
    return decimal_text(value, 3, sign) if usual else significant_text(value, 4, sign)


def signed_text(change: float | None, metric: str) -> str:
    if change is None or math.isnan(change):
        return "unknown"
    if metric in ("nll", "brier"):
        return decimal_text(change, 3, "+")
    return decimal_text(100 * change, 1, "+") if _is_rate(metric) else _number(change, "+")


def change_text(change: float | None, metric: str, *, signed: bool = False) -> str:
    text = signed_text(change, metric)
    return (text if signed else text.removeprefix("+")) + " points" * _is_rate(metric)


def _with_interval(change: float | None, low: float | None, high: float | None, metric: str) -> str:
    ends = " to ".join(signed_text(end, metric) for end in (low, high))
    return f"{change_text(change, metric, signed=True)} (95% interval {ends})"


def changes(advice: Recommendation) -> bool:
    return advice.refiner != UNTOUCHED or advice.calibrator != UNTOUCHED


def _moved(advice: Recommendation, measure: Measure | None) -> str:
    if measure is None:
        return ""
    values = (measure.before, measure.after) if changes(advice) else (measure.after,)
    return (
        f"{metric_name(measure.metric)} {' → '.join(value_text(v, measure.metric) for v in values)}"
    )


def headline(advice: Recommendation) -> str:
    if advice.verdict == NOTHING_HELPS:
        text = "Do nothing: nothing helps these predictions."
    elif advice.verdict == OUT_OF_TIME:
        text = "The time ran out before anything was shown to help."
    elif advice.verdict == TOO_FEW_LABELS:
        text = "Too few labels to tell whether anything helps."
    elif advice.verdict == UNLIKE:
        text = "Keep your predictions: the labelled nodes are unlike the nodes to score."
    else:
        text = f"Use {advice.chain}." + " No refinement clearly helps." * (
            advice.refiner == UNTOUCHED
        )
    if tied := [f'"{each.model}"' for each in advice.models if each.verdict == TIED]:
        return f'{text} The model "{advice.model}" is used; it is tied with {", ".join(tied)}.'
    return text + (f' The best model is "{advice.model}".' if advice.model else "")


def plain_words(advice: Recommendation) -> str:
    """What the headline means, for someone who knows none of the methods."""
    if advice.verdict == TOO_FEW_LABELS:
        return "Keep your predictions for now. The labels can neither show a gain nor rule one out."
    if advice.verdict == UNLIKE:
        return "What such labels teach could harm the other nodes, so no method was tried."
    if advice.verdict == OUT_OF_TIME:
        return "Keep your predictions for now. Some methods were cut short or never tried."
    if advice.verdict == NOTHING_HELPS:
        return "Keep your predictions. No method that was tried improved them without doing harm."
    steps = []
    if advice.refiner != UNTOUCHED:
        how = _METHODS.get(advice.refiner, "corrects each prediction by those of its neighbours")
        steps.append(f"`{advice.refiner}` {how}.")
    if advice.calibrator != UNTOUCHED:
        steps.append(
            f"`{advice.calibrator}` adjusts the probabilities so that they can be believed."
        )
    take = "Take the new predictions in place of your model's." if advice.has_model else _NO_MODEL
    return " ".join([take, *steps])


def plain_gain(advice: Recommendation) -> str:
    metric = advice.objective if advice.refiner != UNTOUCHED else "nll"
    if not changes(advice) or (measure := advice.measure(metric)) is None:
        return ""
    name, (before, after) = metric_name(metric), (measure.before, measure.after)
    return (
        f"{name[0].upper()}{name[1:]} ({meaning(metric)}) goes from {value_text(before, metric)} "
        f"to {value_text(after, metric)}{'' if advice.carries_over else ' on the labelled nodes'}."
    )


def next_steps(advice: Recommendation) -> list[str]:
    """Code stands between backticks."""
    columns = "its interval from `low` to `high`"
    if advice.classes:
        columns = (
            "its `set` of plausible classes, whether it can be `decided` without a person, and a "
            "small `unusual` if it is unlike your labelled nodes"
        )
    again = (
        "For new predictions, run "
        "`nodehone apply --chain THIS_FOLDER --predictions NEW --edges EDGES --out applied`."
    )
    if not advice.promise.coverage:
        columns = "and a `set` of plausible classes" if advice.classes else "and an interval"
        columns += ", for which nothing is promised"
        again = "Do what the box below says, and run `nodehone compare` again."
    elif advice.verdict == TOO_FEW_LABELS:
        again = (
            "Label a few hundred more nodes, picked at random, and run `nodehone compare` again."
        )
    elif advice.verdict == OUT_OF_TIME:
        again = "Run `nodehone compare` again with more `--seconds`, or without that limit."
    return [f"Open `predictions.csv`. It has each node's `prediction`, {columns}.", again]


def findings(advice: Recommendation) -> list[Finding]:
    return [
        _refinement(advice),
        *_rare_class(advice),
        *([_calibration(advice), _sets(advice)] if advice.classes else [_intervals(advice)]),
        *_decisions(advice),
    ]


def _refinement(advice: Recommendation) -> Finding:
    metric = advice.objective
    gain, low, high = advice.gain, advice.gain_low, advice.gain_high
    if METRICS.get(metric).better == "lower":
        gain, low, high = -gain, -high, -low
    detail = _with_interval(gain, low, high, metric)
    if advice.refiner == UNTOUCHED and not abs(advice.gain or 0) > 0:  # it may be NaN
        timed_out = advice.verdict == OUT_OF_TIME
        detail = "no gain was found in time" if timed_out else "no refiner clearly improves it"
        detail = "no refiner was tried" if advice.verdict == UNLIKE else detail
    elif not advice.carries_over:
        detail = f"{change_text(gain, metric, signed=True)} on the labelled nodes only"
    elif advice.refiner != UNTOUCHED and not (advice.gain_low or 0) > 0:
        detail += "; the test nodes do not confirm a gain"
    return Finding("Refinement", advice.refiner, _moved(advice, advice.measure(metric)), detail)


def _rare_class(advice: Recommendation) -> Iterator[Finding]:
    if advice.rare_class is not None and (recall := advice.measure("recall")):
        precision = _moved(advice, advice.measure("average_precision"))
        yield Finding("Rare class", f'"{advice.rare_class}"', _moved(advice, recall), precision)


def _calibration(advice: Recommendation) -> Finding:
    detail = _moved(advice, advice.measure("ece15"))
    if advice.calibrator == UNTOUCHED:
        detail += "; no calibrator is added" if advice.refiner != UNTOUCHED else "; left as it is"
    return Finding("Calibration", advice.calibrator, _moved(advice, advice.measure("nll")), detail)


def _coverage(advice: Recommendation) -> str:
    if not advice.promise.coverage:
        return "no coverage is promised"
    whose = " of each class" * advice.classwise
    return f"{100 * (1 - advice.miscoverage):g}% coverage{whose} on average"


def _where_promised(advice: Recommendation) -> str:
    if not advice.promise.coverage or advice.promised_share in (None, 1):
        return ""
    return f", for the promised nodes ({percent(advice.promised_share or 0)} of those to score)"


def _sets(advice: Recommendation) -> Finding:
    detail = _coverage(advice)
    covered = [(each.name, each.coverage) for each in advice.by_class if each.coverage is not None]
    if covered and advice.promise.coverage and (advice.classwise or advice.rare_class):
        few = len(covered) <= _CLASSES_LISTED
        shown = covered if few else [min(covered, key=lambda pair: pair[1])]
        listing = ", ".join(f'"{name}" {coverage:.0%}' for name, coverage in shown)
        detail += f" ({'' if few else 'the lowest is '}{listing})"
    detail += _where_promised(advice)
    if advice.empty_sets:
        detail += (
            f"; {advice.empty_sets:,} {'set is' if advice.empty_sets == 1 else 'sets are'} empty"
        )
    size = f"{advice.set_size:.2f} of {advice.classes} classes a set"
    return Finding("Sets", advice.score, size, detail)


def _intervals(advice: Recommendation) -> Finding:
    before, after = advice.set_size_before, advice.set_size
    figure, detail = f"length {_number(after)}", _coverage(advice) + _where_promised(advice)
    if before and before != after and math.isfinite(before):
        figure = f"length {_number(before)} → {_number(after)}"
        detail = (
            f"{abs(1 - after / before):.0%} {'shorter' if after < before else 'longer'}; {detail}"
        )
    return Finding("Intervals", advice.score, figure, detail)


def _decisions(advice: Recommendation) -> Iterator[Finding]:
    if advice.promise.error_bound and advice.decided_share is not None and advice.max_error:
        share = f"{advice.decided_share:.0%} of nodes can be decided automatically"
        yield Finding(
            "Decisions", "", share, f"with at most {100 * advice.max_error:g}% errors on average"
        )


def aim(advice: Recommendation) -> str:
    reason = f", because {advice.objective_reason}" if advice.objective_reason else ""
    name = metric_name(advice.objective)
    return f"The objective is {name} ({advice.objective}){reason}.".replace(
        f"{name} ({name})", name
    )


def trust(advice: Recommendation) -> str:
    """How the labels were chosen, and what can therefore be promised."""
    return f"{advice.sampling} {advice.promise}".strip()


def basis(advice: Recommendation) -> str:
    caveat = ", so the figures may not hold for other nodes" * (not advice.carries_over)
    caveat += ", which stand for the promised nodes" * bool(_where_promised(advice))
    fitting = f"{advice.val_nodes:,} other labelled nodes fitted the methods and chose among them. "
    return (
        f"Measured on {advice.test_nodes:,} held-out nodes{caveat}. "
        f"{fitting * (advice.verdict != UNLIKE)}"
        f"The graph has {advice.nodes:,} nodes and {advice.edges:,} edges."
    )


def _model_line(model: ModelFigures, metric: str) -> str:
    values = " → ".join(value_text(value, metric) for value in (model.before, model.value))
    line = f"{model.model}: {metric_name(metric)} {values} with {model.chain}; {model.verdict}"
    if model.verdict == CHOSEN:
        return line
    ends = (model.difference_low, model.difference_high)
    return f"{line}, {_with_interval(model.difference, *ends, metric)}"


def summary(advice: Recommendation) -> str:
    rows = findings(advice)
    width = min(max(len(row.method) for row in rows), 20)
    starts = [f"  {row.topic:<13}{row.method:<{width}}  " for row in rows]
    lines = [
        wrapped(f"{start}{row.figure}, {row.detail}", " " * (17 + width))
        for start, row in zip(starts, rows, strict=True)
    ]
    models = [wrapped(f"  {_model_line(each, advice.objective)}", "    ") for each in advice.models]
    paragraphs = [
        [wrapped(headline(advice))],
        lines,
        models,
        [wrapped(_NO_MODEL)] * (not advice.has_model),
        [wrapped(trust(advice))],
        [wrapped(f"{aim(advice)} {basis(advice)}")],
        [wrapped(" ".join(advice.learned))] * bool(advice.learned),
    ]
    text = "\n\n".join("\n".join(paragraph) for paragraph in paragraphs if paragraph)
    return "\n".join([text, *remarks(advice.warnings, advice.notes)])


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
