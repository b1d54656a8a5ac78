"""The task's main metric against the severity of the corruption."""

from collections.abc import Iterator

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.leaderboard import heading_of, spread_of
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles, panels


@exhibits
def ladder(reader: ExperimentReader) -> Iterator[Exhibit]:
    """With a single severity, each method is one point with its error bar."""
    if not reader.metrics:
        return
    metric = reader.metrics[0]
    board = reader.query(
        "SELECT dataset, backbone, corruption, severity, method, mean * $scale AS centre, "
        "coalesce(sd, 0) * $scale AS sd, spread_over FROM leaderboard "
        "WHERE experiment = $experiment AND metric = $metric ORDER BY severity",
        metric=metric.name,
        scale=100 if metric.is_rate else 1,
    )
    groups = dict(iter(board.groupby(["dataset", "backbone"])))
    pairs = [(d, b) for d in reader.names("dataset") for b in reader.names("backbone")]
    pairs = [pair for pair in pairs if pair in groups]
    methods = reader.names("method")
    styles = line_styles(methods)
    is_ladder = board.severity.nunique() > 1
    figure, grid = panels([", ".join(pair) for pair in pairs])
    for axes, pair in zip(grid, pairs, strict=True):
        for place, method in enumerate(methods):
            rows = groups[pair][groups[pair].method == method]
            style = styles[method]
            if rows.empty:
                continue
            if is_ladder:
                axes.plot(rows.severity, rows.centre, label=method, **style)
                band = (rows.centre - rows.sd, rows.centre + rows.sd)
                axes.fill_between(rows.severity, *band, color=style["color"], alpha=0.15, lw=0)
            else:
                axes.errorbar(place, rows.centre, rows.sd, label=method, capsize=2, **style)
                axes.set(xticks=[], xlim=(-1, len(methods)))
    x_label = f"Severity ({board.corruption.iloc[0]})" if is_ladder else "Method"
    yield Exhibit(
        f"{metric.name}_by_{'severity' if is_ladder else 'method'}",
        f"{metric.title} on test nodes: {spread_of(board)}.",
        finish(figure, x_label, heading_of(metric)),
    )
