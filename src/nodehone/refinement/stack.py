"""``stack``: a refiner that learns how to weigh many views of each node's neighbourhood.

The method is this project's. It belongs with stacked graphical learning (Kou and Cohen, 2007) and
with label inputs to GNNs. docs/stack.md describes it.
"""

from collections import Counter
from collections.abc import Container
from itertools import combinations
from typing import Annotated, Any

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.graph import Graph, Sparse
from nodehone.core.method import Fitted, refiner
from nodehone.core.missing import column_means, columns_with_gaps, with_gaps_marked
from nodehone.core.objective import Objective
from nodehone.core.probability import softmax
from nodehone.core.roles import NO_LABELS, NO_NODES, Labels
from nodehone.core.seeds import derive_rng
from nodehone.core.shapes import Checked, Shape
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Ints, Options
from nodehone.refinement.stacking.description import affinity_of, describe
from nodehone.refinement.stacking.ensemble import NO_FOLD, Ensemble
from nodehone.refinement.stacking.masks import Batch, Masks
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods, checked_width, is_large
from nodehone.refinement.stacking.parts import (
    HEADS,
    PROVIDERS,
    ViewProvider,
    all_parts,
    in_order,
    views_of,
)
from nodehone.refinement.stacking.paths import Path, StoredPath, paths_of
from nodehone.refinement.stacking.views import Views
from nodehone.refinement.stacking.weighting import class_counts

_BALANCE = {"balanced_accuracy": 1.0, "macro_f1": 0.5}  # at 1, all classes weigh alike
_TRAINING_ENTRIES = 300_000  # nodes × classes on which the heads learn; further labels only spread
_TRAINING_NODES = (1_000, 30_000)
_BATCH_ENTRIES, _BATCH_NODES = 250_000, 20_000

Wanted = list[tuple[Ints, Container[int]]]


