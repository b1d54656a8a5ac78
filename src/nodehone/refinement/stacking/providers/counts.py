"""Features that count the classes of a node's neighbours, as a cell of Minesweeper counts mines.

Each count constrains the unknown neighbours, and each of those is in other counts. Belief
propagation solves them together, with a normal approximation to each sum.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from scipy.special import expit, logit

from nodehone.core.dataset import dense
from nodehone.core.deadline import check_deadline
from nodehone.core.graph import Sparse
from nodehone.core.shapes import Shape
from nodehone.core.types import Floats, Options
from nodehone.refinement.stacking.masks import Batch, MaskedGraph
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods, checked_width
from nodehone.refinement.stacking.parts import Evidence, ViewProvider
from nodehone.refinement.stacking.paths import matrix_of
from nodehone.refinement.stacking.weighting import class_counts, weights_of

_WIDEST = 32
_MOST_MESSAGES = 1_000_000  # edges, both ways, × classes
_RIDGE = 10.0
_SHARPEST, _VAGUEST = 0.02, 0.5  # a count's variance, as a share of what it is by chance
_STEPS, _DAMPING = 8, 0.5


@dataclass(frozen=True, eq=False)
class Counts(ViewProvider, name="counts"):
    """Two regressions on a node's features give, for each class, its share among the neighbours
    (``mean``), and the variance of their count as a multiple of chance's (``variance``).

    Where the features do not halve that variance they are no count, and the view is 0.
    """

    order, family, phrase = 13, "counts", "features that count the neighbours' classes"
    reads_prediction = False
    learns: ClassVar = {
        "mean": Annotated[Floats, Shape(("regressors", "classes"))],
        "variance": Annotated[Floats, Shape(("regressors", "classes"))],
        "shares": Annotated[Floats, Shape(("classes",), least=1e-12)],
    }

    centre: Annotated[Floats, Shape(("counted features + 1",))]
    scale: Annotated[Floats, Shape(("counted features + 1",))]

    @classmethod
    def fit(cls, around: Neighbourhoods, rng: np.random.Generator) -> Self | None:
        messages = len(around.graph.indices) * around.probs.shape[1]
        width = 0 if around.features is None else around.features.shape[1]
        if not (around.is_small and 0 < width <= _WIDEST and 0 < messages <= _MOST_MESSAGES):
            return None
        columns = _columns(around, width)
        deviation = columns.std(axis=0)
        return cls(columns.mean(axis=0), 1 / np.where(deviation > 1e-9, deviation, np.inf))

    def learn(self, masked: MaskedGraph) -> Options:
        around, labels, classes = masked.around, masked.labels, len(masked.shares)
        regressors, degree = around.once(self._regressors), around.once(_degree)
        shares = (class_counts(labels, classes) + 1) / (len(labels) + classes)
        weight = weights_of(labels)[:, None] * len(labels) / (weights_of(labels).sum() or 1)
        edges, truth = around.once(_edges)[:, labels.index], masked.known[labels.index].toarray()
        votes, squared = edges @ (weight * truth), edges @ (weight**2 * truth)
        known, twice = (each.sum(axis=1, keepdims=True) for each in (votes, squared))
        mean = _regression(regressors, votes - known * shares, known)
        share = np.clip(shares + regressors @ mean, 0, 1)

        def squared_errors(hits: Floats, total: Floats) -> Floats:
            return hits * (1 - share) ** 2 + (total - hits) * share**2

        # The variance of a count is that of one neighbour, plus its covariance with the others.
        pairs = np.maximum(known**2 - twice, 0) / np.maximum(degree - 1, 1)
        own = squared_errors(votes, known) * pairs / np.where(known > 0, known, 1)
        between = (votes - known * share) ** 2 - squared_errors(squared, twice)
        variance = _regression(regressors, (own + between) / (shares * (1 - shares)) - pairs, pairs)
        return {"mean": mean, "variance": variance, "shares": shares}

    def views(self, batch: Batch) -> Evidence:
        return Evidence([batch.masked.once(self._log_odds)[batch.nodes]])

    def _regressors(self, around: Neighbourhoods) -> Floats:
        """The features, and those over the degree, since a count is a share times the degree."""
        columns = (_columns(around, len(self.centre) - 1) - self.centre) * self.scale
        plain = np.column_stack([np.ones(len(columns)), columns[:, :-1]])
        return np.hstack([plain, plain * columns[:, -1:]])

    def _log_odds(self, masked: MaskedGraph) -> Floats:
        around, learned = masked.around, self.learned(masked)
        regressors, shares = around.once(self._regressors), learned["shares"]
        chance = shares * (1 - shares)
        relative = np.clip(1 + regressors @ learned["variance"], _SHARPEST, 1)
        pull = (np.clip(shares + regressors @ learned["mean"], 0, 1) - shares) / (relative * chance)
        precision = (1 / relative - 1) / (chance * around.once(_degree))
        truth = np.full((around.graph.num_predicted, len(shares)), np.nan)
        truth[masked.labels.index] = masked.known[masked.labels.index].toarray()
        odds = np.zeros(truth.shape)
        for c, share in enumerate(shares):
            if len(counts := np.flatnonzero(relative[:, c] < _VAGUEST)):
                edges = around.once(_edges)[counts]
                odds[:, c] = log_odds(
                    edges, pull[counts, c], precision[counts, c], truth[:, c], share
                )
        return 3 * np.arcsinh(odds / 3)  # the normal approximation overstates large odds


def log_odds(edges: Sparse, pull: Floats, precision: Floats, truth: Floats, share: float) -> Floats:
    """What some counts add to each node's log odds of a class. ``truth`` is NaN where unknown.

    Row i of ``edges`` holds the nodes of count i. If t more of them have the class than ``share``
    would give, the count's log likelihood is ``pull``·t − ``precision``·t²/2.
    """
    counts, nodes = edges.tocoo().coords
    messages, pull, precision = np.zeros(len(counts)), pull[counts], precision[counts]
    for step in range(_STEPS):
        check_deadline()
        from_others = np.bincount(nodes, messages)[nodes] - messages
        belief = np.where(np.isnan(truth[nodes]), expit(logit(share) + from_others), truth[nodes])
        excess, doubt = (
            np.bincount(counts, each)[counts] - each
            for each in (belief - share, belief * (1 - belief))
        )
        new = (pull - precision * (excess + 0.5 - share)) / (1 + precision * doubt)
        messages += (new - messages) * (_DAMPING if step else 1)
    return np.asarray(np.bincount(nodes, messages, len(truth)), float)


def _edges(around: Neighbourhoods) -> Sparse:
    """From all nodes to those that have a class."""
    return matrix_of(around.graph, None)[:, : around.graph.num_predicted]


def _degree(around: Neighbourhoods) -> Floats:
    return np.maximum(around.once(_edges).sum(axis=1, dtype=np.float64), 1)[:, None]


def _columns(around: Neighbourhoods, width: int) -> Floats:
    return np.hstack([dense(checked_width(around.features, width)), 1 / around.once(_degree)])


def _regression(regressors: Floats, weighed_targets: Floats, weight: Floats) -> Floats:
    gram = (regressors * weight).T @ regressors + _RIDGE * np.eye(regressors.shape[1])
    return np.linalg.solve(gram, regressors.T @ weighed_targets)
