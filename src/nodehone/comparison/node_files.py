"""The files about single nodes that ``compare`` and ``apply`` both write."""

from functools import partial
from pathlib import Path

import numpy as np

from nodehone.comparison.explanation import Explainer, for_explaining
from nodehone.comparison.node_table import PREDICTIONS_CSV, TO_REVIEW, NodeTable
from nodehone.core.blas import one_blas_thread
from nodehone.core.parallel import meanwhile
from nodehone.core.policy import Outlook
from nodehone.core.promise import TO_LABEL
from nodehone.report.html.nodes import NODES_PAGE, write_nodes_page
from nodehone.store.fitted_chain import CHAIN, FittedChain
from nodehone.store.scored import SCORED, Scored

NODE_FILES = (PREDICTIONS_CSV, CHAIN, SCORED, NODES_PAGE, TO_LABEL, TO_REVIEW)
OPTIONAL_FILES = {TO_LABEL, TO_REVIEW}
_EXPLAINED = 5


def scored_nodes(nodes: NodeTable, chain: FittedChain) -> Scored:
    """A node's score is its probability of the class that matters, or else of its prediction."""
    columns = np.full(len(nodes.prediction), nodes.positive or 0, np.int32)
    if nodes.problem.classes and nodes.positive is None:
        columns[:] = nodes.predicted
    return for_explaining(chain, nodes.problem, nodes.prediction, columns)


@one_blas_thread()
def write_node_files(
    folder: Path, nodes: NodeTable, chain: FittedChain, outlook: Outlook, *, has_report: bool
) -> list[str]:
    """Return any warnings."""
    scored = scored_nodes(nodes, chain)
    with meanwhile(partial(_write_page, folder, nodes, scored, outlook, has_report)) as warnings:
        nodes.write(folder)
        chain.write(folder / CHAIN)
        scored.write(folder)
        return warnings()


def _write_page(
    folder: Path, nodes: NodeTable, scored: Scored, outlook: Outlook, has_report: bool
) -> list[str]:
    explainer, explanations, warnings = Explainer(scored), [], []
    try:
        explanations = list(map(explainer.of, nodes.review_order[:_EXPLAINED].tolist()))
    except Exception as error:  # a plug-in may fail on part of the graph; the results still stand
        warnings.append(f"{NODES_PAGE} gives no reasons, since the chain failed there: {error!r}")
    rows = nodes.problem.layout.rows
    before = nodes.problem.prediction[rows, scored.columns[rows]]
    table = nodes.table.append_column("score", [scored.scores[rows]])
    table = table.append_column("score_before", [before]) if nodes.problem.has_model else table
    write_nodes_page(
        folder / NODES_PAGE, table, nodes.policy, outlook, explanations, has_report=has_report
    )
    return warnings
