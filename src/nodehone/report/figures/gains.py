"""Where the gain of PtS comes from."""

from collections.abc import Iterator

import pandas as pd

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._refinement import (
    accuracies,
    signed,
    slices,
)
from nodehone.report.numbers import decimal_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.tables import Table, TableCell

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
