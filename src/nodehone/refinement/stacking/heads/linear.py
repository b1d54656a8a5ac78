"""The linear head: logits = ln Q + Σ (a + a′·log degree)·view + columns·W.

The a's are shared by all classes, so a few dozen labels fit them. Each group of weights has a
Gaussian prior whose width the evidence sets (MacKay, 1992), so no label is held out to tune it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self

import numpy as np
from scipy import linalg

from nodehone.core.deadline import check_deadline
from nodehone.core.errors import ArtifactError
from nodehone.core.probability import softmax
from nodehone.core.roles import Labels
from nodehone.core.shapes import Shape
from nodehone.core.types import Floats, Ints
from nodehone.refinement.stacking.parts import Head
from nodehone.refinement.stacking.views import Views
from nodehone.refinement.stacking.weighting import weights_of

_MOST_WEIGHTS = 320  # in W; Newton's method takes the cube of their number
_STEPS = 12
_NEW_HESSIAN_AT = (0, 1, 2, 3, 5, 8)  # later steps are short, and hardly change it
_SETTLED = 0.02  # nats, summed over the nodes, that a further step could gain
_FIRST_PENALTIES = (1.0, 10.0, 100.0, 10.0)  # of ln Q's a, the other a's, the a′s, and the biases
_FIRST_PENALTY_OF_W = 100.0


@dataclass(frozen=True, eq=False)
class Linear(Head, name="linear"):
    """``shared`` is [2, V], a and a′, and ``own`` is W. Both apply to views as they come."""

    order, family, phrase = 0, "linear", "weighing the views"

    shared: Annotated[Floats, Shape((2, "views"))]
    own: Annotated[Floats, Shape(("columns", "classes"))]

    @classmethod
    def fit(cls, views: Views, before: Floats, labels: Labels, seed: int) -> Self:
        nodes, count, classes = views.by_class.shape
        blocks = _columns(views)
        columns = np.hstack([block for _, block in blocks]).astype(np.float64)
        if nodes == 0:
            return cls(np.zeros((2, count)), np.zeros((columns.shape[1], classes)))
        mean = columns.mean(axis=0)
        mean[0] = 0
        scale = _inverse(np.sqrt(np.square(columns - mean).mean(axis=0)))
        columns = (columns - mean) * scale
        degree = views.degrees[:, 0].astype(np.float64)
        typical, per_degree = degree.mean(), _inverse(degree.std())
        size = _inverse(np.sqrt(np.square(views.by_class).mean(axis=(0, 2), dtype=np.float64)))
        design = np.empty((nodes, classes, 2 * count), np.float32)
        plain, by_degree = design[:, :, :count], design[:, :, count:]
        np.multiply(views.by_class.transpose(0, 2, 1), size.astype(np.float32), out=plain)
        relative = ((degree - typical) * per_degree).astype(np.float32)
        np.multiply(plain, relative[:, None, None], out=by_degree)

        groups = [0, *[1] * (count - 1), *[2] * count]
        for number, (_, block) in enumerate(blocks, start=3):
            groups += [number] * (block.shape[1] * classes)
        first = np.array([*_FIRST_PENALTIES, *[_FIRST_PENALTY_OF_W] * (len(blocks) - 1)])
        nll = _Loss(before, design, columns, labels.values, weights_of(labels))
        shared, own = nll.parts(_most_probable(nll, np.array(groups), first))

        level, slope = shared.reshape(2, count) * size * np.array([[1], [per_degree]])
        own = own * scale[:, None]
        own[0] -= mean @ own
        return cls(np.stack([level - typical * slope, slope]), own)

    def logits(self, views: Views, before: Floats) -> Floats:
        columns = np.hstack([block for _, block in _columns(views)])
        if (self.shared.shape[1], len(self.own)) != (len(views.families), columns.shape[1]):
            raise ArtifactError("The stored weights are damaged, or read other views; fit again.")
        weighed = self._weights(views)[:, None].astype(np.float32) @ views.by_class
        return before + weighed[:, 0] + columns @ self.own

    def gains(self, views: Views, before: Floats, labels: Labels) -> Iterator[tuple[str, float]]:
        """All weights grow together from 0, and a family is credited with the fall that its own
        growth causes (integrated gradients).
        """
        after = self.logits(views, before)
        points, weights = np.polynomial.legendre.leggauss(12)
        errors = np.zeros(after.shape)
        errors[np.arange(len(labels)), labels.values] = 1
        for point, weight in zip((points + 1) / 2, weights / 2, strict=True):
            errors -= weight * softmax(before + point * (after - before))
        errors *= weights_of(labels)[:, None]
        return ((family, float((errors * term).sum())) for family, term in self._terms(views))

    def _terms(self, views: Views) -> list[tuple[str, Floats]]:
        """What each view and each family's columns add to ln Q, with its family."""
        weighed = self._weights(views)[:, :, None] * views.by_class
        terms, start = list(zip(views.families, weighed.swapaxes(0, 1), strict=True)), 0
        for families, block in _columns(views):
            centre = block.mean(axis=0) if start else 0
            weights = self.own[start : start + block.shape[1]]
            for family in dict.fromkeys(families):
                its = np.equal(families, family)
                terms.append((family, (block - centre)[:, its] @ weights[its]))
            if start:  # what is the same for all nodes only shifts the classes' shares
                terms.append(("prediction", np.broadcast_to(centre @ weights, terms[0][1].shape)))
            start += block.shape[1]
        return terms

    def _weights(self, views: Views) -> Floats:
        return self.shared[0] + views.degrees[:, :1] * self.shared[1]


