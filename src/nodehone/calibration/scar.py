"""SCAR's node level. Its class level is the recipe of the same name."""

import numpy as np

from nodehone.core.graph import Graph
from nodehone.core.method import Fitted, Trial, calibrator
from nodehone.core.probability import floored_log, softmax
from nodehone.core.roles import Labels
from nodehone.core.types import Bools, Floats, Fraction, Ints

SHARES = (0.0, *map(float, np.logspace(-5, 0, 21)))


def _is_near(graph: Graph, train_index: Ints) -> Bools:
    """Whether each node has a training node among its neighbours."""
    near = np.zeros(graph.num_nodes, dtype=bool)
    near[graph.adjacency()[train_index].indices] = True
    return near


def _moved(logits: Floats, gram: Floats, bias: Floats, share: Floats | float) -> Floats:
    prototypes = (gram.astype(np.float64) + bias)[logits.argmax(axis=1)]
    return softmax(logits + share * (prototypes - logits))


def fit(
    logits: Floats,
    gram: Floats,
    bias: Floats,
    graph: Graph,
    train_index: Ints,
    val: Labels,
    raw_logits: Floats | None = None,
    *,
    near: Fraction | None = None,
    far: Fraction | None = None,
    shared: bool = False,
) -> Fitted:
    """Try every pair ``near`` ≤ ``far`` of 0 and 21 shares from 1e-5 to 1, or with ``shared``
    only the equal pairs. The two groups' losses add, so each share is applied just once.
    """
    shares = sorted({*SHARES, *(given for given in (near, far) if given is not None)})
    logits, rows = (logits if raw_logits is None else raw_logits)[val.index], np.arange(len(val))
    is_near = _is_near(graph, train_index)[val.index]
    weights = 1 if val.weight is None else val.weight / val.weight.mean()
    losses = {}
    for share in shares:
        moved = _moved(logits, gram, bias, share)
        loss = -weights * floored_log(moved[rows, val.values]) / len(val)
        losses[share] = float(loss[is_near].sum()), float(loss[~is_near].sum())

    if near is not None and far is not None:
        pairs = [(near, far)]
    else:
        pairs = [
            (first, second)
            for second in (shares if far is None else [far])
            for first in (shares if near is None else [near])
            if first == second or (first < second and not shared)
        ]
    trials = tuple(Trial({"near": a, "far": b}, losses[a][0] + losses[b][1]) for a, b in pairs)
    best = int(np.argmin([trial.value for trial in trials]))
    return Fitted(trials[best].params, trials, best)


@calibrator("scar", fit=fit)
def scar(
    logits: Floats,
    gram: Floats,
    bias: Floats,
    graph: Graph,
    train_index: Ints,
    raw_logits: Floats | None = None,
    *,
    near: Fraction,
    far: Fraction,
) -> Floats:
    """Move each node's last hidden state a share γ towards its predicted class's weight vector.

    With G = WᵀW the hidden states cancel: z' = (1 − γ) z + γ (G[ŷ] + b). γ is 0 on training
    nodes, ``near`` (α) on their neighbours and ``far`` (β) on all others. It is built to raise
    confidence, and can change a prediction. A shift of a row changes nothing, so ln ``probs``
    serves where the true logits are unknown.
    """
    share = np.where(_is_near(graph, train_index), near, far).astype(np.float64)
    share[train_index] = 0
    return _moved(logits if raw_logits is None else raw_logits, gram, bias, share[:, None])
