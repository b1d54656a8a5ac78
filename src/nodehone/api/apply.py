"""``nodehone.apply``."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nodehone.api._sources import NodeResults, checked_sources, node_results
from nodehone.core.errors import InputError
from nodehone.core.plugins import load_plugins
from nodehone.data.readers.predictions import Kind
from nodehone.report.advice import remarks, wrapped
from nodehone.store.fitted_chain import FittedChain
from nodehone.store.recommendation import RECOMMENDATION
from nodehone.study.compare.problem import Sources, read_problem
from nodehone.study.compare.reapply import reapply
from nodehone.study.compare.verdicts import PREDICTIONS_CSV, check_outputs


@dataclass(frozen=True, eq=False)
class Applied(NodeResults):
    """A fitted chain's output. Print it for a summary.

    Attributes:
        guaranteed: Whether the sets keep their coverage guarantee; ``coverage`` says why.
    """

    chain: str
    guaranteed: bool
    coverage: str
    warnings: list[str]
    notes: list[str]

    def __str__(self) -> str:
        lines = [
            f"Applied {self.chain} to {len(self.predictions):,} nodes.",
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
    plugins: Iterable[str | Path] = (),
) -> Applied:
    """Run a chain that :func:`nodehone.compare` fitted on new predictions. Nothing is tuned.

    The inputs take the same forms as there. The graph may have other nodes, but the classes
    must be the same.

    Args:
        chain: A comparison's ``chain``, its ``out`` folder, or the ``chain.npz`` in it.
        edges: Needed if the chain reads the graph. Of a PyG ``Data``, no label is read.
        labels: For a random sample of the nodes. They set the sets' threshold anew, which
            restores the coverage guarantee; nodes that tuned or chose the chain are left out.
        out: A folder for ``predictions.csv``.
        train: The nodes that the new model was trained on; their labels are left out too.
    """
    load_plugins(plugins)
    folder = None if out is None else Path(out).expanduser()
    if folder is not None:
        check_outputs(folder, [PREDICTIONS_CSV], (predictions, edges, labels, train, features))
        if (folder / RECOMMENDATION).exists():
            raise InputError(f"{folder} holds what `compare` wrote; choose another `out`.")
    fitted = chain if isinstance(chain, FittedChain) else FittedChain.read(Path(chain).expanduser())
    sources = checked_sources(Sources(predictions, edges, labels, train, features, kind))
    problem = read_problem(sources, fitted)
    done = reapply(fitted, problem, recalibrate=labels is not None)
    if folder is not None:
        done.verdicts.write_csv(folder / PREDICTIONS_CSV)
    by_node = node_results(done.verdicts, predictions)
    return Applied(
        *by_node, fitted.name, done.guaranteed, done.coverage, done.warnings, problem.notes
    )
