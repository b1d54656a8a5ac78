"""``nodehone compare``."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from nodehone.cli import own_files
from nodehone.cli.startup import importing
from nodehone.core.promise import Sampled

_LISTS = ("predictions", "edges", "links")
SampledOption = Annotated[
    Sampled,
    typer.Option(help="How the labels were chosen. By default that is found, and reported."),
]
CostOption = Annotated[
    str | None,
    typer.Option(
        metavar="missed=10,false_alarm=1",
        help="What each error costs. The prediction is then the class of least expected cost.",
    ),
]
BudgetOption = Annotated[
    int | None, typer.Option(help="How many nodes you can review. They go to to_review.csv.")
]
PositiveOption = Annotated[
    str | None,
    typer.Option(help="The class that must not be missed. Default: the rare one of two."),
]


def command(
    context: typer.Context,
    labels: Annotated[Path, typer.Option(help="A node id and its true class or value a row.")],
    out: Annotated[Path, typer.Option(help="The folder to write.")],
    edges: own_files.EdgesOption = None,
    links: own_files.LinksOption = None,
    predictions: Annotated[
        list[Path] | None,
        typer.Option(
            help="Logits, probabilities or values, a row for each node. Repeat it for several "
            "models. Default: none, so that the graph and the features predict the classes."
        ),
    ] = None,
    train: own_files.TrainOption = None,
    stopped: Annotated[
        Path | None, typer.Option(help="The nodes that stopped your model's training early.")
    ] = None,
    audit: own_files.AuditOption = None,
    sampled: SampledOption = "auto",
    label_weight: own_files.LabelWeightOption = None,
    label_time: own_files.LabelTimeOption = None,
    label_group: own_files.LabelGroupOption = None,
    features: own_files.FeaturesOption = None,
    kind: own_files.KindOption = None,
    columns: own_files.ColumnsOption = None,
    drop_unknown: own_files.DropUnknownOption = False,
    unlabelled: own_files.UnlabelledOption = None,
    encoding: own_files.EncodingOption = None,
    date_format: own_files.DateFormatOption = None,
    classes: Annotated[
        str, typer.Option(help="The classes' names in the order of the columns, as in cat,dog.")
    ] = "",
    directed: Annotated[
        bool, typer.Option("--directed", help="Keep the edges' direction, from source to target.")
    ] = False,
    regression: Annotated[
        bool | None, typer.Option(help="Whether the predictions are values. Default: inferred.")
    ] = None,
    cost: CostOption = None,
    budget: BudgetOption = None,
    positive: PositiveOption = None,
    objective: Annotated[
        str | None,
        typer.Option(
            help="accuracy, balanced_accuracy, macro_f1, roc_auc, average_precision, "
            "precision_at_budget, nll, brier or rmse. "
            "Default: chosen from the labels, and reported."
        ),
    ] = None,
    classwise: Annotated[
        bool | None, typer.Option(help="Sets that cover each class. Default: if they are uneven.")
    ] = None,
    max_error: Annotated[
        float, typer.Option(help="The average share of errors among the decided nodes.")
    ] = 0.05,
    methods: Annotated[
        str, typer.Option(help="Those to try, as in pts,temperature. Default: all quick ones.")
    ] = "",
    miscoverage: Annotated[float, typer.Option(help="The share of sets that may miss.")] = 0.1,
    trials: Annotated[
        int | None,
        typer.Option(help="Settings that each refiner may try. Default: 250, or fewer if huge."),
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(help="A time limit, reading and writing aside. Default: none.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Divides the labels, and seeds the searches.")] = 0,
    plugins: own_files.PluginsOption = None,
) -> None:
    """Recommend what to do with your own model's predictions, and write a report."""
    with importing():
        import nodehone.report.html.page  # noqa: F401 (compare would import it later)
        from nodehone.api.compare import REPORT, compare

    given: dict[str, Any] = context.params | {name: context.params[name] or None for name in _LISTS}
    with own_files.errors_in_flags(), _progress() as progress:
        comparison = compare(**given, on_read=own_files.print_read, progress=progress)
    written = (
        f"Wrote {out / REPORT}, which names no node. The rest is as private as your data.\n"
        f"{node_files_text(out)}"
    )
    print(own_files.in_flags(f"{comparison}\n\n{written}"))


def node_files_text(out: Path) -> str:
    listed = "to_review.csv has the list to review, and " * (out / "to_review.csv").exists()
    return (
        f"{listed}predictions.csv has a row for each node.\n"
        "nodes.html shows the top of the list with its reasons, and labels that are probably wrong."
    )


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal; in a log, a line for each step."""
    if not sys.stderr.isatty():
        yield lambda step, done, total: print(
            f"[{done + 1}/{total}] {step}" if total else step, file=sys.stderr, flush=True
        )
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda step, done, total: bar.update(
            task, description=step, completed=done if total else None, total=total or None
        )
