"""Splits whose labels were chosen by class, by an attribute or in groups.

The training nodes are drawn uniformly. The validation nodes are chosen from the rest in that way,
and so are the task ``conformal``'s calibration nodes. It reads each node's ``chance`` for that.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse.csgraph import dijkstra

from nodehone.core.dataset import Dataset
from nodehone.core.errors import InputError
from nodehone.core.roles import Split
from nodehone.core.types import Array, Floats, Ints, OpenFraction, PositiveCount
from nodehone.data.domains import domain_values
from nodehone.data.splits.random import check_shares, random
from nodehone.data.splitting import draw_by_chance, split_kind

_CHOSEN = {"exchangeable": False, "check": check_shares}


def _chosen(
    dataset: Dataset,
    rng: np.random.Generator,
    train: float,
    val: float,
    extra: Callable[[Ints], dict[str, Array]],
) -> Split:
    """``extra`` gives the ``chance``, and any ``group``, once the training nodes are known."""
    uniform = random(dataset, 0, rng, train=train, val=val)
    rest, marks = np.union1d(uniform.val, uniform.test), extra(uniform.train)
    chosen, test = np.split(draw_by_chance(rest, marks, rng), [len(uniform.val)])
    return Split(uniform.train, np.sort(chosen), np.sort(test), marks)


@split_kind("by_class", **_CHOSEN)
def by_class(
    dataset: Dataset,
    number: int,
    rng: np.random.Generator,
    *,
    train: OpenFraction = 0.2,
    val: OpenFraction = 0.1,
) -> Split:
    """About as many labels of each class, until a class runs out."""
    if dataset.target.is_values:
        raise InputError('The split "by_class" needs classes, but the labels are values.')
    counts = np.bincount(dataset.labels[dataset.labelled], minlength=dataset.num_classes)
    chance = 1 / np.maximum(counts, 1)[dataset.labels]
    return _chosen(dataset, rng, train, val, lambda _: {"chance": chance})


@split_kind("by_attribute", **_CHOSEN)
def by_attribute(
    dataset: Dataset,
    number: int,
    rng: np.random.Generator,
    *,
    attribute: str = "degree",
    extreme: bool = False,
    lowest: bool = False,
    train: OpenFraction = 0.2,
    val: OpenFraction = 0.1,
) -> Split:
    """A node's chance of a label grows with the square of its rank in ``attribute``.

    That is a domain, such as ``degree`` or a time; or ``score``, that of an older model. With
    ``extreme``, only the highest quarter is labelled, as with flagged cases. With ``lowest`` the
    order is reversed, so that a time gives the past.
    """

    def extra(trained: Ints) -> dict[str, Array]:
        if attribute == "score":
            values = _older_scores(dataset, trained)
        else:
            values = domain_values(dataset, attribute, "attribute")
        _, members, counts = np.unique(values, return_inverse=True, return_counts=True)
        ranks = (counts.cumsum() - counts / 2)[members] / len(values)
        ranks = 1 - ranks if lowest else ranks
        return {"chance": (ranks >= min(0.75, ranks.max())) * 1.0 if extreme else ranks**2}

    return _chosen(dataset, rng, train, val, extra)


@split_kind("by_group", **_CHOSEN)
def by_group(
    dataset: Dataset,
    number: int,
    rng: np.random.Generator,
    *,
    size: PositiveCount = 20,
    train: OpenFraction = 0.2,
    val: OpenFraction = 0.1,
) -> Split:
    """Whole groups are labelled. Each node joins the nearest of one centre in ``size`` nodes."""
    count = dataset.num_nodes
    centres = rng.choice(count, max(count // size, 1), replace=False)
    nearest = dijkstra(
        dataset.graph.unweighted().adjacency(),
        indices=centres,
        return_predecessors=True,
        min_only=True,
    )[2][:count]
    group = np.where(nearest < 0, np.arange(count), nearest)
    return _chosen(dataset, rng, train, val, lambda _: {"chance": np.ones(count), "group": group})


def _older_scores(dataset: Dataset, train: Ints) -> Floats:
    """A linear model's value, its risk of the rarer of two classes, or else its confidence."""
    from sklearn.linear_model import LogisticRegression, Ridge  # it is slow to import
    from sklearn.preprocessing import maxabs_scale

    rows, labels = maxabs_scale(dataset.features), dataset.labels[train]
    if dataset.target.is_values:
        return Ridge().fit(rows[train], labels).predict(rows)
    probs = LogisticRegression(max_iter=1_000).fit(rows[train], labels).predict_proba(rows)
    rarer = np.unique(labels, return_counts=True)[1].argmin()
    return probs[:, rarer] if probs.shape[1] == 2 else probs.max(axis=1)
