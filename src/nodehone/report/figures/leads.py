"""How one method fares against each rival. The config's ``focus`` names it."""

from collections.abc import Iterator

import pandas as pd

from nodehone.metrics.catalog import Metric
from nodehone.report.board import main_metric
from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._refinement import Slice, mark_zero, slices
from nodehone.report.leaderboard import number_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles, panels
from nodehone.report.tables import Bold, Table, TableCell

_USUAL = "pts"
_ITS_CONTROLS = ("appnp", "ppr_prob")
# Methods that had different predictions have a difference of means, and no test.
_LEADS = """
WITH sides AS (
    SELECT experiment, dataset, backbone, corruption, severity, metric, own.method,
           rival.method AS baseline, own.mean - rival.mean AS gap
    FROM leaderboard AS own
    JOIN leaderboard AS rival USING (experiment, dataset, backbone, corruption, severity, metric)
    WHERE experiment = $experiment AND metric = $metric AND own.method = $focus
      AND rival.method <> $focus AND gap IS NOT NULL
)
SELECT dataset, backbone, corruption, severity, baseline, coalesce(difference, gap) AS lead, ci_low,
       ci_high, coalesce(significant, false) AS sure, difference IS NOT NULL AS paired
FROM sides
LEFT JOIN comparisons
    USING (experiment, dataset, backbone, corruption, severity, metric, method, baseline)
ORDER BY severity
"""


@exhibits
def leads(reader: ExperimentReader) -> Iterator[Exhibit]:
    focus = reader.config.get("focus") or (_USUAL if reader.task == "refine" else None)
    if focus is None or (metric := main_metric(reader)) is None:
        return
    for found in slices(reader, _LEADS, focus=focus, metric=metric.name):
        rivals = found.names("method", among="baseline")
        yield _table(found, focus, rivals, metric)
        controls = [name for name in _ITS_CONTROLS if name in rivals]
        drawn = rivals if reader.config.get("focus") else controls
        if drawn and len(found.extremes) > 1:
            yield _by_severity(found, focus, drawn, metric)
        elif reader.config.get("focus"):
            yield _by_rival(found, focus, rivals, metric)


def _table(found: Slice, focus: str, rivals: list[str], metric: Metric) -> Exhibit:
    cells: dict[tuple[float, str, str], TableCell] = {}
    for severity, dataset, rival, lead, sure, paired in found.rows[
        ["severity", "dataset", "baseline", "lead", "sure", "paired"]
    ].to_numpy():
        text = number_text(lead, metric, "+").replace("-", "−")
        cells[severity, dataset, rival] = Bold(text) if sure else text + " ‡" * (not paired)
    body: list[list[TableCell]] = [
        [found.rung(rung), dataset, *(cells.get((rung, dataset, rival), "") for rival in rivals)]
        for rung in sorted(found.rows.severity.unique())
        for dataset in found.names("dataset")
    ]
    title = f"{metric.title} of {focus} less that of each rival{', in points' * metric.is_rate}"
    caption = "Paired differences on test nodes."
    if found.rows.sure.any():
        caption += " Bold is significant (Holm-adjusted p < 0.05)."
    elif found.rows.paired.any():
        caption += " None is significant (Holm-adjusted p < 0.05)."
    caption += " ‡ is a difference of means, which has no test." * (not found.rows.paired.all())
    table = Table(title, ["Inputs", "Data set", *rivals], body, text_columns=2)
    return found.exhibit(f"{focus}_against_rivals", caption, table)


def _scaled(rows: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    return rows[["lead", "ci_low", "ci_high"]] * (100 if metric.is_rate else 1)


def _axis_label(metric: Metric) -> str:
    return f"{metric.title}: difference{' (points)' * metric.is_rate}"


def _caption(found: Slice, focus: str, metric: Metric) -> str:
    intervals = ", with the 95% interval of each paired test" * bool(found.rows.ci_low.count())
    return f"{metric.title} of {focus} less that of each rival, on test nodes{intervals}."


def _by_severity(found: Slice, focus: str, rivals: list[str], metric: Metric) -> Exhibit:
    datasets, styles = found.names("dataset"), line_styles(found.reader.names("method"))
    figure, grid = panels(datasets)
    for axes, dataset in zip(grid, datasets, strict=True):
        for rival in rivals:
            rows, style = found.where(dataset=dataset, baseline=rival), styles[rival]
            lead, low, high = _scaled(rows, metric).T.to_numpy()
            axes.plot(rows.severity, lead, label=f"{focus} − {rival}", **style)
            axes.fill_between(rows.severity, low, high, color=style["color"], alpha=0.15, lw=0)
        mark_zero(axes)
    figure = finish(figure, f"Severity ({found.rows.corruption.iloc[0]})", _axis_label(metric))
    return found.exhibit(f"{focus}_lead_by_severity", _caption(found, focus, metric), figure)


def _by_rival(found: Slice, focus: str, rivals: list[str], metric: Metric) -> Exhibit:
    datasets, places = found.names("dataset"), range(len(rivals))
    figure, grid = panels(datasets, sharey=True)
    for axes, dataset in zip(grid, datasets, strict=True):
        rows = found.where(dataset=dataset).set_index("baseline").reindex(rivals)
        lead, low, high = _scaled(rows, metric).T.to_numpy()
        axes.hlines(places, low, high)
        axes.plot(lead, places, "o")
        axes.axvline(0, color="#777777", linewidth=0.8, zorder=1)
        axes.set(yticks=places, yticklabels=rivals, ylim=(len(rivals) - 0.5, -0.5))
    figure = finish(figure, _axis_label(metric), "")
    return found.exhibit(f"{focus}_lead_by_rival", _caption(found, focus, metric), figure)
