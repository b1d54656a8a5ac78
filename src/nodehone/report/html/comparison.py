"""The part of the report that shows what ``nodehone compare`` changed, and what it tried."""

import json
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
from nodehone.report.tables import Bold, Table, TableCell
from nodehone.store.database import Connection
from nodehone.store.recommendation import CHOSEN, EXPERIMENTS, NOT_TRIED, Recommendation

_RATE = Metric("", "", None, is_rate=True)
_RULE = (
    "Cross-validation on the validation nodes gave the verdicts; p is its one-sided p-value for a "
    "gain (a refiner's, over what rescaling gives), adjusted for trying several. The other figures "
    "are from the held-out test nodes. Changes are against your own predictions."
)
_STAGES = {
    "refine": ("Refinement", "Refiners", "A refiner uses the graph to correct the predictions."),
    "calibrate": (
        "Calibration",
        "Calibrators, after the chosen refiner",
        "A calibrator rescales the probabilities, so that 80% means right four times in five.",
    ),
    "score": (
        "Sets and intervals",
        "Conformal scores, after the chosen refiner and calibrator",
        "A score ranks a node's possible labels. All aim at the same coverage; small is good.",
    ),
}
_SIZE_RULE = (
    "Sizes are over all nodes but the training nodes, at the threshold that the test nodes set. "
    "The size on the validation nodes decided."
)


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
            yield Section(title, blocks_of(_stage_exhibits(reader, stage, rows)), lead)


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
    rows: list[list[TableCell]] = []
    for each in found.measures:
        name, ends = advice.metric_name(each.metric), (each.difference_low, each.difference_high)
        interval = " to ".join(advice.signed_text(end, each.metric) for end in ends)
        title = name[0].upper() + name[1:]
        rows.append(
            [
                Bold(title) if each.metric == found.objective else title,
                *(advice.value_text(value, each.metric) for value in (each.before, each.after)),
                interval
                if None not in ends and advice.changes(found) and found.carries_over
                else "",
                advice.meaning(each.metric),
            ]
        )
    header = ["Metric", "Yours", "Now", "95% interval of the change", "Meaning"]
    caption = "On the test nodes. The objective is in bold." + _caveat(found)
    if found.rare_class is not None:
        caption += f' Recall and average precision are those of the class "{found.rare_class}".'
    return Exhibit("measures", caption, Table("What changes", header, rows, 5))


def _stage_exhibits(reader: ExperimentReader, stage: str, rows: pd.DataFrame) -> Iterator[Exhibit]:
    metric, measured = reader.metric(rows.metric.iloc[0]), rows.reason.isna()
    rows = rows.assign(label=rows.method + (" (" + rows.variant + ")").fillna(""))
    ascending = [False, metric.better == "lower"]
    ranked = rows[measured].sort_values(["chosen", "value"], ascending=ascending)
    table = _candidates_table(_STAGES[stage][1], ranked, metric)
    yield Exhibit(stage, _SIZE_RULE if stage == "score" else _RULE, table)
    if stage == "refine" and len(rivals := ranked[ranked.difference.notna()]):
        yield gains_exhibit(rivals, metric)
    if len(absent := rows.loc[~measured, ["label", "reason"]]):
        body = [[label, NOT_TRIED, why.replace("`", "")] for label, why in absent.to_numpy()]
        yield Exhibit("absent", "", Table("Not measured", ["Method", "Verdict", "Why"], body, 3))


def _candidates_table(title: str, rows: pd.DataFrame, metric: Metric) -> Table:
    def cells(row: Any) -> dict[str, TableCell]:
        against = {
            "Change": number_text(row.difference, metric, "+"),
            "Its 95% interval": interval_text(row.difference_low, row.difference_high, metric, "+"),
            "Cross-validated": number_text(row.choice_value, metric),
            "p": p_text(row.p_adjusted),
        }
        alone = {
            "95% interval": interval_text(row.ci_low, row.ci_high, metric),
            "On validation nodes": number_text(row.choice_value, metric),
        }
        return {
            "Method": Bold(f"{row.label} (chosen)") if row.chosen else row.label,
            "Verdict": row.verdict if pd.notna(row.verdict) else "",
            "Why": row.why if pd.notna(row.why) else "",
            heading_of(metric): number_text(row.value, metric),
            **(alone if row.stage == "score" else against),
            "Settings": _settings(json.loads(row.params)),
        }

    body = [cells(row) for row in rows.itertuples()]
    header = [name for name in body[0] if any(row[name] for row in body)]
    return Table(title, header, [[row[name] for name in header] for row in body], 3)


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
            *(each.start, each.end, str(each.labels)),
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
    rows: list[list[TableCell]] = [
        [
            *map(str, (each.name, each.predicted_before, each.predicted, each.test_nodes)),
            *(_number(share, _RATE) for share in (each.recall_before, each.recall)),
            *(_number(share, _RATE) for share in (each.coverage, each.wrongly_decided)),
        ]
        for each in found.by_class
    ]
    header = ["Class", "Predicted before", "Predicted now", "Test nodes", "Recall before (%)"]
    header += ["Recall now (%)", "Covered (%)", "Wrongly decided (%)"]
    caption = (
        "How many nodes are given each class, training nodes aside, and the share of its test "
        "nodes that is recognised. The last two columns are shares of its validation nodes, which "
        "set no threshold."
    )
    caption += _caveat(found)
    if found.empty_sets:
        caption += (
            f" {found.empty_sets:,} of {found.nodes:,} sets are empty. No class is plausible "
            "enough there, so treat such a node as uncertain."
        )
    return Exhibit("classes", caption, Table("Classes", header, rows))
