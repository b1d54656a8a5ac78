"""Which nodes can be decided automatically, and which are unlike the labelled ones."""

from dataclasses import replace

import numpy as np

from nodehone.comparison.node_table import NodeTable
from nodehone.comparison.problem import Problem
from nodehone.conformal.decide import least_confidence
from nodehone.conformal.quantile import rank_from_above
from nodehone.core.types import Floats, Ints
from nodehone.ood.confidence import entropy
from nodehone.store.fitted_chain import Screen


def screen_of(problem: Problem, probs: Floats, calibration: Ints) -> Screen | None:
    """Values have none, and neither has a chain that no node calibrated."""
    if not problem.classes or len(calibration) == 0:
        return None
    rows = probs[calibration]
    wrong = rows.argmax(axis=1) != problem.labels[calibration]
    ids = np.array([problem.nodes.names[node] for node in calibration.tolist()])
    return Screen(ids, rows[wrong].max(axis=1), entropy(problem.inputs["probs"][calibration]))


def open_nodes(count: int, *known: Ints) -> Ints:
    """The nodes that the bound on errors is for: those without a known label, or else all."""
    unknown = np.setdiff1d(np.arange(count), np.concatenate(known))
    return unknown if len(unknown) else np.arange(count)


def screened(nodes: NodeTable, screen: Screen | None, asked: Ints, max_error: float) -> NodeTable:
    """With ``decided``, whose bound holds for the nodes ``asked``, and ``unusual``.

    The score for ``unusual`` is fixed, as there are no labelled outliers to choose one by. It reads
    the user's own prediction, because a refiner makes an odd node look like its neighbours.
    """
    if screen is None:
        return nodes
    confidence, count = nodes.prediction.max(axis=1), len(screen.nodes)
    least = least_confidence(screen.mistakes, count, confidence[asked], max_error)
    ranks = rank_from_above(screen.entropies, entropy(nodes.problem.inputs["probs"]))
    return replace(nodes, decided=confidence >= least, unusual=ranks / (count + 1))
