"""The part of the report that shows what ``nodehone compare`` changed, and what it tried."""

import json
import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from nodehone.metrics.catalog import Metric
from nodehone.report import advice
from nodehone.report.exhibits import Exhibit
from nodehone.report.html.charts import curve_exhibits, gains_exhibit
from nodehone.report.html.section import Section, blocks_of
from nodehone.report.html.study import interval_text
from nodehone.report.leaderboard import heading_of, number_text
from nodehone.report.numbers import p_text, significant_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.recommendation import class_in_focus
from nodehone.report.tables import Bold, Table, TableCell
from nodehone.store.database import Connection
from nodehone.store.recommendation import CHOSEN, EXPERIMENTS, ClassFigures, Measure, Recommendation

_RATE = Metric("", "", None, is_rate=True)
_SIZE_RULE = (
    "The size on the validation nodes decided. The other is over all nodes but the training nodes, "
    "at the threshold that the test nodes set."
)
_STAGES = {
    "refine": ("Refinement", "Refiners", "A refiner uses the graph to correct the predictions."),
    "calibrate": (
        "Calibration",
        "Calibrators, after the chosen refiner",
        "A calibrator rescales the probabilities, so that 80% means right four times in five. "
        "It is judged by the log loss (NLL), which punishes sure mistakes; lower is better.",
    ),
    "score": (
        "Sets and intervals",
        "Conformal scores, after the steps above",
        "A conformal score decides which labels go into a node's set or interval. All aim to hold "
        "the truth equally often, so the smallest is best.",
    ),
}


def comparison_sections(connection: Connection, found: Recommendation) -> Iterator[Section]:
    reader = ExperimentReader(connection, EXPERIMENTS["refine"])
    if found.models:
        yield Section("Models", blocks_of([_models(found, reader.metric(found.objective))]))
    yield Section("Before and after", blocks_of([_measures(found), *curve_exhibits(found)]))
    if found.periods:
        yield Section("Periods", blocks_of([_periods(found, reader.metric(found.objective))]))
    if found.by_class:
        yield Section("Classes", blocks_of([_classes(found)]))
    for stage, (title, _, lead) in _STAGES.items():
        rows = reader.query("FROM candidates WHERE stage = $stage", stage=stage)
        if len(rows):
            lead = " ".join([lead, *(found.learned if stage == "refine" else ())]) + _caveat(found)
            yield Section(title, blocks_of(_stage_exhibits(reader, stage, rows, found)), lead)


def _caveat(found: Recommendation) -> str:
    return " These figures may not hold for the nodes to score." * (not found.carries_over)


def _number(value: float | None, metric: Metric, sign: str = "") -> str:
    return "" if value is None else number_text(value, metric, sign)


def _interval(low: float | None, high: float | None, metric: Metric) -> str:
    return "" if low is None or high is None else interval_text(low, high, metric, "+")


def _models(found: Recommendation, metric: Metric) -> Exhibit:
    header = ["Model", "Verdict", "Its chain", f"{heading_of(metric)} before", "After"]
    rows: list[list[TableCell]] = [
        [
            *(Bold(each.model) if each.verdict == CHOSEN else each.model, each.verdict, each.chain),
            *(_number(value, metric) for value in (each.before, each.value)),
            _number(each.difference, metric, "+"),
            _interval(each.difference_low, each.difference_high, metric),
            _number(each.choice_value, metric),
        ]
        for each in found.models
    ]
    header += ["Against the chosen", "Its 95% interval", "Cross-validated"]
    caption = (
        "Each model after its own chain. Cross-validation chose; the other figures are from the "
        "same test nodes. The rest of this report is about the chosen model."
    )
    return Exhibit("models", caption, Table("Models", header, rows, 3))


def _measures(found: Recommendation) -> Exhibit:
    def cells(each: Measure) -> dict[str, TableCell]:
        title, ends = (
            advice.capitalised(advice.metric_name(each.metric)),
            (each.difference_low, each.difference_high),
        )
        interval = " to ".join(advice.signed_text(end, each.metric) for end in ends)
        is_shown = None not in ends and each.before != each.after and found.carries_over
        return {
            "Metric": Bold(title) if each.metric == found.objective else title,
            "Yours": advice.value_text(each.before, each.metric),
            "Now": advice.value_text(each.after, each.metric),
            "95% interval of the change": interval * is_shown,
            "Meaning": advice.meaning(each.metric),
        }

    caption = "On the held-out test nodes. The objective is in bold." + _caveat(found)
    if (name := class_in_focus(found)) is not None:
        caption += f' Recall and precision are those of the class "{name}".'
    if found.policy.cost:
        caption += " Recall is that of `prediction`, and accuracy that of the likeliest class."
    return Exhibit("measures", caption, Table.of("What changes", map(cells, found.measures), 5))


