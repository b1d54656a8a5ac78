"""How DSS-GNN's order, quadrature size and penalty change its score."""

from collections.abc import Iterator

from nodehone.core.types import Options
from nodehone.models.declaration import BACKBONES, RECIPES, model_options
from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.leaderboard import heading_of
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles, panels

_ABLATED = {"order": "Order P", "quadrature": "Quadrature nodes S", "penalty": "Penalty λ"}


def _dss_choices(reader: ExperimentReader) -> dict[str, Options]:
    """The config's entries for the backbone ``dss``, by label, unless they are searched."""
    choices = zip(reader.config.get("backbones", ()), reader.names("backbone"), strict=False)
    return {
        label: choice
        for choice, label in choices
        if choice["name"] == "dss" and not choice.get("search")
    }


def _options(reader: ExperimentReader, choice: Options, label: str, dataset: str) -> Options:
    """All options of a ``dss`` backbone, with those that its recipe and the data set imply."""
    recipe = reader.query(
        "SELECT min(recipe) FROM results WHERE experiment = $experiment AND backbone = $label",
        label=label,
    ).iat[0, 0]
    keys = ("name", "label", "recipe", "search")
    given = {key: value for key, value in choice.items() if key not in keys}
    options = model_options(BACKBONES.get("dss"), RECIPES.get(str(recipe)), dataset, given, label)
    return options | {"recipe": recipe}


def _varying(settings: dict[str, Options], option: str) -> dict[float, str]:
    """By value of ``option``, the backbones that differ from the first in nothing else."""
    first = next(iter(settings.values()))

    def same(own: Options) -> bool:
        free = {option, "quadrature"} if own["order"] == 0 and option == "order" else {option}
        return all(own[name] == first.get(name) for name in own.keys() - free)

    return dict(
        sorted({own[option]: label for label, own in settings.items() if same(own)}.items())
    )


@exhibits
def dss_ablations(reader: ExperimentReader) -> Iterator[Exhibit]:
    """Drawn once an option takes three values among otherwise equal ``dss`` backbones."""
    choices = _dss_choices(reader)
    if len(choices) < 3 or not reader.metrics:
        return
    metric = reader.metric("brier") if reader.task == "calibrate" else reader.metrics[0]
    method = reader.names("method")[0]
    board = reader.query(
        "SELECT dataset, backbone, mean * $scale AS centre, coalesce(sd, 0) * $scale AS sd "
        "FROM leaderboard WHERE experiment = $experiment AND metric = $metric AND method = $method "
        "QUALIFY severity = min(severity) OVER ()",
        metric=metric.name,
        method=method,
        scale=100 if metric.is_rate else 1,
    ).set_index(["dataset", "backbone"])
    for choice in reader.config["datasets"]:
        dataset = choice["label"] or choice["name"]
        settings = {
            label: _options(reader, given, label, choice["name"])
            for label, given in choices.items()
            if (dataset, label) in board.index
        }
        sweeps = {option: _varying(settings, option) for option in _ABLATED if settings}
        if max(map(len, sweeps.values()), default=0) < 3:
            continue
        sweeps = {option: sweep for option, sweep in sweeps.items() if len(sweep) > 1}
        figure, grid = panels([_ABLATED[option] for option in sweeps], sharey=True)
        for axes, sweep in zip(grid, sweeps.values(), strict=True):
            rows = board.loc[[(dataset, label) for label in sweep.values()]]
            ticks = [f"{value:g}" for value in sweep]
            axes.errorbar(ticks, rows.centre, rows.sd, capsize=2, **line_styles(["dss"])["dss"])
        yield Exhibit(
            f"dss_ablations_{dataset}",
            f"{metric.title} of dss with the method {method} on {dataset}, as one setting changes: "
            "the mean and one standard deviation on test nodes.",
            finish(figure, "", heading_of(metric)),
        )
