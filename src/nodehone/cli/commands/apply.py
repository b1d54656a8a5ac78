"""``nodehone apply``."""

from pathlib import Path
from typing import Annotated

import typer

from nodehone.cli import own_files
from nodehone.cli.startup import importing


def command(
    context: typer.Context,
    chain: Annotated[Path, typer.Option(help="The folder that compare wrote, or its chain.npz.")],
    predictions: own_files.PredictionsOption,
    out: Annotated[Path, typer.Option(help="The folder for predictions.csv.")],
    edges: Annotated[Path | None, typer.Option(help="Needed if the chain reads the graph.")] = None,
    labels: Annotated[
        Path | None,
        typer.Option(help="Labels of a random sample, to restore the guarantees and to spread."),
    ] = None,
    train: own_files.TrainOption = None,
    features: own_files.FeaturesOption = None,
    kind: own_files.KindOption = None,
    columns: own_files.ColumnsOption = None,
    drop_unknown: own_files.DropUnknownOption = False,
    unlabelled: own_files.UnlabelledOption = None,
    encoding: own_files.EncodingOption = None,
    plugins: own_files.PluginsOption = None,
) -> None:
    """Run the chain that compare fitted on new predictions."""
    with importing():
        from nodehone.api.apply import apply

    with own_files.errors_in_flags():
        applied = apply(**context.params, on_read=own_files.print_read)
    print(own_files.in_flags(f"{applied}\n\nWrote {out / 'predictions.csv'}."))
