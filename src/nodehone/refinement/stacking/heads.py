"""One head for each fold, which never saw that fold's labels, and one for all other nodes."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from nodehone.core.probability import softmax
from nodehone.core.types import Floats, Ints
from nodehone.models.trees import Trees
from nodehone.refinement.stacking.boosting import fit_trees, table, tree_share
from nodehone.refinement.stacking.linear import Linear
from nodehone.refinement.stacking.views import Views

NO_FOLD = -1  # the last head


class Heads(NamedTuple):
    """Arrays with a row for each head. The last head has the mean of the others' trees.

    Attributes:
        shared, own: The weights of :class:`Linear`.
        tree_shares: For each fold, the trees' part in the logits.
        tilts: Added to the logits, for an objective that counts rare classes more.
        roots, links, values: The :class:`Trees`. Output k·C + c is class c of fold k.
    """

    shared: Floats
    own: Floats
    tree_shares: Floats
    tilts: Floats
    roots: Ints
    links: Ints
    values: Floats

    @classmethod
    def fit(cls, lessons: Sequence[tuple[Views, Ints]], balance: float, seed: int) -> Self:
        """``lessons`` are each head's views and labels. At ``balance`` 1, classes weigh alike."""
        classes = lessons[0][0].by_class.shape[2]
        linear = [Linear.fit(*lesson) for lesson in lessons]
        shares = np.array([tree_share(labels, classes) for _, labels in lessons[:NO_FOLD]])
        trees = []
        for fold in np.flatnonzero(shares).tolist():
            views, labels = lessons[fold]
            columns = table(views, linear[fold].logits(views))
            outputs = fold * classes + np.arange(classes)
            trees.append(fit_trees(columns, labels, outputs, shares[fold], seed))
        counts = np.array([np.bincount(labels, minlength=classes) for _, labels in lessons])
        shared, own = map(np.stack, zip(*linear, strict=True))
        return cls(shared, own, shares, -balance * np.log(counts + 1), *Trees.joined(trees))

    def probs(self, views: Views, fold: int) -> Floats:
        return softmax(self._logits(views, fold) + self.tilts[fold])

    def _linear(self, fold: int) -> Linear:
        return Linear(self.shared[fold], self.own[fold])

    def _logits(self, views: Views, fold: int) -> Floats:
        logits = self._linear(fold).logits(views)
        folds = slice(None) if fold == NO_FOLD else slice(fold, fold + 1)
        if not (share := self.tree_shares[folds].mean()):
            return logits
        nodes, classes = logits.shape
        trees = Trees(self.roots, self.links, self.values)
        scores = trees.scores(table(views, logits), len(self.tree_shares) * classes)
        return (1 - share) * logits + scores.reshape(nodes, -1, classes)[:, folds].mean(axis=1)

    def gains(self, views: Views, labels: Ints, fold: int) -> dict[str, float]:
        """By how much each family of views lowers the summed NLL of these nodes.

        All weights grow together from 0, and a family is credited with the fall that its own growth
        causes (integrated gradients). The trees get what they add to the linear head.
        """
        truth, before = (np.arange(len(labels)), labels), views.by_class[:, 0]
        head = self._linear(fold)
        after = head.logits(views)
        points, weights = np.polynomial.legendre.leggauss(12)
        errors = np.zeros(after.shape)
        errors[truth] = 1
        for point, weight in zip((points + 1) / 2, weights / 2, strict=True):
            errors -= weight * softmax(before + point * (after - before))
        gains: dict[str, float] = {}
        for family, term in head.terms(views):
            gains[family] = gains.get(family, 0.0) + float((errors * term).sum())
        if self.tree_shares[fold]:
            mixed, linear = softmax(self._logits(views, fold))[truth], softmax(after)[truth]
            gains["trees"] = float(np.log((mixed + 1e-300) / (linear + 1e-300)).sum())
        return gains
