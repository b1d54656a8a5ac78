"""Weights for labels that were chosen by the nodes' attributes (covariate shift).

An additive logistic model tells the nodes to score from the labelled ones. Its odds are the ratio
of their densities, which is the weight of Tibshirani et al. (2019). It reads no label.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from nodehone.conformal.shift.attributes import Attribute, Attributes, rank_grid
from nodehone.core.types import Bools, Floats, Ints

_KNOTS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])  # shares of the two kinds of node together
_MOST_ATTRIBUTES = 6
_ENTERS = 0.05  # the level at which the best of the attributes left joins the model
_PENALTIES = np.array([0.01, *[1.0] * len(_KNOTS)])  # on the slope, and on each bend
_NEWTON_STEPS = 50
_BLOCK = 2**17


@dataclass(frozen=True, eq=False)
class DensityRatio:
    """Its logarithm is a sum of curves. Attribute i's runs through ``points[i]`` [2, k]."""

    attributes: list[Attribute]
    points: list[Floats]

    @classmethod
    def fit(cls, table: Floats, names: list[Attribute], labelled: Bools) -> Self:
        """``table`` has a row for each node of both kinds, and a column for each of ``names``.

        Attributes join one at a time, while a score test finds one that matters. Those that do
        not would only add noise to the weights.
        """
        curves = [_Curve.of(column, labelled) for column in table.T]
        model = _Logistic.fit(np.ones((len(table), 1)), np.zeros(1), ~labelled)
        chosen: list[int] = []
        for _ in range(min(_MOST_ATTRIBUTES, len(names))):
            left = [number for number in range(len(names)) if number not in chosen]
            scores = [model.score(curves[number].basis(table[:, number])) for number in left]
            if special.chdtrc(len(_PENALTIES), max(scores)) * len(left) > _ENTERS:
                break
            chosen.append(best := left[int(np.argmax(scores))])
            design = np.hstack([model.design, curves[best].basis(table[:, best])])
            model = _Logistic.fit(design, np.append(model.penalties, _PENALTIES), ~labelled)
        shift = model.coefficients[0] + special.logit(labelled.mean())
        slopes = model.coefficients[1:].reshape(len(chosen), len(_PENALTIES))
        points = [
            np.stack([curve.values, curve.basis(curve.values) @ own + shift / len(chosen)])
            for curve, own in zip((curves[number] for number in chosen), slopes, strict=True)
        ]
        return cls([names[number] for number in chosen], points)

    def at(self, attributes: Attributes, nodes: Ints) -> Floats:
        """How many times as common a node like this is among those to score as among the labels."""
        logs = np.zeros(len(nodes))
        for start in range(0, len(nodes) if self.attributes else 0, _BLOCK):
            table = attributes.of(nodes[start : start + _BLOCK], self.attributes)
            for column, points in zip(table.T, self.points, strict=True):
                logs[start : start + _BLOCK] += np.interp(column, *points)
        return np.exp(np.clip(logs, -30, 30))


@dataclass(frozen=True, eq=False)
class Overlap:
    """A node whose ``ratio`` is over ``limit`` is unlike the labelled nodes."""

    ratio: DensityRatio
    limit: float

    @property
    def reads(self) -> set[str]:
        """The inputs that it needs beside the prediction."""
        others = {name.kind for name in self.ratio.attributes} - {"prediction", "confidence"}
        return {"features" if kind == "feature" else "graph" for kind in others}

    def unlike(self, attributes: Attributes, nodes: Ints) -> Bools:
        return self.ratio.at(attributes, nodes) > self.limit


@dataclass(frozen=True, eq=False)
class _Curve:
    """A broken line in an attribute's normal scores, which are ``scores`` at its ``values``."""

    values: Floats
    scores: Floats
    knots: Floats

    @classmethod
    def of(cls, column: Floats, labelled: Bools) -> Self:
        grids = [rank_grid(column[side]) for side in (labelled, ~labelled)]
        values = np.union1d(grids[0][0], grids[1][0])
        shares = np.mean([np.interp(values, *grid, left=0, right=1) for grid in grids], axis=0)
        return cls(values, special.ndtri(shares), special.ndtri(_KNOTS))

    def basis(self, column: Floats) -> Floats:
        scores = np.interp(column, self.values, self.scores)[:, None]
        outward = np.where(self.knots < 0, -1, 1)  # a bend acts on its own tail alone
        return np.hstack([scores, np.maximum(outward * (scores - self.knots), 0)])


@dataclass(frozen=True, eq=False)
class _Logistic:
    """Logistic regression with a ridge penalty for each column of the ``design``."""

    design: Floats
    penalties: Floats
    outcome: Bools
    coefficients: Floats
    chances: Floats

    @classmethod
    def fit(cls, design: Floats, penalties: Floats, outcome: Bools) -> Self:
        def loss(point: Floats) -> float:
            margins = np.where(outcome, 1, -1) * (design @ point)
            return float(penalties @ point**2 / 2 - special.log_expit(margins).sum())

        point = np.zeros(design.shape[1])
        point[0] = special.logit(outcome.mean())
        for _ in range(_NEWTON_STEPS):
            chances, before = special.expit(design @ point), loss(point)
            gradient = design.T @ (outcome - chances) - penalties * point
            step = np.linalg.solve(_information(design, chances, penalties), gradient)
            if gradient @ step < 1e-6:
                break
            while loss(point + step) > before:
                step /= 2
            point = point + step
        return cls(design, penalties, outcome, point, special.expit(design @ point))

    def score(self, further: Floats) -> float:
        """Rao's statistic for adding the columns ``further``."""
        design, count = np.hstack([self.design, further]), further.shape[1]
        information = _information(design, self.chances, np.append(self.penalties, _PENALTIES))
        gradient = further.T @ (self.outcome - self.chances)
        return float(gradient @ np.linalg.inv(information)[-count:, -count:] @ gradient)


def _information(design: Floats, chances: Floats, penalties: Floats) -> Floats:
    return (design.T * (chances * (1 - chances))) @ design + np.diag(penalties + 1e-9)
