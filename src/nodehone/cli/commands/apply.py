"""``nodehone apply``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nodehone.cli import own_files
from nodehone.cli.commands.compare import (
    BudgetOption,
    CostOption,
    PositiveOption,
    SampledOption,
    node_files_text,
)
from nodehone.cli.startup import importing


def command(
    context: typer.Context,
    chain: Annotated[
        Path, typer.Option(help="The folder that compare or apply wrote, or its chain.npz.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the predictions and the new chain.")],
    predictions: Annotated[
        Path | None, typer.Option(help="As for compare. Needed if the chain had a model.")
    ] = None,
    edges: own_files.EdgesOption = None,
    links: own_files.LinksOption = None,
    labels: Annotated[
        Path | None,
        typer.Option(help="New labels to spread. Those of a random sample restore the promises."),
    ] = None,
    train: own_files.TrainOption = None,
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
    cost: CostOption = None,
    budget: BudgetOption = None,
    positive: PositiveOption = None,
    plugins: own_files.PluginsOption = None,
) -> None:
    """Run the chain that compare fitted on new predictions. It keeps its cost and budget."""
    with importing():
        from nodehone.api.apply import apply

    given: dict[str, Any] = context.params | {
        name: context.params[name] or None for name in ("edges", "links")
    }
    with own_files.errors_in_flags():
        applied = apply(**given, on_read=own_files.print_read)
    print(
        own_files.in_flags(
            f"{applied}\n\nWrote {out}, with tomorrow's chain.\n{node_files_text(out)}"
        )
    )
