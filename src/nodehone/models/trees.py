"""scikit-learn's boosted trees as plain arrays, which can be stored without a pickle."""

from typing import Any, NamedTuple, Self

import numpy as np

from nodehone.core.errors import ArtifactError
from nodehone.core.types import Floats, Ints
from nodehone.kernels.forest import add_leaves


class Trees(NamedTuple):
    """A sum of trees.

    Attributes:
        roots: [trees, 2]: a tree's first node, and the output to which it adds.
        links: [nodes, 3]: the column that a node tests, or -1 for a leaf, and its two children.
        values: [nodes]: a leaf's value, or the threshold above which a row goes right.
    """

    roots: Ints
    links: Ints
    values: Floats

    @classmethod
    def constant(cls, value: float, output: int) -> Self:
        """One leaf."""
        return cls(np.array([[0, output]]), np.array([[-1, 0, 0]]), np.array([value]))

    @classmethod
    def of(cls, model: Any, outputs: Ints, weight: float = 1.0) -> Self:
        """``weight`` times a histogram booster's raw scores, the k-th going to ``outputs[k]``."""
        trees = [
            cls.constant(weight * start, output)
            for output, start in zip(outputs, model._baseline_prediction.ravel(), strict=True)
        ]
        for of_round in model._predictors:  # scikit-learn has no public way to these
            for output, nodes in zip(outputs, (tree.nodes for tree in of_round), strict=True):
                column = np.where(nodes["is_leaf"], -1, nodes["feature_idx"])
                links = np.column_stack([column, nodes["left"], nodes["right"]])
                values = np.where(nodes["is_leaf"], weight * nodes["value"], nodes["num_threshold"])
                trees.append(cls(np.array([[0, output]]), links, values))
        return cls.joined(trees)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """The sum of ``parts``."""
        roots, links, start = [np.empty((0, 2))], [np.empty((0, 3))], 0
        for part in parts:
            roots.append(part.roots + np.array([start, 0]))
            links.append(part.links + np.array([0, start, start]))
            start += len(part.values)
        values = np.concatenate([np.empty(0), *(part.values for part in parts)])
        return cls(np.vstack(roots).astype(np.int32), np.vstack(links).astype(np.int32), values)

    def scores(self, rows: Floats, outputs: int) -> Floats:
        """[rows, outputs]."""
        if not self._stay_in_bounds(rows.shape[1], outputs):
            raise ArtifactError("The stored trees are damaged, or read other inputs; fit again.")
        sums = np.zeros((len(rows), outputs))
        add_leaves(np.ascontiguousarray(rows, np.float32), *self, sums)
        return sums

    def _stay_in_bounds(self, columns: int, outputs: int) -> bool:
        """The kernel checks no bounds, and the arrays may come from a file."""
        count = self.values.size
        shapes = (self.roots.shape[1:], self.links.shape, self.values.shape)
        if shapes != ((2,), (count, 3), (count,)):
            return False
        forks = np.flatnonzero(self.links[:, 0] >= 0)
        children = self.links[forks, 1:]
        return bool(
            self.roots.dtype.kind == self.links.dtype.kind == "i"
            and (self.links[:, 0] < columns).all()
            and ((forks[:, None] < children) & (children < count)).all()
            and ((self.roots >= 0) & (self.roots < (count, outputs))).all()
        )
