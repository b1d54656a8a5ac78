"""Fitting ``stack`` so that no validation label reaches a row of its own fold."""

from collections import Counter
from itertools import combinations

import numpy as np

from nodehone.core.graph import Graph, Sparse
from nodehone.core.method import Fitted
from nodehone.core.missing import column_means, columns_with_gaps, with_gaps_marked
from nodehone.core.objective import Objective
from nodehone.core.roles import NO_LABELS, Labels
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Floats, Ints, Options
from nodehone.refinement.stacking.description import affinity_of
from nodehone.refinement.stacking.ensemble import NO_FOLD, Ensemble
from nodehone.refinement.stacking.masks import Batch, Masks
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods, size_of
from nodehone.refinement.stacking.paths import paths_of
from nodehone.refinement.stacking.predicting import predicted, rows_wanted
from nodehone.refinement.stacking.viewer import Viewer
from nodehone.refinement.stacking.views import Views
from nodehone.refinement.stacking.weighting import class_counts

_BALANCE = {"balanced_accuracy": 1.0, "macro_f1": 0.5}  # at 1, all classes weigh alike
_TRAINING_ENTRIES = 300_000  # nodes × classes on which the heads learn; further labels only spread
_TRAINING_NODES = (1_000, 30_000)
_FEWEST_TO_TEACH = 400  # training labels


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
    rng, classes, train = derive_rng("stack", seed), probs.shape[1], Labels.joined([train])
    around, params = _neighbourhoods(probs, graph, features if use_features else None)
    viewer = Viewer.fit(around, rng)
    if around.is_small and len(train) >= max(_FEWEST_TO_TEACH, len(val) / 2):
        viewer = viewer.taught(around, train, _teaching(train, classes, rng), rng)

    used = _teaching(val, classes, rng)
    every = range(max(folds.max() + 1, 2))  # a lone label's head learns on an empty fold
    places_of = [used[folds[used] == fold] for fold in every]
    members = [val[places] for places in places_of]
    final, pairs = [*every, NO_FOLD], list(combinations(every, 2))
    wanted = rows_wanted(graph.num_predicted, val, folds, final, spread_val) + [
        (np.append(members[j].index, members[k].index), (j, k) if spread_val else every)
        for j, k in pairs
    ]
    masks = Masks.hiding(around, train, val, folds, wanted)

    def of_fold(j: int) -> tuple[Views, Counter[str]]:
        batch = Batch(masks[j], masks.masks[j].nodes.searchsorted(members[j].index))
        return viewer.views(batch), viewer.teachers_gains(batch, members[j])

    def of_pair(number: int) -> Views:
        return viewer.views(Batch(masks[len(final) + number], slice(None)))

    views, teachers = {}, Counter[str]()  # views by the nodes' fold, and the other hidden fold
    for j, (own, teachers_gains) in enumerate(around.for_masks(of_fold, every)):
        views[j, j] = own
        teachers.update(teachers_gains)
    for (j, k), both in zip(pairs, around.for_masks(of_pair, range(len(pairs))), strict=True):
        views[j, k], views[k, j] = both.cut(len(members[j]))

    def training_set(head: int) -> tuple[Views, Labels]:
        others = [fold for fold in every if fold != head]
        parts = [views[fold, fold if head == NO_FOLD else head] for fold in others]
        return Views.joined(parts), val[np.concatenate([places_of[fold] for fold in others])]

    training_sets = {head: training_set(head) for head in final}
    ensemble = Ensemble.fit(training_sets, int(rng.integers(2**32)))
    counts = np.array([class_counts(labels, classes) for _, labels in training_sets.values()])
    offsets = -_BALANCE.get(objective.name if objective else "", 0.0) * np.log(counts + 1)
    gains = Counter[str]()
    for fold in np.unique(folds[used]).tolist():
        gains.update(ensemble.gains(views[fold, fold], members[fold], fold))
    gains = viewer.credited(gains, teachers)
    params |= {
        **viewer.stored(),
        "learned": {str(fold): viewer.learned(masks[n]) for n, fold in enumerate(final)},
        "heads": ensemble.stored(),
        "shifts": ensemble.shifts,
        "class_offsets": offsets,
        "gains": {family: round(gain / len(used), 4) for family, gain in gains.most_common()},
        "affinity": affinity_of(around, Labels.joined([train, val])),
    }
    params = {name: value for name, value in params.items() if value is not None}
    return Fitted(params, output=predicted(masks, final, viewer, ensemble, offsets))


def _neighbourhoods(
    probs: Floats, graph: Graph, features: Floats | Sparse | None
) -> tuple[Neighbourhoods, Options]:
    """Them, and the parameters with which they can be built again."""
    paths = paths_of(graph, pairs=size_of(graph, probs.shape[1]) <= 1)
    params: Options = {"paths": paths or None}
    if features is not None and len(marked := columns_with_gaps(features)):
        params |= {"means": column_means(features[: graph.num_predicted]), "marked": marked}
        features = with_gaps_marked(features, params["means"], marked)
    return Neighbourhoods(probs, graph, features, paths), params


def _teaching(labels: Labels, classes: int, rng: np.random.Generator) -> Ints:
    """The places of those of ``labels`` on which heads learn, in the order of their nodes."""
    most = int(np.clip(_TRAINING_ENTRIES // classes, *_TRAINING_NODES))
    return np.argsort(labels.index)[np.sort(rng.permutation(len(labels))[:most])]
