"""The options that ``compare`` and ``apply`` share, and how they print."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from nodehone.core.errors import InputError
from nodehone.core.escapes import printable

Kind = Literal["logits", "log-probabilities", "probabilities"]

PredictionsOption = Annotated[
    Path, typer.Option(help="Logits, log-probabilities or probabilities, a row for each node.")
]
EdgesOption = Annotated[
    list[Path] | None,
    typer.Option(help="Two node ids a row, or an edge_index. Repeat it for several relations."),
]
LinksOption = Annotated[
    list[Path] | None,
    typer.Option(
        help="Nodes and the things that they share, as in account,card,ip. May be repeated."
    ),
]
TrainOption = Annotated[
    str | None,
    typer.Option(
        metavar="FILE|none",
        help="The nodes that the model was trained on: ids, or a mask. Write none if no label "
        "trained it, or if the predictions are out of fold.",
    ),
]
AuditOption = Annotated[
    Path | None,
    typer.Option(help="Nodes that were drawn at random to be labelled: ids, or a mask."),
]
LabelWeightOption = Annotated[
    Path | None, typer.Option(help="A node id, and how many nodes its label stands for.")
]
LabelTimeOption = Annotated[
    Path | None, typer.Option(help="A node id, and when its label became known.")
]
LabelGroupOption = Annotated[
    Path | None, typer.Option(help="A node id, and the group that was labelled with it.")
]
DateFormatOption = Annotated[
    str | None,
    typer.Option(help="Of the labels' times: day-first, month-first, or such as %d/%m/%Y."),
]
FeaturesOption = Annotated[
    Path | None, typer.Option(help="A row for each node, for the methods that read features.")
]
KindOption = Annotated[
    Kind | None, typer.Option(help="What the predictions are. Default: inferred, and reported.")
]
ColumnsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--columns",
        metavar="ROLE=HEADING",
        help="Which column has which role, as in label=topic, probability='p_*' or labels.node=2. "
        "The roles are node, probability, logit, score, class, source, target, relation, weight, "
        "link, label, split, time, group, audit, feature and ignore. May be repeated. "
        "Default: inferred, and reported.",
    ),
]
DropUnknownOption = Annotated[
    bool,
    typer.Option("--drop-unknown", help="Leave out edges and labels of nodes with no prediction."),
]
UnlabelledOption = Annotated[
    list[str] | None,
    typer.Option("--unlabelled", help='A label that means "no label". May be repeated.'),
]
EncodingOption = Annotated[
    str | None, typer.Option(help="That of the text files. Default: Unicode or Windows-1252.")
]
PluginsOption = Annotated[
    list[Path] | None,
    typer.Option("--plugins", help="A Python file that registers methods. May be repeated."),
]

_ARGUMENT = re.compile(
    r"`(edges|kind|classes|train|labels|features|methods|miscoverage|seconds|out|plugins"
    r"|columns|drop_unknown|unlabelled|encoding|regression|objective|max_error|classwise"
    r"|stopped|directed|trials|audit|label_weight|label_time|label_group|date_format|sampled"
    r"|links|cost|budget|positive|node)`"
)


def in_flags(message: Any) -> str:
    """A message with the Python arguments that it names spelt as flags, fit for this terminal."""
    encoding = sys.stdout.encoding or "utf-8"
    text = _ARGUMENT.sub(lambda found: "--" + found[1].replace("_", "-"), str(message))
    return printable(text).encode(encoding, "backslashreplace").decode(encoding)


def print_read(summary: str) -> None:
    print(in_flags(summary), file=sys.stderr, flush=True)


@contextmanager
def errors_in_flags() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(in_flags(error)) from error
