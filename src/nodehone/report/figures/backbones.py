"""Backbones side by side, the hybrid's selected epochs, and what searches chose."""

import json
from collections.abc import Iterator

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.leaderboard import heading_of, mean_and_spread, number_text, spread_of
from nodehone.report.numbers import decimal_text, significant_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.tables import Table, TableCell


@exhibits
def backbones_side_by_side(reader: ExperimentReader) -> Iterator[Exhibit]:
    """Where the backbone is what is compared; the leaderboard has a table for each."""
    names = {choice["name"] for choice in reader.config.get("backbones", ())}
    calibration = reader.task == "calibrate" and any(name.startswith("dss") for name in names)
    if not (calibration or reader.task in ("ood", "shift")) or not reader.metrics:
        return
    metric = reader.metric("brier") if calibration else reader.metrics[0]
    board = reader.query(
        "SELECT dataset, severity, league, backbone, method, mean, sd, unranked_because, "
        "spread_over "
        "FROM leaderboard WHERE experiment = $experiment AND metric = $metric "
        "ORDER BY list_position($datasets, dataset), severity, league <> 'standard', league, "
        "list_position($backbones, backbone)",
        metric=metric.name,
        datasets=reader.names("dataset"),
        backbones=reader.names("backbone"),
    )
    if board.backbone.nunique() < 2:
        return
    keys = [key for key in ("severity", "league") if board[key].nunique() > 1]
    keys, methods = ["dataset", *keys, "backbone"], reader.names("method")
    body: list[list[TableCell]] = []
    for group, rows in board.groupby(keys, sort=False):
        cells = zip(rows.method, rows["mean"], rows.sd, strict=True)
        texts = {method: mean_and_spread(mean, sd, metric) for method, mean, sd in cells}
        labels = [name if isinstance(name, str) else f"{name:g}" for name in group]
        labels[-1] += "".join(f" ({why})" for why in rows.unranked_because.dropna().unique())
        body.append([*labels, *(texts.get(method, "") for method in methods)])
    header = ["Data set", *(key.capitalize() for key in keys[1:]), *methods]
    table = Table(f"{heading_of(metric)} by backbone", header, body, text_columns=len(keys))
    caption = f"{metric.title} on test nodes: {spread_of(board)}."
    caption += " A blank marks a method that the backbone cannot serve." * table.shows("")
    yield Exhibit(f"{metric.name}_by_backbone", caption, table)


@exhibits
def hybrid_phases(reader: ExperimentReader) -> Iterator[Exhibit]:
    runs = reader.query(
        "SELECT dataset, backbone, count(*) AS trained, "
        "count(*) FILTER ((details ->> 'phase') = 'warmup') AS early, "
        "median((details ->> 'best_epoch')::DOUBLE) AS epoch, "
        "avg((details ->> 'gamma')::DOUBLE) FILTER ((details ->> 'phase') = 'joint') AS gamma "
        "FROM runs WHERE experiment = $experiment AND stage = 'train' "
        "AND (details ->> 'phase') IS NOT NULL GROUP BY ALL ORDER BY ALL"
    )
    body: list[list[TableCell]] = [
        [dataset, backbone, f"{early} of {trained}", f"{epoch:g}", decimal_text(gamma, 3)]
        for dataset, backbone, trained, early, epoch, gamma in runs.to_numpy()
    ]
    if body:
        header = ["Data set", "Backbone", "Kept in the warm-up", "Median epoch", "Mean gamma"]
        yield Exhibit(
            "hybrid_phases",
            "A hybrid whose best epoch fell in the warm-up is its GCN alone. Gamma, the scale of "
            "the residual, is averaged over the others.",
            Table("The hybrid's selected epochs", header, body, text_columns=2),
        )


@exhibits
def backbone_searches(reader: ExperimentReader) -> Iterator[Exhibit]:
    searches = reader.query(
        "SELECT dataset, backbone, split, details FROM runs WHERE experiment = $experiment "
        "AND stage = 'search' AND status = 'done' ORDER BY ALL"
    )
    body: list[list[TableCell]] = []
    for dataset, backbone, split, details in searches.to_numpy():
        found = json.loads(details)
        metric = reader.metric(found["objective"])
        options = ", ".join(
            f"{name} {significant_text(value, 2) if isinstance(value, float) else value}"
            for name, value in found["options"].items()
        )
        score = number_text(found["score"], metric)
        body.append([dataset, backbone, str(split), options, heading_of(metric), score])
    if body:
        header = ["Data set", "Backbone", "Split", "Chosen", "Objective", "On validation nodes"]
        yield Exhibit(
            "backbone_searches",
            "What the search of each backbone's options chose, on each split.",
            Table("Searched backbones", header, body, text_columns=5),
        )
