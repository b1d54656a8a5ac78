"""The recommendation of ``nodehone compare`` in words, for the terminal and for the report."""

from collections.abc import Iterator

from nodehone.core.method import UNTOUCHED
from nodehone.metrics.catalog import METRICS
from nodehone.report.advice import (
    Finding,
    capitalised,
    change_text,
    finding_lines,
    meaning,
    metric_name,
    percent,
    plain_number,
    remarks,
    signed_text,
    value_text,
    wrapped,
)
from nodehone.report.methods import ABOUT
from nodehone.report.outlook import cost_findings, review_finding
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

_CLASSES_LISTED = 4
_NO_MODEL = "There was no model, so the gain is over guessing without the graph and the features."
_NOT_USED = {
    NOTHING_HELPS: (
        "Do nothing: nothing helps these predictions.",
        "Keep your predictions. No method that was tried improved them without doing harm.",
    ),
    OUT_OF_TIME: (
        "The time ran out before anything was shown to help.",
        "Keep your predictions for now. Some methods were cut short or never tried.",
    ),
    TOO_FEW_LABELS: (
        "Too few labels to tell whether anything helps.",
        "Keep your predictions for now. The labels can neither show a gain nor rule one out.",
    ),
    UNLIKE: (
        "Keep your predictions: the labelled nodes are unlike the nodes to score.",
        "What such labels teach could harm the other nodes, so no method was tried.",
    ),
}


def changes(advice: Recommendation) -> bool:
    return advice.refiner != UNTOUCHED or advice.calibrator != UNTOUCHED


def _moved(measure: Measure, *, changed: bool, name: str = "") -> str:
    name, before, after = name or metric_name(measure.metric), measure.before, measure.after
    old, new = (value_text(value, measure.metric) for value in (before, after))
    if not changed or before is None or after is None:
        return f"{name} is {new}"
    if old == new:
        return f"{name} stays at {new}"
    return f"{name} {'rises' if after > before else 'falls'} from {old} to {new}"


def _with_interval(change: float | None, low: float | None, high: float | None, metric: str) -> str:
    ends = " to ".join(signed_text(end, metric) for end in (low, high))
    return f"{change_text(change, metric, signed=True)} (95% interval {ends})"


def headline(advice: Recommendation) -> str:
    """What to do, and what it gains."""
    if advice.verdict == NOTHING_HELPS and advice.policy.cost:
        text = "Keep your probabilities, and cut them by your costs: nothing else helps."
    elif advice.verdict in _NOT_USED:
        text = _NOT_USED[advice.verdict][0]
    else:
        text = _use(advice)
    if tied := [f'"{each.model}"' for each in advice.models if each.verdict == TIED]:
        return f'{text} The model "{advice.model}" is used; it is tied with {", ".join(tied)}.'
    return text + (f' The best model is "{advice.model}".' if advice.model else "")


def _use(advice: Recommendation) -> str:
    is_refined = advice.refiner != UNTOUCHED
    measure = advice.measure(advice.objective if is_refined else "nll")
    assert measure is not None
    gain = _moved(measure, changed=advice.has_model, name="their log loss" * (not is_refined))
    gain += " on the labelled nodes" * (not advice.carries_over)
    what = "the refined predictions" if advice.has_model else "the graph's predictions"
    what = what if is_refined else "the calibrated probabilities"
    sign = 1 if METRICS.get(measure.metric).better == "higher" else -1
    is_worse = sign * ((measure.after or 0) - (measure.before or 0)) < 0
    link = " with care: they won in cross-validation, but in the test" if is_worse else ":"
    return f"Use {what}{link} {gain}." + " No refinement clearly helps." * (not is_refined)


def chain_text(advice: Recommendation) -> str:
    """Its name, and what each step does."""
    names = [name for name in advice.chain.split("+") if name in ABOUT]
    steps = "; ".join(f"{name} {ABOUT[name]}" for name in names)
    return f"The chain is {advice.chain}{': ' * bool(steps)}{steps}."


def plain_words(advice: Recommendation) -> str:
    """What the headline means, for someone who knows none of the methods."""
    if advice.verdict in _NOT_USED:
        return _NOT_USED[advice.verdict][1]
    return "Take the new predictions in place of your model's." if advice.has_model else _NO_MODEL


