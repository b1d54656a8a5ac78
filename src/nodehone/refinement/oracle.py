"""The refiners in plain float64, to read beside the paper and to test the kernels against.

``s`` is the matrix S, as from :meth:`nodehone.core.graph.Graph.symmetric`.
"""

from nodehone.core.graph import Sparse
from nodehone.core.probability import FLOOR, floored_log, softmax
from nodehone.core.types import Floats


def normalize(rows: Floats) -> Floats:
    return rows / rows.sum(axis=1, keepdims=True)


def sharpen_rows(v: Floats, eta: float) -> Floats:
    """Move each row's mass towards its likely classes, keeping the total."""
    if eta == 0:
        return v
    mass = v.sum(axis=1, keepdims=True)
    p = normalize((v / mass.clip(min=1e-300)).clip(min=FLOOR))
    return mass * softmax(floored_log(p) + eta * p)


def pts(q: Floats, s: Sparse, restart: float, steps: int, sharpen: float) -> Floats:
    u = q
    for _ in range(steps):
        u = sharpen_rows(restart * q + (1 - restart) * (s @ u), sharpen)
    return normalize(u)


def ppr_prob(q: Floats, s: Sparse, restart: float, steps: int) -> Floats:
    return pts(q, s, restart, steps, sharpen=0)


def appnp(q: Floats, s: Sparse, restart: float, steps: int) -> Floats:
    h = z = floored_log(q)
    for _ in range(steps):
        h = restart * z + (1 - restart) * (s @ h)
    return softmax(h)