def _stage_exhibits(
    reader: ExperimentReader, stage: str, rows: pd.DataFrame, found: Recommendation
) -> Iterator[Exhibit]:
    metric, measured = reader.metric(rows.metric.iloc[0]), rows.reason.isna()
    rows = rows.assign(label=rows.method + (" (" + rows.variant + ")").fillna(""))
    rows = rows.assign(
        **{k: rows[k].astype(object).fillna("") for k in ("verdict", "why", "about", "reason")}
    )
    ascending = [False, metric.better == "lower"]
    ranked = rows[measured].sort_values(["chosen", "choice_value"], ascending=ascending)
    table = _candidates_table(_STAGES[stage][1], ranked, metric)
    yield Exhibit(stage, _caption(stage, table, found), table)
    if stage == "refine" and len(rivals := ranked[ranked.difference.notna()]):
        yield gains_exhibit(rivals, metric)
    listed = pd.concat([ranked, rows[~measured]])[["label", "about", "reason"]].to_numpy()
    methods: list[dict[str, TableCell]] = [
        {"Method": label, "What it does": about, "Why it was not tried": why.replace("`", "")}
        for label, about, why in listed
    ]
    yield Exhibit("methods", "", Table.of("The methods", methods, 3))


def _caption(stage: str, table: Table, found: Recommendation) -> str:
    if stage == "score":
        return _SIZE_RULE + " Both are without the classes that your costs add." * bool(
            found.policy.cost
        )
    if "p" not in table.header:
        return "The first figure is from the validation nodes, and the second from the test nodes."
    over = " over rescaling alone" * (stage == "refine" and found.classes > 0)
    baseline = "your own predictions" if stage == "refine" else "having no calibrator"
    return (
        "Cross-validation on the validation nodes gave the verdicts, and the columns up to p. That "
        f"is the one-sided p-value for a gain{over}, adjusted for trying several. The other "
        f"figures are from the held-out test nodes, and their change is against {baseline}."
    )


def _candidates_table(title: str, rows: pd.DataFrame, metric: Metric) -> Table:
    """The chosen one is the first of ``rows``. A verdict's number stands in the next column."""
    best = rows.choice_value.iloc[0]

    def cells(row: Any) -> dict[str, TableCell]:
        if row.stage == "score":
            larger = row.choice_value / best - 1 if 0 < best < math.inf else math.nan
            figures = {
                "Against the chosen": f"{larger:+.0%}" * math.isfinite(larger),
                "On validation nodes": number_text(row.choice_value, metric),
                heading_of(metric): number_text(row.value, metric),
                "95% interval": interval_text(row.ci_low, row.ci_high, metric),
            }
        else:
            figures = {
                "Against the chosen": advice.signed_text(row.choice_value - best, metric.name),
                "Cross-validated": number_text(row.choice_value, metric),
                "p": p_text(row.p_adjusted),
                heading_of(metric): number_text(row.value, metric),
                "Change": number_text(row.difference, metric, "+"),
                "Its 95% interval": interval_text(
                    row.difference_low, row.difference_high, metric, "+"
                ),
            }
        return {
            "Method": Bold(f"{row.label} (chosen)") if row.chosen else row.label,
            "Verdict": row.verdict,
            "Why": row.why,
            **figures,
            **({"Against the chosen": ""} if row.chosen else {}),
            "Settings": _settings(json.loads(row.params)),
        }

    return Table.of(title, map(cells, rows.itertuples()), 3)


def _settings(params: dict[str, Any]) -> str:
    """Numbers and words; learned arrays would say nothing here."""
    return ", ".join(
        f"{name} {significant_text(value, 3) if isinstance(value, float) else value}"
        for name, value in params.items()
        if not isinstance(value, dict | list | bool) and not str(value).startswith("array [")
    )


def _periods(found: Recommendation, metric: Metric) -> Exhibit:
    rates = {
        "coverage": "Covered (%)",
        "rare_coverage": "Rare class covered (%)",
        "decided": "Decided (%)",
        "errors": "Errors among them (%)",
    }
    shown = [name for name in rates if any(vars(p)[name] is not None for p in found.periods)]
    rows: list[list[TableCell]] = [
        [
            *(each.start, each.end, f"{each.labels:,}"),
            *(_number(value, metric) for value in (each.before, each.after)),
            *(_number(vars(each)[name], _RATE) for name in shown),
        ]
        for each in found.periods
    ]
    header = ["From", "To", "Labels", f"{heading_of(metric)} before", "After"]
    caption = (
        "Each period is predicted from earlier labels only, so the first keeps your predictions. "
        "Its sets and decisions use the thresholds of the period before. A promise is made only "
        "if they held."
    )
    return Exhibit(
        "periods", caption, Table("Periods", header + [rates[n] for n in shown], rows, 2)
    )


def _classes(found: Recommendation) -> Exhibit:
    def cells(each: ClassFigures) -> dict[str, TableCell]:
        decides = found.promise.error_bound
        return {
            "Class": each.name,
            "Predicted before": f"{each.predicted_before:,}",
            "Predicted now": f"{each.predicted:,}",
            "Decided": f"{each.decided:,}" if decides and each.decided is not None else "",
            "Test nodes": f"{each.test_nodes:,}",
            "Recall before (%)": _number(each.recall_before, _RATE),
            "Recall now (%)": _number(each.recall, _RATE),
            "In its node's set (%)": _number(each.coverage, _RATE),
            "Decided as another class (%)": _number(each.wrongly_decided, _RATE) * decides,
        }

    caption = (
        "How many nodes are given each class, training nodes aside, and the share of its test "
        "nodes that is found. The shares after those are of its validation nodes, which set no "
        "threshold."
    )
    caption += _caveat(found)
    if found.empty_sets:
        caption += (
            f" {found.empty_sets:,} of {found.nodes:,} sets are empty. No class is plausible "
            "enough there, so treat such a node as uncertain."
        )
    return Exhibit("classes", caption, Table.of("Classes", map(cells, found.by_class)))
