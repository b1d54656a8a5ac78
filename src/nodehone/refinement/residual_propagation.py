"""Residual propagation for values (Jia and Benson, 2020, arXiv:2002.08274)."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from nodehone.core.errors import InapplicableError
from nodehone.core.graph import Graph
from nodehone.core.method import Proposals, TrialScores, refiner
from nodehone.core.objective import Objective
from nodehone.core.roles import Labels
from nodehone.core.space import Float
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Ints

STEPS = 50
_NO_FOLD = -1


def _columns(nodes: int, val: Labels | None, folds: Ints | None) -> Ints:
    """For each node, the run that gives its row: that of its fold, or the last."""
    columns = np.full(nodes, _NO_FOLD)
    if val is not None:
        columns[val.index] = folds
    return columns


def _hops(
    values: Floats, graph: Graph, train: Labels | None, val: Labels | None, columns: Ints
) -> Iterator[Floats]:
    """The residuals that have come k = 0, 1, ... hops without passing a known node, [N, runs]."""
    truth = np.full(len(values), np.nan)
    for labels in (train, val):
        if labels is not None:
            truth[labels.index] = labels.values
    unknown = np.isnan(truth)[:, None] | (columns[:, None] == np.arange(columns.max() + 2))
    arrived, mean = np.where(unknown, 0, (truth - values[:, 0])[:, None]), graph.neighbor_mean()
    yield arrived
    for _ in range(STEPS):
        arrived = mean @ arrived * unknown
        yield arrived


def _score_trials(
    values: Floats,
    graph: Graph,
    val: Labels,
    folds: Ints,
    proposals: Proposals,
    objective: Objective,
    train: Labels | None = None,
) -> TrialScores:
    """The output is a polynomial in the weight, so one run serves every trial."""
    assert objective.of_rows is not None
    hops = _hops(values, graph, train, val, _columns(len(values), val, folds))
    coefficients = np.stack([arrived[val.index, folds] for arrived in hops], axis=1)
    for number, params in proposals:
        shift = coefficients @ params["neighbor_weight"] ** np.arange(STEPS + 1)
        yield number, objective.of_rows(values[val.index] + shift[:, None], val.values, val.weight)


@refiner(
    "residual_propagation",
    space={"neighbor_weight": Float(-1, 1, landmarks=(-1, -0.5, 0.3, 0.7, 0.9, 0.97, 1))},
    neutral={"neighbor_weight": 0.0},
    score_trials=_score_trials,
    traits=(Trait.OUT_OF_FOLD, Trait.WEIGHTED, Trait.FEW_LABELS),
)
def residual_propagation(
    values: Floats,
    graph: Graph,
    train: Labels | None = None,
    val: Labels | None = None,
    folds: Ints | None = None,
    *,
    neighbor_weight: Annotated[float, Ge(-1), Le(1)] = 0.9,
) -> Floats:
    """Repeat u ← w·D⁻¹A·u 50 times, with u held at y − f on the known nodes, and return f + u.

    w is ``neighbor_weight``; it is negative where neighbours err in opposite directions. Training
    and validation nodes are known, but a validation node's row is made without the labels of its
    fold. A node that no known one reaches keeps f.
    """
    if train is None and val is None:
        raise InapplicableError(
            "residual_propagation spreads the errors at labelled nodes, but none is known; pass "
            "`labels` with `train_index` or `val_index`."
        )
    columns = _columns(len(values), val, folds)
    hops = enumerate(_hops(values, graph, train, val, columns))
    own = np.arange(len(values)), columns
    return values[:, 0] + sum(neighbor_weight**hop * arrived[own] for hop, arrived in hops)
