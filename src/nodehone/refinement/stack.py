"""``stack``: a refiner that learns how to weigh many views of each node's neighbourhood.

The method is this project's. It belongs with stacked graphical learning (Kou and Cohen, 2007) and
with label inputs to GNNs. docs/stack.md describes it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import Annotated

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.graph import Graph, Sparse
from nodehone.core.method import OUT_OF_FOLD, WEIGHTED, refiner
from nodehone.core.objective import Objective
from nodehone.core.roles import Labels
from nodehone.core.seeds import derive_rng
from nodehone.core.shapes import Shape
from nodehone.core.types import Floats, Ints, Options
from nodehone.refinement.stacking.features import feature_projection, projected
from nodehone.refinement.stacking.heads import NO_FOLD, Heads
from nodehone.refinement.stacking.views import Sight, Surroundings, Views, united

_BALANCE = {"balanced_accuracy": 1.0, "macro_f1": 0.5}
_LESSON_ENTRIES = 300_000  # nodes × classes on which the heads learn; further labels only spread
_LESSON_NODES = (1_000, 30_000)
_CHUNK_ENTRIES = 250_000
_NO_LABELS = Labels(np.empty(0, np.int64), np.empty(0, np.int64))


def _sights(
    around: Surroundings,
    train: Labels | None,
    val: Labels,
    folds: Ints,
    hidden: Sequence[Sequence[int]],
) -> Iterator[Sight]:
    """For each entry of ``hidden``, the graph with all labels known but those folds'."""
    present = np.unique(folds).tolist()
    groups = [train or _NO_LABELS, *(val[folds == fold] for fold in present)]
    choices = [
        [0, *(number for number, fold in enumerate(present, start=1) if fold not in unknown)]
        for unknown in hidden
    ]
    return around.seen_with(groups, choices)


def _surroundings(
    probs: Floats,
    graph: Graph,
    features: Floats | Sparse | None,
    projection: Floats,
    weighted: bool,
    directed: bool,
) -> Surroundings:
    narrow = np.empty((len(probs), 0), np.float32)
    if projection.size:
        narrow = projected(features, projection)
    return Surroundings(probs, graph, narrow, weighted=weighted, directed=directed)


def fit(
    probs: Floats,
    graph: Graph,
    val: Labels,
    folds: Ints,
    train: Labels | None = None,
    features: Floats | Sparse | None = None,
    objective: Objective | None = None,
    seed: int = 0,
    *,
    use_features: bool = True,
    spread_val: bool = True,
) -> Options:
    """Fit the heads, and say what they learned as ``gains`` and ``affinity``.

    Fold k's head learns on each other fold j, from views in which both j and k are unknown. So no
    label reaches its own node's row, whether through the views or through the head.
    """
    rng, classes = derive_rng("stack", seed), probs.shape[1]
    projection = np.empty((0, 0), np.float32)
    if use_features and features is not None and features.shape[1]:
        projection = feature_projection(features, rng)
    weighted, directed = graph.weights is not None, graph.outgoing is not None
    around = _surroundings(probs, graph, features, projection, weighted, directed)

    most = int(np.clip(_LESSON_ENTRIES // classes, *_LESSON_NODES))
    taught = np.argsort(val.index)[np.sort(rng.permutation(len(val))[:most])]
    every = range(max(folds.max() + 1, 2))  # a lone label's head learns on an empty fold
    members = [val[taught[folds[taught] == fold]] for fold in every]
    pairs = list(combinations_with_replacement(every, 2))
    hidden = [pair if spread_val else every for pair in pairs]
    views = {}  # by the nodes' fold, and the other fold that is hidden
    for (j, k), sight in zip(pairs, _sights(around, train, val, folds, hidden), strict=True):
        for own, other in {(j, k), (k, j)}:
            views[own, other] = sight.views(members[own].index)

    def lesson(head: int) -> tuple[Views, Ints]:
        others = [fold for fold in every if fold != head]
        parts = [views[fold, fold if head == NO_FOLD else head] for fold in others]
        return Views.joined(parts), np.concatenate([members[fold].values for fold in others])

    balance = _BALANCE.get(objective.name if objective else "", 0.0)
    lessons = [lesson(head) for head in (*every, NO_FOLD)]
    heads = Heads.fit(lessons, balance, int(rng.integers(2**32)))

    gains = Counter[str]()
    for fold in np.unique(folds[taught]).tolist():
        gains.update(heads.gains(views[fold, fold], members[fold].values, fold))
    return {
        **heads._asdict(),
        "projection": projection,
        "weighted": weighted,
        "directed": directed,
        "gains": {family: round(gain / len(taught), 4) for family, gain in gains.most_common()},
        "affinity": around.affinity(united([train or _NO_LABELS, val])),
    }


@refiner("stack", fit=fit, traits=(OUT_OF_FOLD, WEIGHTED))
def stack(
    probs: Floats,
    graph: Graph,
    train: Labels | None = None,
    val: Labels = _NO_LABELS,
    folds: Ints = _NO_LABELS.index,
    features: Floats | Sparse | None = None,
    *,
    shared: Annotated[Floats, Shape(("heads", 2, "views"))],
    own: Annotated[Floats, Shape(("heads", "columns", "classes"))],
    tree_shares: Annotated[Floats, Shape(("folds",), least=0)],
    tilts: Annotated[Floats, Shape(("heads", "classes"))],
    roots: Annotated[Ints, Shape(("trees", 2))],
    links: Annotated[Ints, Shape(("tree nodes", 3))],
    values: Annotated[Floats, Shape(("tree nodes",))],
    projection: Annotated[Floats, Shape(("features", "axes"))],
    weighted: bool,
    directed: bool,
    spread_val: bool = True,
) -> Floats:
    """Put the known labels in, view each neighbourhood in many ways, and weigh the views.

    It needs validation labels and no settings. It reads training labels, features, edge weights
    and direction if they are there; ``use_features=False`` leaves the features out. A validation
    node's row is made without the labels of its fold. An isolated node gets no help from edges.
    """
    if probs.shape[1] != own.shape[2]:
        raise InputError(
            f"stack was fitted on {own.shape[2]} classes, but the prediction has "
            f"{probs.shape[1]}; fit it again."
        )
    heads = Heads(shared, own, tree_shares, tilts, roots, links, values)
    around = _surroundings(probs, graph, features, projection, weighted, directed)
    head_of = np.full(len(probs), NO_FOLD)
    head_of[val.index] = folds
    used = np.unique(head_of).tolist()
    hidden = [[fold] if spread_val else used for fold in used]
    refined = np.empty(probs.shape)
    for fold, sight in zip(used, _sights(around, train, val, folds, hidden), strict=True):
        nodes = np.flatnonzero(head_of == fold)
        for chunk in np.array_split(nodes, -(-len(nodes) * probs.shape[1] // _CHUNK_ENTRIES)):
            refined[chunk] = heads.probs(sight.views(chunk), fold)
    return refined
