"""``nodehone.apply``."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nodehone.api._given import NodeResults, given_of, node_results
from nodehone.api._output import graph_files, reserve_outputs
from nodehone.comparison.node_table import PREDICTIONS_CSV
from nodehone.comparison.reuse import reapply
from nodehone.core.errors import InputError
from nodehone.core.plugins import load_plugins
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.predictions import Kind
from nodehone.data.readers.reading import ColumnsArgument
from nodehone.report.advice import remarks, wrapped
from nodehone.store.fitted_chain import FittedChain
from nodehone.store.recommendation import RECOMMENDATION


@dataclass(frozen=True, eq=False)
class Applied(NodeResults):
    """A fitted chain's output. Print it for a summary."""

    chain: str
    warnings: list[str]
    notes: list[str]

    @property
    def coverage(self) -> str:
        """Whether the sets keep their coverage guarantee, and why, in words."""
        return str(self.promise)

    def __str__(self) -> str:
        lines = [
            f"Applied {self.chain} to {len(self._nodes.prediction):,} nodes.",
            wrapped(self.coverage),
        ]
        return "\n".join([*lines, *remarks(self.warnings, self.notes)])


def apply(
    chain: FittedChain | str | Path,
    predictions: Any,
    edges: Any = None,
    labels: Any = None,
    *,
    out: str | Path | None = None,
    train: Any = None,
    features: Any = None,
    kind: Kind | None = None,
    columns: ColumnsArgument = None,
    drop_unknown: bool = False,
    unlabelled: Any = (),
    encoding: str | None = None,
    edge_weight: Any = None,
    edge_type: Any = None,
    node_type: Any = None,
    links: Any = None,
    plugins: Iterable[str | Path] = (),
    on_read: Callable[[str], None] | None = None,
    **readouts: Any,
) -> Applied:
    """Run a chain from :func:`nodehone.compare` or :func:`nodehone.fit` on new predictions.

    Nothing is tuned. The inputs take the same forms as there. The graph may have other nodes, but
    the classes must be the same.

    Args:
        chain: What ``fit`` returned, a comparison's ``chain`` or ``out`` folder, or a chain's file.
        edges: Needed if the chain reads the graph. Of a PyG ``Data``, no label is read.
        labels: For a random sample of the nodes. They set the sets' threshold anew, which
            restores the coverage guarantee; nodes that tuned or chose the chain are left out.
            A refiner such as ``stack`` takes in 70% of the new ones, or all if there are no sets.
        out: A folder for ``predictions.csv``.
        train: The nodes that the new model was trained on; their labels are left out too.
        **readouts: Such as ``embeddings`` or ``gram``, if the chain was fitted with them.
    """
    load_plugins(plugins)
    if out is not None and (Path(out).expanduser() / RECOMMENDATION).exists():
        raise InputError(f"{out} holds what `compare` wrote; choose another `out`.")
    fitted = chain if isinstance(chain, FittedChain) else FittedChain.read(Path(chain).expanduser())
    given = given_of(locals(), directed=fitted.directed, regression=not fitted.classes)
    sources = (predictions, *graph_files(edges, links), labels, train, features)
    with reserve_outputs(out, [PREDICTIONS_CSV], sources) as folder:
        problem = read_problem(given, fitted)
        if on_read is not None:
            on_read(problem.summary)
        done = reapply(fitted, problem, recalibrate=labels is not None)
        warnings = done.warnings
        if folder is not None:
            with folder.replacing() as draft:
                done.nodes.write_csv(draft.path / PREDICTIONS_CSV)
            warnings += draft.notices
    return Applied(
        **node_results(done.nodes, predictions),
        chain=fitted.name,
        warnings=warnings,
        notes=done.notes,
    )