def fit(
    probs: Floats,
    graph: Graph,
    val: Labels,
    folds: Ints,
    train: Labels = NO_LABELS,
    features: Floats | Sparse | None = None,
    objective: Objective | None = None,
    seed: int = 0,
    *,
    use_features: bool = True,
    spread_val: bool = True,
) -> Fitted:
    """Fit the providers and the heads, and say what they learned as ``gains`` and ``affinity``.

    Fold k's heads learn on each other fold j, from views in which both j and k are hidden. So no
    label reaches its own node's row, whether through the views or through a head.
    """
    rng, classes, optional = derive_rng("stack", seed), probs.shape[1], dict[str, Any]()
    features = features if use_features else None
    if features is not None and len(marked := columns_with_gaps(features)):
        optional |= {"means": column_means(features[: graph.num_predicted]), "marked": marked}
        features = with_gaps_marked(features, optional["means"], marked)
    if paths := paths_of(graph, pairs=not is_large(graph, classes)):
        optional["paths"] = paths
    around = Neighbourhoods(probs, graph, features, paths)
    fitted = {name: kind.fit(around, rng) for name, kind in in_order(PROVIDERS)}
    providers = {name: provider for name, provider in fitted.items() if provider}
    viewers = list(providers.values())

    most = int(np.clip(_TRAINING_ENTRIES // classes, *_TRAINING_NODES))
    used = np.argsort(val.index)[np.sort(rng.permutation(len(val))[:most])]
    every = range(max(folds.max() + 1, 2))  # a lone label's head learns on an empty fold
    places_of = [used[folds[used] == fold] for fold in every]
    members = [val[places] for places in places_of]
    final, pairs = [*every, NO_FOLD], list(combinations(every, 2))
    wanted = _rows_wanted(graph, val, folds, final, spread_val) + [
        (np.append(members[j].index, members[k].index), (j, k) if spread_val else every)
        for j, k in pairs
    ]
    masks = Masks.hiding(around, train, val, folds, wanted)
    views = {}  # by the nodes' fold, and the other fold that is hidden
    for j in every:
        places = masks.masks[j].nodes.searchsorted(members[j].index)
        views[j, j] = views_of(viewers, Batch(masks[j], places))
    for number, (j, k) in enumerate(pairs, len(final)):
        masked, cut = masks[number], len(members[j])
        for key, part in {(j, k): slice(cut), (k, j): slice(cut, None)}.items():
            views[key] = views_of(viewers, Batch(masked, part))

    def training_set(head: int) -> tuple[Views, Labels]:
        others = [fold for fold in every if fold != head]
        parts = [views[fold, fold if head == NO_FOLD else head] for fold in others]
        return Views.joined(parts), val[np.concatenate([places_of[fold] for fold in others])]

    training_sets = {head: training_set(head) for head in final}
    ensemble = Ensemble.fit(training_sets, int(rng.integers(2**32)))
    if ensemble.shifts is not None:
        optional["shifts"] = ensemble.shifts
    counts = np.array([class_counts(labels, classes) for _, labels in training_sets.values()])
    offsets = -_BALANCE.get(objective.name if objective else "", 0.0) * np.log(counts + 1)
    gains = Counter[str]()
    for fold in np.unique(folds[used]).tolist():
        gains.update(ensemble.gains(views[fold, fold], members[fold], fold))
    params = {
        "providers": {name: dict(vars(provider)) for name, provider in providers.items()},
        "heads": ensemble.stored(),
        "class_offsets": offsets,
        "gains": {family: round(gain / len(used), 4) for family, gain in gains.most_common()},
        "affinity": affinity_of(around, Labels.joined([train, val])),
    }
    return Fitted(params | optional, output=_refined(masks, final, viewers, ensemble, offsets))


def _rows_wanted(
    graph: Graph, val: Labels, folds: Ints, which: list[int], spread_val: bool
) -> Wanted:
    """For each fold in ``which``, its nodes, and the folds that their views hide."""
    fold_of = np.full(graph.num_predicted, NO_FOLD)
    fold_of[val.index] = folds
    return [(np.flatnonzero(fold_of == fold), [fold] if spread_val else which) for fold in which]


def _refined(
    masks: Masks, folds: list[int], viewers: list[ViewProvider], ensemble: Ensemble, offsets: Floats
) -> Floats:
    """The first of ``masks`` are those of ``folds``. Context nodes keep their rows."""
    probs, count = masks.around.probs, masks.around.graph.num_predicted
    refined, height = np.empty(probs.shape), min(_BATCH_ENTRIES // probs.shape[1] + 1, _BATCH_NODES)
    refined[count:] = probs[count:]
    for fold, masked in zip(folds, masks, strict=False):
        for start in range(0, len(masked.mask.nodes), height):
            batch = Batch(masked, slice(start, start + height))
            logits = ensemble.logits(views_of(viewers, batch), fold)
            refined[batch.nodes] = softmax(logits + offsets[fold])
    return refined


def _check_providers(stored: Any, lengths: dict[str, int], where: str) -> None:
    for name, learned in stored.items():
        PROVIDERS.get(name).check(learned, lengths, f"{where}.{name}")


def _check_heads(stored: Any, lengths: dict[str, int], where: str) -> None:
    for name, by_fold in stored.items():
        for learned in filter(None, by_fold.values()):
            HEADS.get(name).check(learned, dict(lengths), f"{where}.{name}")


@refiner(
    "stack",
    fit=fit,
    traits=(Trait.OUT_OF_FOLD, Trait.WEIGHTED, Trait.MISSING_VALUES, Trait.FEW_LABELS),
    priority=2,
    describe=describe,
    parts=all_parts,
)
def stack(
    probs: Floats,
    graph: Graph,
    train: Labels = NO_LABELS,
    val: Labels = NO_LABELS,
    folds: Ints = NO_NODES,
    features: Floats | Sparse | None = None,
    *,
    providers: Annotated[Options, Checked(_check_providers)],
    heads: Annotated[Options, Checked(_check_heads)],
    class_offsets: Annotated[Floats, Shape(("folds", "classes"))],
    shifts: Annotated[Floats | None, Shape(("folds", "classes"))] = None,
    means: Annotated[Floats | None, Shape(("features",))] = None,
    marked: Annotated[Ints | None, Shape(("columns with gaps",), least=0)] = None,
    paths: tuple[StoredPath, ...] = (),
    spread_val: bool = True,
) -> Floats:
    """Put the known labels in, view each neighbourhood in many ways, and weigh the views.

    It needs validation labels and no settings. It reads training labels, features, edge weights,
    direction and types if they are there; ``use_features=False`` leaves the features out. A
    validation node's row is made without the labels of its fold. An isolated node gets no help
    from edges.
    """
    classes = probs.shape[1]
    if classes != class_offsets.shape[1]:
        raise InputError(
            f"stack was fitted on {class_offsets.shape[1]} classes, but the prediction has "
            f"{classes}; fit it again."
        )
    if means is not None:
        features = checked_width(features, len(means))
    if features is not None:
        features = with_gaps_marked(features, means, NO_NODES if marked is None else marked)
    graph = graph if "weights" in providers else graph.unweighted()
    around = Neighbourhoods(probs, graph, features, [Path.read(path) for path in paths])
    viewers = [PROVIDERS.get(name)(**learned) for name, learned in providers.items()]
    final = [*np.unique(folds).tolist(), NO_FOLD]
    wanted = _rows_wanted(graph, val, folds, final, spread_val)
    masks = Masks.hiding(around, train, val, folds, wanted)
    return _refined(masks, final, viewers, Ensemble.of(heads, shifts), class_offsets)
