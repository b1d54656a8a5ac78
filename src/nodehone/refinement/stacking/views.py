"""Views of a node's neighbourhood, with some labels known. docs/stack.md lists them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from nodehone.core.deadline import check_deadline
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph, Sparse
from nodehone.core.roles import Labels
from nodehone.core.types import Floats, Ints
from nodehone.kernels.device import propagation_on
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.kernels.trials import lanes_for

_FLOOR = 1e-6
_RIDGE = 10.0
_SMOOTH, _SHARP = Setting.restarting(0.1, 10), Setting.restarting(0.1, 10, 2.0)
_FEW_CLASSES = 8  # with more, one set of labels fills half a vector, and lanes gain little


@dataclass(frozen=True, eq=False)
class Views:
    """What the heads read of n nodes.

    Attributes:
        by_class: [n, V, C], centred over the classes. The first view is ln Q.
        families: For each view, the kind of evidence that it is.
        degrees: [n, D]. The first column is ln(1 + degree).
        features: [n, 3F]: the node's, and their means over one hop and two.
    """

    by_class: Floats
    families: tuple[str, ...]
    degrees: Floats
    features: Floats

    @classmethod
    def joined(cls, parts: Sequence["Views"]) -> "Views":
        by_class, degrees, features = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("by_class", "degrees", "features")
        )
        return cls(by_class, parts[0].families, degrees, features)


class Surroundings:
    """All that no label changes."""

    def __init__(
        self, probs: Floats, graph: Graph, features: Floats, *, weighted: bool, directed: bool
    ) -> None:
        if not weighted:
            graph = graph.unweighted()
        elif graph.weights is not None:  # a prior counts as one edge, whatever the weights' unit
            unit = graph.weights.mean()
            outgoing = None if graph.outgoing is None else graph.outgoing / unit
            graph = replace(graph, weights=graph.weights / unit, outgoing=outgoing)
        self.probs, self.graph = probs.astype(np.float32), graph
        self.adjacency = graph.adjacency().astype(np.float32)
        self.degree = graph.weighted_degree.astype(np.float32)[:, None]
        self.other_edges: list[tuple[str, Sparse]] = []
        if weighted:
            self.other_edges.append(("weights", graph.unweighted().adjacency().astype(np.float32)))
        if directed:
            if (arcs := graph.arcs) is None:
                raise InputError("stack was fitted on directed edges; pass `directed` here too.")
            self.other_edges += [("direction", Sparse(a, dtype=np.float32)) for a in (arcs, arcs.T)]

        own = np.log1p(self.degree)
        others = (np.log1p(edges.sum(axis=1)) for _, edges in self.other_edges)
        self.degrees = np.column_stack([own, self._mean(own), *others])
        self.features = np.hstack([features, near := self._mean(features), self._mean(near)])
        self.support = self.adjacency @ self.probs
        (self.smooth,) = self._spread(iter([self.probs]), _SMOOTH)
        # A label that is put in erases its node's prediction, the only trace of its features.
        self.leaning = _log(self.probs)
        self.leaning -= self.leaning.mean(axis=0, dtype=np.float64)

    def _mean(self, values: Floats) -> Floats:
        check_deadline()
        return self.adjacency @ values / np.where(self.degree > 0, self.degree, 1)

    def affinity(self, labels: Labels) -> Floats:
        """[C, C]: ln of the edges between two known classes over those that chance would give.

        Each count gets 5 edges more, so that a pair with hardly any stays near 0.
        """
        classes = Sparse((np.ones(len(labels)), (labels.index, labels.values)), self.probs.shape)
        edges = (classes.T @ self.adjacency @ classes).toarray()
        ends = edges.sum(axis=1)
        return np.log((edges + 5) / (np.outer(ends, ends) / (ends.sum() or 1) + 5))

    def seen_with(
        self, groups: Sequence[Labels], choices: Sequence[Sequence[int]]
    ) -> Iterator["Sight"]:
        """The graph with each choice of ``groups`` known.

        What spreads linearly is spread once for each group, and summed for a choice.
        """
        blank = np.zeros_like(self.probs)
        errors = list(self._spread((_put(g, self.probs) - self.probs for g in groups), _SMOOTH))
        reached = list(self._spread((_put(group, blank) for group in groups), _SMOOTH))
        shifts = [self._shift(united([group])) for group in groups]
        labelings = [united([groups[number] for number in choice]) for choice in choices]
        sharp = self._spread((_put(labels, self.probs) for labels in labelings), _SHARP)
        for labels, choice, sharpened in zip(labelings, choices, sharp, strict=True):
            known, beliefs = _put(labels, blank), _put(labels, self.probs)
            sums = ([terms[number] for number in choice] for terms in (errors, reached, shifts))
            yield Sight(self, labels, known, beliefs, sharpened, *sums)

    def _shift(self, labels: Labels) -> Floats:
        """What these labels add to A·Q when they are put in."""
        errors = -self.probs[labels.index]
        errors[np.arange(len(labels)), labels.values] += 1
        return self.adjacency[labels.index].T @ errors

    def _spread(self, anchors: Iterator[Floats], setting: Setting) -> Iterator[Floats]:
        most = lanes_for(self.probs) if self.probs.shape[1] <= _FEW_CLASSES else 1
        recurrence = Recurrence(Reaction.SHARPEN if setting.strength else Reaction.NONE)
        while batch := list(islice(anchors, most)):
            lanes, anchor = 1, batch[0]
            if len(batch) > 1:
                lanes, anchor = most, np.zeros((*self.probs.shape, most), np.float32)
                anchor[:, :, : len(batch)] = np.dstack(batch)
            propagation = propagation_on(self.graph, anchor, recurrence, lanes=lanes)
            for lane, start in enumerate(batch):
                propagation.restart(setting, start, lane)
            propagation.run(setting.steps)
            yield from (propagation.read(lane=lane) for lane in range(len(batch)))


def united(groups: Sequence[Labels]) -> Labels:
    """In the order of the nodes, so that no sum depends on how the labels were listed."""
    index = np.concatenate([group.index for group in groups])
    return Labels(index, np.concatenate([group.values for group in groups]))[np.argsort(index)]


def _put(labels: Labels, rows: Floats) -> Floats:
    """A copy of ``rows``, one-hot at the labelled nodes."""
    rows = rows.copy()
    rows[labels.index] = 0
    rows[labels.index, labels.values] = 1
    return rows


@dataclass(frozen=True, eq=False)
class Sight:
    """The graph with ``labels`` known.

    Attributes:
        known, beliefs: Y, which is one-hot or 0, and Z, which is Y or Q.
        sharp: Z after PtS.
        errors, reached: The terms of Z − Q and of Y after PageRank.
        shifts: The terms of A·(Z − Q).
    """

    around: Surroundings
    labels: Labels
    known: Floats
    beliefs: Floats
    sharp: Floats
    errors: list[Floats]
    reached: list[Floats]
    shifts: list[Floats]

    @cached_property
    def _shares(self) -> Floats:
        counts = np.bincount(self.labels.values, minlength=self.known.shape[1]) + 1
        return (counts / counts.sum()).astype(np.float32)

    @cached_property
    def _near(self) -> Floats:
        near = self.around.support + self._shares
        for shift in self.shifts:
            near += shift
        near /= self.around.degree + 1
        return np.maximum(near, 0, out=near)  # around a hub, rounding can outweigh the shares

    @cached_property
    def _regressions(self) -> list[tuple[str, Floats, Floats, Floats]]:
        """These views learn from every known label, where a head has only the validation ones."""
        sources = {"class mixing": self._near, "features": self.around.features}
        index = self.labels.index
        return [
            (family, columns, *_ridge(columns[index], self.known[index] - self._shares))
            for family, columns in sources.items()
            if columns.shape[1]
        ]

    def views(self, nodes: Ints) -> Views:
        check_deadline()
        around, shares = self.around, self._shares
        classes, edges, degree = len(shares), around.adjacency[nodes], around.degree[nodes]
        probs, near, votes = around.probs[nodes], self._near[nodes], edges @ self.known
        errors, reached = (
            np.sum([term[nodes] for term in terms], axis=0) for terms in (self.errors, self.reached)
        )
        smooth = np.maximum(around.smooth[nodes] + errors, 0)  # Z is Q plus the errors

        views = [
            ("prediction", np.log(np.maximum(probs, _FLOOR))),
            ("prediction", probs),
            ("neighbours", near),
            ("neighbours", _log(near)),
            ("neighbours", (near - shares) * np.sqrt(degree + 1)),
            ("further out", _log((edges @ self._near + shares) / (degree + 1))),
            ("further out", _log(_normalized(smooth))),
            ("further out", _log(_normalized(self.sharp[nodes]))),
            ("further out", errors),
            ("known labels", np.log(votes + shares)),
            ("known labels", np.log1p(votes)),
            ("known labels", np.log(reached + 0.01 * shares)),
            ("neighbours", edges @ around.leaning / np.sqrt(degree + 1)),
        ]
        for family, columns, weights, offset in self._regressions:
            views.append((family, columns[nodes] @ weights + offset))
        for family, other in around.other_edges:
            mean = _normalized(other[nodes] @ self.beliefs + shares)
            views += [(family, mean), (family, _log(mean))]

        families, rows = zip(*views, strict=True)
        by_class = np.stack(rows, axis=1, dtype=np.float32)
        by_class -= by_class @ np.full((classes, 1), 1 / classes, np.float32)
        degrees = np.column_stack([around.degrees[nodes], np.log1p(votes.sum(axis=1))])
        return Views(by_class, families, degrees, around.features[nodes])


def _log(rows: Floats) -> Floats:
    return np.log(rows + np.float32(0.05 / rows.shape[1]))


def _normalized(rows: Floats) -> Floats:
    return rows / rows.sum(axis=1, keepdims=True)


def _ridge(columns: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Least squares, penalised as if the columns had a mean variance of 1: weights and offset."""
    count = max(len(columns), 1)
    mean = columns.sum(axis=0, dtype=np.float64) / count
    centred = columns - mean.astype(np.float32)
    gram = (centred.T @ centred).astype(np.float64)
    penalty = _RIDGE * np.diag(gram).mean() / count + 1e-4 * np.diag(gram).mean() + 1e-6
    weights = np.linalg.solve(gram + penalty * np.eye(len(gram)), centred.T @ targets)
    return weights.astype(np.float32), (-mean @ weights).astype(np.float32)
