"""Where the gain of PtS comes from, and how it fares against each rival."""

from collections.abc import Iterator

import pandas as pd

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._refinement import (
    Slice,
    accuracies,
    mark_zero,
    signed,
    slices,
)
from nodehone.report.numbers import decimal_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles, panels
from nodehone.report.tables import Bold, Table, TableCell

_CONTROLS = ("appnp", "ppr_prob")


@exhibits
def gain_split(reader: ExperimentReader) -> Iterator[Exhibit]:
    """APPNP, plus probability space (PPR-Prob), plus sharpening (PtS), each tuned on its own."""
    accuracy = accuracies(reader)
    if not {*_CONTROLS, "pts"} <= set(accuracy):
        return
    parts = pd.DataFrame(
        {
            "appnp": accuracy.appnp,
            "Probability space": accuracy.ppr_prob - accuracy.appnp,
            "Sharpening": accuracy.pts - accuracy.ppr_prob,
            "pts": accuracy.pts,
        }
    )
    unsharpened = reader.query(
        "SELECT backbone, severity, dataset, 100 * avg(y) AS accuracy FROM curves WHERE "
        "experiment = $experiment AND curve = 'sensitivity_sharpen' AND series = 'pts' AND x = 0 "
        "GROUP BY ALL"
    )
    if len(unsharpened):
        parts["pts with η set to 0"] = unsharpened.set_index(parts.index.names).accuracy
    formats = [
        signed if name in ("Probability space", "Sharpening") else decimal_text for name in parts
    ]
    for board in slices(reader, "FROM leaderboard WHERE experiment = $experiment"):
        body: list[list[TableCell]] = []
        for severity in board.extremes:
            at_rung = parts.loc[board.backbone].loc[severity]
            rows = [(dataset, at_rung.loc[dataset]) for dataset in board.names("dataset")]
            for name, row in [*rows, ("mean", at_rung.mean())] if len(rows) > 1 else rows:
                cells = (
                    show(value, 2)
                    for show, value in zip(formats, row.to_numpy().tolist(), strict=True)
                )
                body.append([board.rung(severity), name, *cells])
        title = "From APPNP to PtS, in points of accuracy"
        yield board.exhibit(
            "gain_split",
            "Probability space is ppr_prob less appnp, and sharpening is pts less ppr_prob. With η "
            "set to 0, pts keeps the α and K that it chose. Test nodes; mean over splits.",
            Table(title, ["Inputs", "Data set", *parts], body, text_columns=2),
        )


@exhibits
def pts_against_rivals(reader: ExperimentReader) -> Iterator[Exhibit]:
    if reader.task != "refine":
        return
    for leads in slices(
        reader,
        "SELECT dataset, backbone, corruption, severity, baseline, 100 * difference AS lead, "
        "100 * ci_low AS low, 100 * ci_high AS high, coalesce(significant, false) AS sure "
        "FROM comparisons WHERE experiment = $experiment AND method = 'pts' "
        "AND metric = 'accuracy' ORDER BY severity",
    ):
        yield _leads_table(leads)
        controls = [name for name in _CONTROLS if name in set(leads.rows.baseline)]
        if controls and len(leads.extremes) > 1:
            yield _leads_figure(leads, controls)


def _leads_table(leads: Slice) -> Exhibit:
    rivals = leads.names("method", among="baseline")
    cells = {
        (severity, dataset, rival): Bold(signed(lead)) if sure else signed(lead)
        for severity, dataset, rival, lead, sure in leads.rows[
            ["severity", "dataset", "baseline", "lead", "sure"]
        ].to_numpy()
    }
    body: list[list[TableCell]] = [
        [leads.rung(rung), dataset, *(cells.get((rung, dataset, rival), "") for rival in rivals)]
        for rung in sorted(leads.rows.severity.unique())
        for dataset in leads.names("dataset")
    ]
    title = "Accuracy of pts less that of each rival, in points"
    return leads.exhibit(
        "pts_against_rivals",
        "Paired differences on test nodes. Bold is a win or a loss: it is significant in the "
        "comparisons view. The rest cannot be told from a tie.",
        Table(title, ["Inputs", "Data set", *rivals], body, text_columns=2),
    )


def _leads_figure(leads: Slice, controls: list[str]) -> Exhibit:
    datasets, styles = leads.names("dataset"), line_styles(leads.reader.names("method"))
    figure, grid = panels(datasets)
    for axes, dataset in zip(grid, datasets, strict=True):
        for control in controls:
            rows, style = leads.where(dataset=dataset, baseline=control), styles[control]
            axes.plot(rows.severity, rows.lead, label=f"pts − {control}", **style)
            band = (rows.low, rows.high)
            axes.fill_between(rows.severity, *band, color=style["color"], alpha=0.15, lw=0)
        mark_zero(axes)
    return leads.exhibit(
        "pts_lead_by_severity",
        "Paired differences in test accuracy, with the intervals of the comparisons view.",
        finish(figure, f"Severity ({leads.rows.corruption.iloc[0]})", "Difference (points)"),
    )