def next_steps(advice: Recommendation) -> list[str]:
    """Code stands between backticks."""
    columns = "and its interval from `low` to `high`"
    if advice.classes:
        columns = (
            "its `set` of possible classes, whether it can be `decided` without a person, and a "
            "small `unusual` if it is unlike your labelled nodes"
        )
    again = (
        "For new predictions or labels, run "
        "`nodehone apply --chain THIS_FOLDER --predictions NEW --edges EDGES --out applied`."
    )
    if not advice.promise.coverage:
        columns = "and a `set` of possible classes" if advice.classes else "and an interval"
        columns += ", for which nothing is promised"
        again = "Do what the first box above says, and run `nodehone compare` again."
    elif advice.verdict == TOO_FEW_LABELS:
        again = (
            "Label a few hundred more nodes, picked at random, and run `nodehone compare` again."
        )
    elif advice.verdict == OUT_OF_TIME:
        again = "Run `nodehone compare` again with more `--seconds`, or without that limit."
    review = ["Review the nodes in `to_review.csv`, from the top."] * bool(advice.outlook.listed)
    return [*review, f"Open `predictions.csv`. It has each node's `prediction`, {columns}.", again]


def findings(advice: Recommendation) -> list[Finding]:
    """What the user asked for comes first."""
    review = [review_finding(advice.policy, advice.outlook, of_values=not advice.classes)]
    is_asked = advice.policy.budget is not None
    has_unlabelled = advice.promised_share is not None
    return [
        *review * is_asked,
        *cost_findings(advice.policy, advice.outlook),
        _refinement(advice),
        *_rare_class(advice),
        *([_calibration(advice), _sets(advice)] if advice.classes else [_intervals(advice)]),
        *_decisions(advice),
        *review * (has_unlabelled and not is_asked),
    ]


def _refinement(advice: Recommendation) -> Finding:
    metric, measure = advice.objective, advice.measure(advice.objective)
    assert measure is not None
    gain, low, high = advice.gain, advice.gain_low, advice.gain_high
    if METRICS.get(metric).better == "lower":
        gain, low, high = -gain, -high, -low
    detail = f"That is {_with_interval(gain, low, high, metric)}"
    if advice.refiner == UNTOUCHED and not abs(advice.gain or 0) > 0:  # it may be NaN
        timed_out = advice.verdict == OUT_OF_TIME
        detail = "No gain was found in time" if timed_out else "No refiner clearly improves it"
        detail = "No refiner was tried" if advice.verdict == UNLIKE else detail
    elif not advice.carries_over:
        detail = f"That is {change_text(gain, metric, signed=True)} on the labelled nodes only"
    elif advice.refiner != UNTOUCHED and not (advice.gain_low or 0) > 0:
        detail += ", so the held-out nodes do not confirm a gain"
    if advice.refiner == UNTOUCHED and abs(advice.gain or 0) > 0:
        detail += ", and comes from the calibrator; no refiner clearly adds to it"
    figure = capitalised(_moved(measure, changed=changes(advice)))
    name = capitalised(metric_name(metric))
    return Finding("Refinement", figure, f"{detail}. {name} is {meaning(metric)}.")


def class_in_focus(advice: Recommendation) -> str | None:
    """The class that matters, or else a rare one."""
    return advice.rare_class if advice.policy.positive is None else advice.policy.positive


def _rare_class(advice: Recommendation) -> Iterator[Finding]:
    recall, precision = map(advice.measure, ("recall", "average_precision"))
    if (name := class_in_focus(advice)) is None or not (recall and precision):
        return
    changed = changes(advice) or advice.policy.cost is not None
    yield Finding(
        "Rare class" if name == advice.rare_class else "Class",
        _moved(recall, changed=changed, name=f'The recall of "{name}"')
        + " on the labelled nodes" * (not advice.carries_over),
        f"That is the share of its nodes that `prediction` finds. Its "
        f"{_moved(precision, changed=changes(advice))}.",
    )


def _calibration(advice: Recommendation) -> Finding:
    """A calibrator is credited only with what it adds to the refiner."""
    is_used, is_refined = advice.calibrator != UNTOUCHED, advice.refiner != UNTOUCHED
    overall = [each for each in advice.measures if each.metric in ("nll", "ece15")]
    loss, gap = advice.calibration or overall  # only the second is there before format version 3
    changed = is_used and (bool(advice.calibration) or not is_refined)
    figure = _moved(gap, changed=changed, name="The gap between confidence and accuracy")
    detail = _moved(loss, changed=changed, name="The log loss (NLL), which punishes sure mistakes,")
    if not is_used:
        return Finding("Calibration", figure, f"{detail}. No calibrator is added.")
    return Finding("Calibration", figure, f"{detail} with {advice.calibrator}.")


