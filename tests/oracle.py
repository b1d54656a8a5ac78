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


def pts_normalized(q: Floats, s: Sparse, restart: float, steps: int, sharpen: float) -> Floats:
    u = q
    for _ in range(steps):
        u = sharpen_rows(normalize(restart * q + (1 - restart) * (s @ u)), sharpen)
    return u


def pts_once(q: Floats, s: Sparse, restart: float, steps: int, sharpen: float = 4) -> Floats:
    return sharpen_rows(ppr_prob(q, s, restart, steps), sharpen)


def logit_sharp(q: Floats, s: Sparse, restart: float, steps: int, sharpen: float) -> Floats:
    h = z = floored_log(q)
    for _ in range(steps):
        h = restart * z + (1 - restart) * (s @ h)
        h = h + sharpen * softmax(h)
    return softmax(h)


def lame(q: Floats, s: Sparse, coupling: float, steps: int) -> Floats:
    u = q
    for _ in range(steps):
        u = softmax(floored_log(q) + coupling * (s @ u))
    return u
