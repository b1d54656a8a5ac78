"""Accuracy with and without the shift, for the task ``shift``."""

from collections.abc import Iterator

from nodehone.core.types import Options
from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles, panels


@exhibits
def shift_cost(reader: ExperimentReader) -> Iterator[Exhibit]:
    if reader.task != "shift":
        return
    board = reader.query(
        "SELECT dataset, backbone, method, metric, 100 * mean AS centre, "
        "100 * coalesce(sd, 0) AS sd, unranked_because IS NOT NULL AS untrained "
        "FROM leaderboard WHERE experiment = $experiment "
        "QUALIFY severity = min(severity) OVER ()"
    )
    if board.empty:
        return
    datasets = [name for name in reader.names("dataset") if name in set(board.dataset)]
    backbones, methods = reader.names("backbone"), reader.names("method")
    styles = line_styles(methods)
    chosen = board[board.metric == "shifted_validation"].groupby("dataset").centre.max()
    titles = [f"{d}\n(chosen on {'shifted' if chosen[d] else 'unshifted'} nodes)" for d in datasets]
    figure, grid = panels(titles, columns=2, sharey=True)
    for axes, dataset in zip(grid, datasets, strict=True):
        for number, method in enumerate(methods):
            rows = board[(board.dataset == dataset) & (board.method == method)]
            rows = rows.assign(place=rows.backbone.map(backbones.index))
            rows["place"] += 0.7 * ((number + 0.5) / len(methods) - 0.5)
            style: Options = styles[method] | {"linestyle": "none", "marker": "o"}
            shifted, plain = (rows[rows.metric == name] for name in ("accuracy", "id_accuracy"))
            axes.errorbar(shifted.centre, shifted.place, xerr=shifted.sd, label=method, **style)
            axes.plot(plain.centre, plain.place, markerfacecolor="white", **style)
        for backbone in board.backbone[(board.dataset == dataset) & board.untrained].unique():
            place = backbones.index(backbone)
            axes.axhspan(place - 0.5, place + 0.5, color="0.9", linewidth=0, zorder=0)
        axes.set_yticks(range(len(backbones)), backbones)
        axes.set_ylim(len(backbones) - 0.5, -0.5)
    yield Exhibit(
        "shift_cost",
        "Accuracy on shifted test nodes (filled, with one standard deviation) and on unshifted "
        "ones (hollow). Each title names the validation nodes that chose the epoch and tuned the "
        "methods."
        + " A grey row kept an untrained network in some run, so it says nothing of its backbone."
        * bool(board.untrained.any()),
        finish(figure, "Accuracy (%): shifted test filled, unshifted test hollow", ""),
    )
