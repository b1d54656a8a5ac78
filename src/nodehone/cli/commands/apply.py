"""``nodehone apply``."""

from pathlib import Path
from typing import Annotated, Any, cast

import typer

from nodehone.cli.own_files import (
    ColumnsOption,
    DropUnknownOption,
    EncodingOption,
    FeaturesOption,
    KindOption,
    PluginsOption,
    PredictionsOption,
    TrainOption,
    UnlabelledOption,
    errors_in_flags,
    in_flags,
    print_read,
)
from nodehone.cli.startup import importing


def command(
    chain: Annotated[Path, typer.Option(help="The folder that compare wrote, or its chain.npz.")],
    predictions: PredictionsOption,
    out: Annotated[Path, typer.Option(help="The folder for predictions.csv.")],
    edges: Annotated[Path | None, typer.Option(help="Needed if the chain reads the graph.")] = None,
    labels: Annotated[
        Path | None,
        typer.Option(help="Labels of a random sample, to restore the guarantees and to spread."),
    ] = None,
    train: TrainOption = None,
    features: FeaturesOption = None,
    kind: KindOption = None,
    columns: ColumnsOption = None,
    drop_unknown: DropUnknownOption = False,
    unlabelled: UnlabelledOption = None,
    encoding: EncodingOption = None,
    plugins: PluginsOption = None,
) -> None:
    """Run the chain that compare fitted on new predictions."""
    with importing():
        from nodehone.api.apply import apply

    with errors_in_flags():
        applied = apply(
            chain,
            predictions,
            edges,
            labels,
            out=out,
            train=train,
            features=features,
            kind=cast(Any, kind and kind.value),
            columns=columns,
            drop_unknown=drop_unknown,
            unlabelled=unlabelled,
            encoding=encoding,
            plugins=plugins or (),
            on_read=print_read,
        )
    print(in_flags(f"{applied}\n\nWrote {out / 'predictions.csv'}."))
