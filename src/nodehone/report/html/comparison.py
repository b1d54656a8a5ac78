"""The part of the report that shows what ``nodehone compare`` tried, and what it changed."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from nodehone.metrics.catalog import Metric
from nodehone.report.exhibits import Exhibit
from nodehone.report.html.section import Section, blocks_of
from nodehone.report.html.study import interval_text
from nodehone.report.leaderboard import heading_of, number_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles, panels
from nodehone.report.tables import Bold, Table, TableCell
from nodehone.store.database import Connection
from nodehone.store.recommendation import EXPERIMENTS

_CHANGES_SHOWN = 200
_DIAGRAM_BINS = 10
_RULE = (
    "The choice nodes decided: the best there of the methods that beat none with p ≤ 0.025 "
    "(one-sided, adjusted for trying several). The other figures are from the test nodes."
)
_STAGES = {
    "refine": ("Refinement", "Refiners", _RULE),
    "calibrate": ("Calibration", "Calibrators, after the chosen refiner", _RULE),
    "score": (
        "Prediction sets",
        "Conformal scores, after the chosen refiner and calibrator",
        "The mean size of all nodes' sets. The score with the smallest sets at the choice nodes' "
        "threshold was chosen; the test nodes then set the threshold that is used.",
    ),
}


def comparison_sections(connection: Connection) -> Iterator[Section]:
    for stage, experiment in EXPERIMENTS.items():
        reader = ExperimentReader(connection, experiment)
        yield Section(_STAGES[stage][0], blocks_of(_stage_exhibits(reader, stage)))
    yield Section("Classes and nodes", blocks_of(_node_exhibits(reader)))


def _stage_exhibits(reader: ExperimentReader, stage: str) -> Iterator[Exhibit]:
    _, title, caption = _STAGES[stage]
    rows = reader.query("FROM candidates WHERE stage = $stage", stage=stage)
    metric, measured = reader.metric(rows.metric.iloc[0]), rows[rows.reason.isna()]
    measured = measured.sort_values("value", ascending=metric.better == "lower", kind="stable")
    yield Exhibit(stage, caption, _candidates_table(title, measured, metric))
    if stage == "refine" and len(rivals := measured[measured.difference.notna()]):
        caption = "Each refiner's gain in accuracy on the test nodes, with its 95% interval."
        yield Exhibit("gains", caption, _gains_figure(rivals))
    if stage == "calibrate":
        caption = (
            "How often predictions of each confidence are right on the test nodes, with and "
            "without the best calibrator. Larger marks stand for more nodes."
        )
        yield Exhibit("reliability", caption, _reliability_figure(reader, measured))
    if len(absent := rows[rows.reason.notna()]):
        body = absent[["method", "reason"]].to_numpy().tolist()
        yield Exhibit("absent", "", Table("Not measured", ["Method", "Reason"], body, 2))


def _candidates_table(title: str, rows: pd.DataFrame, metric: Metric) -> Table:
    def cells(row: Any) -> dict[str, TableCell]:
        against = {
            "Against none": number_text(row.difference, metric, "+"),
            "Its 95% interval": interval_text(row.difference_low, row.difference_high, metric, "+"),
        }
        tested = rows.p_adjusted.notna().any()
        return {
            "Method": Bold(f"{row.method} (chosen)") if row.chosen else row.method,
            heading_of(metric): number_text(row.value, metric),
            "95% interval": interval_text(row.ci_low, row.ci_high, metric),
            **(against if tested else {}),
            "On choice nodes": number_text(row.choice_value, metric),
            **(
                {"p": f"{row.p_adjusted:.4f}" if pd.notna(row.p_adjusted) else ""} if tested else {}
            ),
            "Parameters": ", ".join(
                f"{name} {value:.3g}" if isinstance(value, float) else f"{name} {value}"
                for name, value in json.loads(row.params).items()
            ),
        }

    body = [cells(row) for row in rows.itertuples()]
    return Table(title, list(body[0]), [list(row.values()) for row in body])


def _gains_figure(rows: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(5.5, 1 + 0.3 * len(rows)), layout="constrained")
    axes = figure.subplots()
    colors = ["#0072B2" if chosen else "#777777" for chosen in rows.chosen]
    axes.hlines(rows.method, 100 * rows.difference_low, 100 * rows.difference_high, colors=colors)
    axes.scatter(100 * rows.difference, rows.method, c=colors, zorder=3)
    axes.axvline(0, color="#222222", linewidth=0.8)
    axes.set(xlabel="Gain in accuracy (points)", ylim=(len(rows) - 0.5, -0.5))
    return figure


def _reliability_figure(reader: ExperimentReader, measured: pd.DataFrame) -> Figure:
    baseline, *chains = reader.names("method")
    rivals = measured[measured.difference.notna()]
    best = rivals.sort_values(["chosen", "choice_value"], ascending=[False, True]).method[:1]
    shown = [baseline, *(c for c in chains if c.rpartition("+")[2] in set(best))]
    points = reader.query(
        "SELECT method, floor(x * $bins) AS bin, sum(weight) / 2 AS nodes, "
        "200 * sum(y * weight) FILTER (series = 'confidence') / sum(weight) AS confidence, "
        "200 * sum(y * weight) FILTER (series = 'accuracy') / sum(weight) AS accuracy "
        "FROM curves WHERE experiment = $experiment AND curve = 'reliability' AND y IS NOT NULL "
        "AND weight > 0 GROUP BY ALL ORDER BY ALL",
        bins=_DIAGRAM_BINS,
    )
    figure, (axes,) = panels([""])
    axes.plot([0, 100], [0, 100], color="#222222", linewidth=0.8)
    styles = line_styles(shown)
    for method in shown:
        own, color = points[points.method == method], styles[method]["color"]
        sizes = 6 + 150 * own.nodes / own.nodes.sum()
        axes.plot(own.confidence, own.accuracy, color=color, label=method)
        axes.scatter(own.confidence, own.accuracy, sizes, color=color, zorder=3)
    return finish(figure, "Confidence (%)", "Accuracy (%)")


def _node_exhibits(reader: ExperimentReader) -> Iterator[Exhibit]:
    classes = reader.query(
        "WITH tested AS (SELECT label AS class, count(*) AS nodes, "
        "avg((prediction_before = label)::INTEGER) AS before, "
        "avg((prediction = label)::INTEGER) AS after "
        "FROM predictions WHERE role = 'test' GROUP BY ALL), "
        "formerly AS (SELECT prediction_before AS class, count(*) AS formerly "
        "FROM predictions GROUP BY ALL), "
        "now AS (SELECT prediction AS class, count(*) AS now FROM predictions GROUP BY ALL) "
        "SELECT class, coalesce(formerly, 0), coalesce(now, 0), coalesce(nodes, 0), before, after "
        "FROM tested FULL JOIN formerly USING (class) FULL JOIN now USING (class) ORDER BY class"
    )
    accuracy = reader.metric("accuracy")
    body: list[list[TableCell]] = [
        [name, *map(str, counts), number_text(before, accuracy), number_text(after, accuracy)]
        for name, *counts, before, after in classes.to_numpy()
    ]
    header = ["Class", "Predicted before", "Predicted now", "Test nodes"]
    yield Exhibit(
        "classes",
        "How many nodes of the graph are given each class, and the share of its test nodes that "
        "is recognised, before and after the chain.",
        Table("Classes", [*header, "Recall before (%)", "Recall now (%)"], body),
    )
    changed = reader.query(
        "SELECT node, prediction_before, prediction, coalesce(label, ''), "
        "printf('%.1f', 100 * confidence), count(*) OVER () AS changed FROM predictions "
        "WHERE prediction <> prediction_before ORDER BY confidence DESC, node LIMIT $shown",
        shown=_CHANGES_SHOWN,
    )
    if len(changed):
        header = ["Node", "Before", "Now", "Label", "Confidence (%)"]
        yield Exhibit(
            "changes",
            f"The surest {len(changed)} of {changed.changed.iloc[0]:,} changes. "
            "predictions.csv has every node.",
            Table("Changed predictions", header, changed.iloc[:, :-1].to_numpy().tolist(), 4),
        )
