"""Which nodes can be decided automatically, and which are unlike the labelled ones."""

from dataclasses import replace

import numpy as np

from nodehone.comparison.node_table import NodeTable
from nodehone.comparison.problem import Problem
from nodehone.conformal.decide import least_confidence
from nodehone.conformal.quantile import rank_from_above
from nodehone.core.dataset import all_but
from nodehone.core.types import Floats, Ints
from nodehone.ood.confidence import entropy
from nodehone.store.fitted_chain import StoredCalibration


def with_screen(
    stored: StoredCalibration, problem: Problem, probs: Floats, nodes: Ints
) -> StoredCalibration:
    """With what the calibration ``nodes`` say of ``decided`` and ``unusual``, if there are any."""
    if not problem.classes or len(nodes) == 0:
        return stored
    rows = probs[nodes]
    mistakes = rows[rows.argmax(axis=1) != problem.labels[nodes]].max(axis=1)
    entropies = entropy(problem.inputs["probs"][nodes])
    return stored._replace(mistakes=np.sort(mistakes), entropies=np.sort(entropies))


def open_nodes(count: int, *known: Ints) -> Ints:
    """The nodes that the bound on errors is for: those without a known label, or else all."""
    unknown = all_but(count, *known)
    return unknown if len(unknown) else np.arange(count)


def screened(
    nodes: NodeTable, screen: StoredCalibration, asked: Ints, max_error: float
) -> NodeTable:
    """With ``decided``, whose bound holds for the nodes ``asked``, and ``unusual``.

    The score for ``unusual`` is fixed, as there are no labelled outliers to choose one by. It reads
    the user's own prediction, because a refiner makes an odd node look like its neighbours.
    """
    if screen.mistakes is None or screen.entropies is None:
        return nodes
    confidence, count = nodes.prediction.max(axis=1), len(screen.entropies)
    least = least_confidence(screen.mistakes, count, confidence[asked], max_error)
    ranks = rank_from_above(screen.entropies, entropy(nodes.problem.inputs["probs"]))
    return replace(nodes, decided=confidence >= least, unusual=ranks / (count + 1))
