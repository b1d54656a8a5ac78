"""Which nodes can be decided automatically, and which are unlike the labelled ones."""

from dataclasses import replace

import numpy as np

from nodehone.comparison.node_table import NodeTable
from nodehone.conformal.decide import least_confidence
from nodehone.conformal.quantile import rank_from_above
from nodehone.core.dataset import all_but
from nodehone.core.problem import Problem
from nodehone.core.roles import Labels
from nodehone.core.types import Floats, Ints
from nodehone.ood.confidence import entropy
from nodehone.store.fitted_chain import StoredCalibration


def with_references(
    stored: StoredCalibration, problem: Problem, probs: Floats, calibration: Labels
) -> StoredCalibration:
    """With the scores that ``decided`` and ``unusual`` compare a node with, if there are any."""
    if problem.target.is_values or len(calibration) == 0:
        return stored
    rows = probs[calibration.index]
    mistakes = rows[rows.argmax(axis=1) != calibration.values].max(axis=1)
    entropies = entropy(problem.prediction[calibration.index])
    return stored._replace(mistakes=np.sort(mistakes), entropies=np.sort(entropies))


def open_nodes(problem: Problem, *known: Ints) -> Ints:
    """The nodes that the bound on errors is for: those without a known label, or else all."""
    unknown = all_but(problem.num_nodes, problem.labels.index, problem.role("train"), *known)
    return unknown if len(unknown) else np.arange(problem.num_nodes)


def with_decisions(
    nodes: NodeTable, stored: StoredCalibration, asked: Ints, max_error: float
) -> NodeTable:
    """With ``decided``, whose bound holds for the nodes ``asked``, and ``unusual``.

    The score for ``unusual`` is fixed, as there are no labelled outliers to choose one by. It reads
    the user's own prediction, because a refiner makes an odd node look like its neighbours.
    """
    if stored.mistakes is None or stored.entropies is None:
        return nodes
    confidence, count = nodes.prediction.max(axis=1), len(stored.entropies)
    least = least_confidence(stored.mistakes, count, confidence[asked], max_error)
    ranks = rank_from_above(stored.entropies, entropy(nodes.problem.prediction))
    return replace(nodes, decided=confidence >= least, unusual=ranks / (count + 1))
