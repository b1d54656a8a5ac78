"""Weights for labels that were chosen by their class (label shift).

The nodes to score are then a mixture of the same classes in other shares. So the mean of any
attribute over them is that mixture of its means over each class's labels (Lipton et al., 2018).
"""

import numpy as np
from scipy.optimize import nnls

from nodehone.conformal.shift.attributes import Attribute, ranks
from nodehone.core.types import Floats, Ints

_FLAT = 1e-3  # a direction with less of the largest variance is a few nodes' ties, or rounding
_SUM_TO_ONE = 1e3
_OF_PROBABILITIES = ("prediction", "neighbours")


def whitened(table: Floats) -> Floats:
    """``table`` along axes that are uncorrelated, each of mean 0 and variance 1."""
    centred = table - table.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(table))
    kept = variances > max(_FLAT * variances[-1], 1e-12)
    return centred @ (axes[:, kept] / np.sqrt(variances[kept]))


def telling_classes(table: Floats, names: list[Attribute]) -> Floats:
    """Whitened attributes for :func:`class_weights`. Ranks alone would blur a sure prediction."""
    probabilities = table[:, [name.kind in _OF_PROBABILITIES for name in names]]
    return whitened(np.hstack([ranks(table), probabilities]))


def class_means(rows: Floats, labels: Ints) -> Floats:
    """A row for each class that occurs, in their order."""
    _, members, counts = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.zeros((len(counts), rows.shape[1]))
    np.add.at(means, members, rows / counts[members, None])
    return means


def nearest_mixture(means: Floats, target: Floats) -> Floats:
    """The shares, none negative, under which the rows of ``means`` come nearest to ``target``."""
    system = np.vstack([(means - target).T, np.full(len(means), _SUM_TO_ONE)])
    shares = nnls(system, np.append(np.zeros(len(target)), _SUM_TO_ONE), maxiter=100 * len(means))
    return shares[0] / shares[0].sum()


def class_weights(rows: Floats, labels: Ints, others: Floats, classes: int) -> Floats:
    """For each class, its share among the nodes ``others`` over its share among the labels.

    ``rows`` and ``others`` are whitened attributes. A class that has labels cannot be absent, so
    its share is at least half of its standard error. A class without labels gets the weight 1.
    """
    present, counts = np.unique(labels, return_counts=True)
    means = class_means(rows, labels)
    shares = nearest_mixture(means, others.mean(axis=0))
    noise = np.sqrt(shares**2 @ (1 / counts) + 1 / len(others))
    spread = np.linalg.norm(means - shares @ means, axis=1)
    shares = np.maximum(shares, noise / np.maximum(spread, 1) / 2)
    weights = np.ones(classes)
    weights[present] = shares / shares.sum() / (counts / len(labels))
    return weights
