"""Ending a rough run once its three digits have stopped moving."""

from typing import TYPE_CHECKING

import numpy as np

from nodehone.kernels.propagation import Propagation

if TYPE_CHECKING:
    from nodehone.kernels.torch_propagation import TorchPropagation

_WATCHED = 2_000  # rows; a packed state does not measure its own changes
_SETTLED = 1e-3


def settle(propagation: "Propagation | TorchPropagation", nodes: int, steps: int) -> None:
    """Run one trial for ``steps``, or until a step moves the mean row by 0.1% of its size."""
    watched = np.arange(0, nodes, max(nodes // _WATCHED, 1))
    rows = propagation.read(watched)
    for _ in range(steps):
        propagation.step()
        before, rows = rows, propagation.read(watched)
        change, size = np.abs(rows - before).sum(axis=1), np.abs(rows).sum(axis=1)
        reached = size > 0
        if reached.any() and np.mean(change[reached] / size[reached]) < _SETTLED:
            return