def _columns(views: Views) -> list[tuple[tuple[str, ...], Floats]]:
    """The blocks for which each class has weights of its own: a constant, and as many as fit.

    Each comes with the families of its columns.
    """
    nodes, _, classes = views.by_class.shape
    blocks: list[tuple[tuple[str, ...], Floats]] = [(("prediction",), np.ones((nodes, 1), "f4"))]
    nearest = views.by_class[:, 1:5]
    width = nearest.shape[1] * classes
    for families, block in [
        (views.families_of["degrees"], views.degrees),
        (("class mixing",) * width, nearest.reshape(nodes, width)),
        (views.families_of["structure"], views.structure),
        (views.families_of["features"], views.features),
    ]:
        total = block.shape[1] + sum(taken.shape[1] for _, taken in blocks)
        if block.shape[1] and total * classes <= _MOST_WEIGHTS:
            blocks.append((families, block))
    return blocks


def _inverse(sizes: Floats) -> Floats:
    """What does not vary gets no weight."""
    return 1 / np.where(sizes > 1e-4, sizes, np.inf)


class _Loss(NamedTuple):
    """The weighted NLL of softmax(offset + design·a + columns·W); ``design`` is [n, C, P]."""

    offset: Floats
    design: Floats
    columns: Floats
    labels: Ints
    weight: Floats

    def parts(self, weights: Floats) -> tuple[Floats, Floats]:
        _, classes, count = self.design.shape
        return weights[:count], weights[count:].reshape(-1, classes)

    def loss(self, weights: Floats) -> tuple[float, Floats]:
        """It, and the probabilities."""
        shared, own = self.parts(weights)
        weighed = self.design.reshape(-1, len(shared)) @ shared.astype(self.design.dtype)
        probs = softmax(self.offset + weighed.reshape(self.offset.shape) + self.columns @ own)
        hit = probs[np.arange(len(probs)), self.labels]
        return -(self.weight * np.log(hit + 1e-300)).sum(), probs

    def gradient(self, probs: Floats) -> Floats:
        errors = probs.copy()
        errors[np.arange(len(probs)), self.labels] -= 1
        errors *= self.weight[:, None]
        design = self.design.reshape(errors.size, -1)
        return np.append(errors.ravel().astype(design.dtype) @ design, self.columns.T @ errors)

    def hessian(self, probs: Floats) -> Floats:
        nodes, classes, count = self.design.shape
        probs = np.maximum(probs, 1e-15)  # denormal numbers are a hundred times slower
        weighed, dtype = probs * self.weight[:, None], self.design.dtype
        root = np.sqrt(weighed).astype(dtype)[:, :, None]
        centred = self.design - probs[:, None].astype(dtype) @ self.design
        centred *= root
        shared = centred.reshape(-1, count).T @ centred.reshape(-1, count)
        centred *= root
        across = (self.columns.astype(dtype).T @ centred.reshape(nodes, -1)).reshape(-1, count)

        columns = self.columns * np.sqrt(self.weight)[:, None]
        by_class = (columns[:, :, None] * probs[:, None]).reshape(nodes, -1)
        own = -(by_class.T @ by_class)
        within = (columns.T @ by_class).reshape(columns.shape[1], -1, classes)
        for c in range(classes):
            own[c::classes, c::classes] += within[:, :, c]
        return np.block([[shared, across.T], [across, own]])


def _most_probable(nll: _Loss, groups: Ints, first: Floats) -> Floats:
    """Newton steps on the weights, in turn with MacKay's updates of each group's penalty."""
    weights, penalties = np.zeros(len(groups)), first
    loss, probs = nll.loss(weights)
    for number in range(_STEPS):
        check_deadline()
        gradient = nll.gradient(probs)
        if number in _NEW_HESSIAN_AT:
            hessian = nll.hessian(probs)
            hessian.flat[:: len(hessian) + 1] *= 1 + 1e-5  # more than single precision can lose
        ridge = penalties[groups]
        root = linalg.cholesky(hessian + np.diag(ridge), lower=True, check_finite=False)
        root = linalg.lapack.dtrtri(root, lower=True)[0]  # the covariance is rootᵀ·root
        whitened = root @ (gradient + ridge * weights)
        step, before = root.T @ whitened, loss + ridge @ weights**2 / 2
        for length in 0.5 ** np.arange(30):
            moved = weights - length * step
            loss, probs = nll.loss(moved)
            if loss + ridge @ moved**2 / 2 <= before - length * (whitened @ whitened) / 10:
                break
        weights = moved
        if whitened @ whitened / 2 < _SETTLED:
            break
        # The first penalties count as one well-determined weight, so none runs to 0 or ∞.
        determined = np.bincount(groups, 1 - ridge * np.square(root).sum(axis=0))
        penalties = (determined + 1) / (np.bincount(groups, weights**2) + 1 / first)
    return weights