def _coverage(advice: Recommendation, truth: str) -> str:
    if not advice.promise.coverage:
        return f"How often it holds the {truth} (its coverage) is not promised"
    level = f"{100 * (1 - advice.miscoverage):g}%"
    whose = ", for each class" * advice.classwise
    return f"On average it holds the {truth} at least {level} of the time (its coverage){whose}"


def _where_promised(advice: Recommendation) -> str:
    if not advice.promise.coverage or advice.promised_share in (None, 1):
        return ""
    return f", for the promised nodes ({percent(advice.promised_share or 0)} of those to score)"


def _sets(advice: Recommendation) -> Finding:
    detail = _coverage(advice, "true class")
    covered = [(each.name, each.coverage) for each in advice.by_class if each.coverage is not None]
    if covered and advice.promise.coverage and (advice.classwise or advice.rare_class):
        few = len(covered) <= _CLASSES_LISTED
        shown = covered if few else [min(covered, key=lambda pair: pair[1])]
        listing = ", ".join(f'"{name}" {coverage:.0%}' for name, coverage in shown)
        detail += f" ({'measured:' if few else 'the lowest is'} {listing})"
    detail += f"{_where_promised(advice)}."
    if advice.empty_sets:
        detail += (
            f" {advice.empty_sets:,} {'set is' if advice.empty_sets == 1 else 'sets are'} empty."
        )
    size = f"Each node gets a set of possible classes, {advice.set_size:.2f} on average"
    return Finding("Sets", size, detail)


def _intervals(advice: Recommendation) -> Finding:
    before, after = advice.set_size_before, advice.set_size
    figure = f"Each node gets an interval, of median length {plain_number(after)}"
    detail = f"{_coverage(advice, 'true value')}{_where_promised(advice)}."
    if before and before != after and before < float("inf"):
        detail += (
            f" It is {abs(1 - after / before):.0%} {'shorter' if after < before else 'longer'} "
            f"than the {plain_number(before)} that your own predictions need."
        )
    return Finding("Intervals", figure, detail)


def _decisions(advice: Recommendation) -> Iterator[Finding]:
    if not (advice.promise.error_bound and advice.decided_share is not None and advice.max_error):
        return
    level = f"{100 * advice.max_error:g}%"
    if not advice.decided_share:
        detail = f"None is sure enough to keep the errors at {level} on average."
        yield Finding("Decisions", "No node can be decided automatically", detail)
        return
    sentences = [*_decided_classes(advice), f"On average at most {level} of them are wrong."]
    for each in advice.by_class:
        if each.name == class_in_focus(advice) and each.wrongly_decided is not None:
            share = percent(each.wrongly_decided)
            sentences.append(f'Of the "{each.name}" nodes, {share} are wrongly cleared.')
    share = capitalised(percent(advice.decided_share))
    figure = f"{share} of the nodes to score can be decided automatically"
    yield Finding("Decisions", figure, " ".join(sentences))


def _decided_classes(advice: Recommendation) -> Iterator[str]:
    counts = sorted(((c.decided, c.name) for c in advice.by_class if c.decided), reverse=True)
    total = sum(count for count, _ in counts)
    if len(counts) == 1:
        yield f'All of them get "{counts[0][1]}".'
    elif counts:
        shown = counts if len(counts) <= _CLASSES_LISTED else counts[: _CLASSES_LISTED - 1]
        parts = [f'"{name}" ({percent(count / total)})' for count, name in shown]
        parts += [f"one of {len(counts) - len(shown)} other classes"] * (shown != counts)
        yield f"They get {', '.join(parts[:-1])} or {parts[-1]}."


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
    models = [wrapped(f"  {_model_line(each, advice.objective)}", "    ") for each in advice.models]
    paragraphs = [
        [wrapped(headline(advice))],
        finding_lines(findings(advice)),
        models,
        [wrapped(_NO_MODEL)] * (not advice.has_model),
        [wrapped(trust(advice))],
        [wrapped(f"{aim(advice)} {basis(advice)}")],
        [wrapped(" ".join([chain_text(advice), *advice.learned]))],
    ]
    text = "\n\n".join("\n".join(paragraph) for paragraph in paragraphs if paragraph)
    return "\n".join([text, *remarks(advice.warnings, advice.notes)])
