"""Some labelled nodes beside the nodes to score, and the tests that tell them apart."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import orth

from nodehone.conformal.shift import class_shares
from nodehone.conformal.shift.attributes import Attribute, Attributes, ranks
from nodehone.conformal.shift.density_ratio import DensityRatio
from nodehone.core.dataset import all_but
from nodehone.core.problem import Problem
from nodehone.core.roles import Labels
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Bools, Floats, Ints
from nodehone.stats.balance import Imbalance, imbalance

_MOST_NODES = 20_000  # of each kind; they show any difference that is large enough to matter
_FEWEST_TO_SCORE = 30
_TELLING = 25
_OF_THE_MODEL, _OF_THE_DATA = ("prediction", "confidence"), ("degree", "feature")


def attributes_of(problem: Problem) -> Attributes:
    return Attributes(problem.prediction, problem.target.is_values, problem.graph, problem.features)


def open_nodes(problem: Problem, *known: Ints) -> Ints:
    """The nodes to score: they have no label, did not train the model, and are not ``known``."""
    return all_but(problem.num_nodes, problem.labels.index, problem.role("train"), *known)


@dataclass(frozen=True, eq=False)
class Sample:
    """The tests read at most 20,000 of the ``labels``, and as many of the nodes ``to_score``.

    Weights and groups are passed with an entry for each of ``labels``.
    """

    problem: Problem
    labels: Labels
    to_score: Ints

    @property
    def can_compare(self) -> bool:
        return len(self.to_score) >= _FEWEST_TO_SCORE

    @cached_property
    def attributes(self) -> Attributes:
        return attributes_of(self.problem)

    @cached_property
    def _places(self) -> Ints:
        return _some_of(len(self.labels))

    @cached_property
    def others(self) -> Ints:
        """The nodes to score that the tests read."""
        return self.to_score[_some_of(len(self.to_score))]

    @cached_property
    def _nodes(self) -> Ints:
        return np.append(self.labels.index[self._places], self.others)

    @cached_property
    def _labelled(self) -> Bools:
        return np.arange(len(self._nodes)) < len(self._places)

    @cached_property
    def _table(self) -> Floats:
        return self.attributes.of(self._nodes)

    @cached_property
    def _ranks(self) -> Floats:
        return ranks(self._table)

    @cached_property
    def _rows(self) -> Floats:
        return self._whitened()

    def _whitened(self, kinds: tuple[str, ...] | None = None) -> Floats:
        """The ranks, and for a few of them squares, which show a difference in spread."""
        names = self.attributes.names
        is_single = sum(name.kind == "prediction" for name in names) == 1
        squared = {"confidence", "degree", *["prediction"] * is_single}
        chosen = np.array([kinds is None or name.kind in kinds for name in names])
        squares = np.square(self._ranks[:, chosen & [name.kind in squared for name in names]] - 0.5)
        return class_shares.whitened(np.hstack([self._ranks[:, chosen], 4 * squares]))

    def imbalance(
        self, weights: Floats | None = None, groups: Ints | None = None, like: Bools | None = None
    ) -> Imbalance:
        """Of all attributes. ``like`` marks those of :attr:`others` that the labels stand for."""
        rows, others = self._rows[self._labelled], self._rows[~self._labelled]
        others = others if like is None else others[like]
        return imbalance(rows, others, *self._of_places(weights, groups))

    def imbalance_of_predictions(self) -> Imbalance:
        return self._imbalance_in(self._whitened(_OF_THE_MODEL))

    def _imbalance_in(self, rows: Floats) -> Imbalance:
        groups = self._of_places(None, self.labels.group)[1]
        return imbalance(rows[self._labelled], rows[~self._labelled], groups=groups)

    def imbalance_of_data(self) -> tuple[Imbalance, float]:
        """That of the degrees and features, and by how many standard errors it falls short.

        Choosing nodes by their predictions would also shift whatever correlates with those.
        """
        model, data, own = *map(self._whitened, (_OF_THE_MODEL, _OF_THE_DATA)), self._labelled
        in_model, found = (r[own].mean(axis=0) - r[~own].mean(axis=0) for r in (model, data))
        expected = data.T @ (model @ in_model) / len(data)
        error = np.linalg.norm(expected) * np.sqrt(1 / own.sum() + 1 / (~own).sum())
        return self._imbalance_in(data), float((expected - found) @ expected / (error or 1))

    def imbalance_of(
        self, values: Floats, weights: Floats | None, like: Bools | None
    ) -> tuple[float, Imbalance]:
        """How much higher the labelled nodes rank in ``values`` [N], and the test of that."""
        ranked = ranks(values[self._nodes, None])
        rows, others = ranked[self._labelled], ranked[~self._labelled]
        others = others if like is None else others[like]
        weights = np.ones(len(rows)) if weights is None else weights[self._places]
        lead = float(np.average(rows[:, 0], weights=weights) - others.mean())
        return lead, imbalance(rows, others, weights)

    def by_class(self, groups: Ints | None = None) -> tuple[Imbalance, Imbalance]:
        """The part of the imbalance that other shares of the classes explain, and the rest."""
        rows, others = self._rows[self._labelled], self._rows[~self._labelled]
        values, groups = self.labels.values[self._places], self._of_places(None, groups)[1]
        _, members, counts = np.unique(values, return_inverse=True, return_counts=True)
        means = class_shares.class_means(rows, values)
        axes = orth((means[1:] - means[0]).T) if len(means) > 1 and rows.size else means.T[:, :0]
        weights = (class_shares.nearest_mixture(means, others.mean(axis=0)) / counts)[members]
        return (
            imbalance(rows @ axes, others @ axes, groups=groups),
            imbalance(rows, others, weights, groups, means[members], axes),
        )

    @property
    def tells_classes(self) -> bool:
        """Whether the classes' attributes differ enough to give their shares to about a tenth."""
        rows, values = self._rows[self._labelled], self.labels.values[self._places]
        counts = np.unique(values, return_counts=True)[1]
        offsets = class_shares.class_means(rows, values) - rows.mean(axis=0)
        spread = counts @ np.square(offsets).sum(axis=1) / max(len(counts) - 1, 1)
        return bool(spread - rows.shape[1] > _TELLING)

    def class_weights(self, unread: Ints) -> Floats:
        """For each class; the labels of the nodes ``unread`` take no part."""
        rows = class_shares.telling_classes(self._table, self.attributes.names)
        read = self._places[~np.isin(self.labels.index[self._places], unread)]
        known = rows[self._labelled][np.isin(self._places, read)]
        return class_shares.class_weights(
            known, self.labels.values[read], rows[~self._labelled], len(self.problem.classes)
        )

    def density_ratio(self) -> DensityRatio:
        return DensityRatio.fit(self._table, self.attributes.names, self._labelled)

    def lead_in(self, name: Attribute) -> float:
        """How much higher the labelled nodes rank in this attribute, from −½ to ½."""
        column = self._ranks[:, self.attributes.names.index(name)]
        return float(column[self._labelled].mean() - column[~self._labelled].mean())

    def _of_places(
        self, weights: Floats | None, groups: Ints | None
    ) -> tuple[Floats | None, Ints | None]:
        return (
            None if weights is None else weights[self._places],
            None if groups is None else groups[self._places],
        )


def _some_of(count: int) -> Ints:
    """No seed decides them, so that trying seeds cannot change what the check finds."""
    if count <= _MOST_NODES:
        return np.arange(count)
    return np.sort(derive_rng("sample").choice(count, _MOST_NODES, replace=False))
