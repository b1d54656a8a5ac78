"""A calibration study at a glance: every method's ECE, and its cost."""

from collections.abc import Iterator

import pandas as pd

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._refinement import rung_name
from nodehone.report.leaderboard import mean_and_spread, spread_of
from nodehone.report.reader import ExperimentReader
from nodehone.report.tables import Table, TableCell

_FLOOR, _TRAINING = "(floor)", "(training)"


def _table(reader: ExperimentReader, title: str, cells: pd.DataFrame, order: list[str]) -> Table:
    """The ``text`` of ``cells``, by backbone and method down the side and by ``heading`` across."""
    place = {name: number for number, name in enumerate(reader.names("dataset"))}
    headings = list(cells.iloc[cells.dataset.map(place).argsort(kind="stable")].heading.unique())
    texts = cells.pivot(index=["backbone", "method"], columns="heading", values="text").fillna("")
    body: list[list[TableCell]] = [
        [backbone, method, *texts[headings].loc[(backbone, method), :]]
        for backbone in reader.names("backbone")
        for method in order
        if (backbone, method) in texts.index
    ]
    return Table(title, ["Backbone", "Method", *headings], body, text_columns=2)


@exhibits
def calibration_error(reader: ExperimentReader) -> Iterator[Exhibit]:
    if reader.task != "calibrate":
        return
    cells = reader.query(
        "WITH board AS (FROM leaderboard WHERE experiment = $experiment) "
        "SELECT dataset, backbone, corruption, severity, method, mean, sd, spread_over FROM board "
        "WHERE metric = 'ece20' UNION ALL "
        "SELECT dataset, backbone, corruption, severity, $floor, median(mean), NULL, NULL "
        "FROM board WHERE metric = 'ece20_floor' GROUP BY ALL ORDER BY severity",
        floor=_FLOOR,
    )
    if cells.empty:
        return
    metric = reader.metric("ece20")
    cells["text"] = [mean_and_spread(m, sd, metric) for m, sd in cells[["mean", "sd"]].to_numpy()]
    cells["heading"] = [
        dataset if corruption == "none" else f"{dataset}, {rung_name(corruption, severity)}"
        for dataset, corruption, severity in cells[["dataset", "corruption", "severity"]].to_numpy()
    ]
    yield Exhibit(
        "calibration_error",
        f"Test nodes: {spread_of(cells)}. The floor is what perfect calibration would score on as "
        "many nodes with the same confidences, as the median over methods.",
        _table(reader, "ECE at 20 bins (%)", cells, [*reader.names("method"), _FLOOR]),
    )


@exhibits
def calibration_cost(reader: ExperimentReader) -> Iterator[Exhibit]:
    if reader.task != "calibrate":
        return
    cells = reader.query(
        "SELECT dataset, dataset AS heading, backbone, coalesce(method, $training) AS method, "
        "printf('%.1f', avg(cpu_seconds)) || coalesce(' (' || max(json_array_length(details, "
        "'trainings')) || '×)', '') AS text FROM runs WHERE experiment = $experiment "
        "AND stage IN ('train', 'evaluate') AND status = 'done' GROUP BY 1, 2, 3, 4",
        training=_TRAINING,
    )
    if len(cells):
        table = _table(reader, "CPU seconds a job", cells, [_TRAINING, *reader.names("method")])
        yield Exhibit(
            "calibration_cost",
            "The mean over splits and seeds. A method's job also reads the prediction and scores "
            "it."
            + " That is all that the method none does." * ("none" in reader.names("method"))
            + " In brackets is how often a recipe trained." * table.shows("×"),
            table,
        )
