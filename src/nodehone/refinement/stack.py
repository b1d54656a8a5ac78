"""``stack``: a refiner that learns how to weigh many views of each node's neighbourhood.

The method is this project's. It belongs with stacked graphical learning (Kou and Cohen, 2007) and
with label inputs to GNNs. docs/stack.md describes it.
"""

from collections import Counter
from collections.abc import Container, Sequence
from itertools import combinations_with_replacement
from typing import Annotated, Any

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.graph import Graph, Sparse
from nodehone.core.method import refiner
from nodehone.core.objective import Objective
from nodehone.core.probability import softmax
from nodehone.core.roles import NO_LABELS, NO_NODES, Labels
from nodehone.core.seeds import derive_rng
from nodehone.core.shapes import Checked, Shape
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Ints, Options
from nodehone.refinement.stacking.description import affinity_of, describe
from nodehone.refinement.stacking.ensemble import NO_FOLD, Ensemble
from nodehone.refinement.stacking.neighbourhoods import Batch, Mask, Masks, Neighbourhoods
from nodehone.refinement.stacking.parts import HEADS, PROVIDERS, all_parts, in_order, views_of
from nodehone.refinement.stacking.views import Views
from nodehone.refinement.stacking.weighting import class_counts

_BALANCE = {"balanced_accuracy": 1.0, "macro_f1": 0.5}  # at 1, all classes weigh alike
_TRAINING_ENTRIES = 300_000  # nodes × classes on which the heads learn; further labels only spread
_TRAINING_NODES = (1_000, 30_000)
_BATCH_ENTRIES = 250_000


def _masks(
    around: Neighbourhoods,
    train: Labels,
    val: Labels,
    folds: Ints,
    wanted: Sequence[tuple[Ints, Container[int]]],
) -> Masks:
    """Each of ``wanted`` names some nodes, and the folds whose labels are hidden from them."""
    present = np.unique(folds).tolist()
    groups = [Labels.joined([each]) for each in (train, *(val[folds == fold] for fold in present))]
    masks = [
        Mask(nodes, [0, *(group for group, fold in enumerate(present, 1) if fold not in hidden)])
        for nodes, hidden in wanted
    ]
    return Masks(around, groups, masks)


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
) -> Options:
    """Fit the providers and the heads, and say what they learned as ``gains`` and ``affinity``.

    Fold k's heads learn on each other fold j, from views in which both j and k are hidden. So no
    label reaches its own node's row, whether through the views or through a head.
    """
    rng, classes = derive_rng("stack", seed), probs.shape[1]
    around = Neighbourhoods(probs, graph, features if use_features else None)
    fitted = {name: kind.fit(around, rng) for name, kind in in_order(PROVIDERS)}
    providers = {name: provider for name, provider in fitted.items() if provider}

    most = int(np.clip(_TRAINING_ENTRIES // classes, *_TRAINING_NODES))
    used = np.argsort(val.index)[np.sort(rng.permutation(len(val))[:most])]
    every = range(max(folds.max() + 1, 2))  # a lone label's head learns on an empty fold
    places_of = [used[folds[used] == fold] for fold in every]
    members = [val[places] for places in places_of]
    pairs = list(combinations_with_replacement(every, 2))
    wanted = [
        (np.append(members[j].index, members[k].index), (j, k) if spread_val else every)
        for j, k in pairs
    ]
    views = {}  # by the nodes' fold, and the other fold that is hidden
    for (j, k), masked in zip(pairs, _masks(around, train, val, folds, wanted), strict=True):
        cut = len(members[j])
        for key, places in {(k, j): slice(cut, None), (j, k): slice(cut)}.items():
            views[key] = views_of([*providers.values()], Batch(masked, places))

    def training_set(head: int) -> tuple[Views, Labels]:
        others = [fold for fold in every if fold != head]
        parts = [views[fold, fold if head == NO_FOLD else head] for fold in others]
        return Views.joined(parts), val[np.concatenate([places_of[fold] for fold in others])]

    training_sets = {head: training_set(head) for head in (*every, NO_FOLD)}
    ensemble = Ensemble.fit(training_sets, int(rng.integers(2**32)))
    counts = np.array([class_counts(labels, classes) for _, labels in training_sets.values()])
    gains = Counter[str]()
    for fold in np.unique(folds[used]).tolist():
        gains.update(ensemble.gains(views[fold, fold], members[fold], fold))
    return {
        "providers": {name: dict(vars(provider)) for name, provider in providers.items()},
        "heads": ensemble.stored(),
        **({} if ensemble.shifts is None else {"shifts": ensemble.shifts}),
        "class_offsets": -_BALANCE.get(objective.name if objective else "", 0.0)
        * np.log(counts + 1),
        "gains": {family: round(gain / len(used), 4) for family, gain in gains.most_common()},
        "affinity": affinity_of(around, Labels.joined([train, val])),
    }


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
    traits=(Trait.OUT_OF_FOLD, Trait.WEIGHTED, Trait.FEW_LABELS),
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
    spread_val: bool = True,
) -> Floats:
    """Put the known labels in, view each neighbourhood in many ways, and weigh the views.

    It needs validation labels and no settings. It reads training labels, features, edge weights
    and direction if they are there; ``use_features=False`` leaves the features out. A validation
    node's row is made without the labels of its fold. An isolated node gets no help from edges.
    """
    classes = probs.shape[1]
    if classes != class_offsets.shape[1]:
        raise InputError(
            f"stack was fitted on {class_offsets.shape[1]} classes, but the prediction has "
            f"{classes}; fit it again."
        )
    around = Neighbourhoods(
        probs, graph if "weights" in providers else graph.unweighted(), features
    )
    viewers = [PROVIDERS.get(name)(**learned) for name, learned in providers.items()]
    ensemble, fold_of = Ensemble.of(heads, shifts), np.full(len(probs), NO_FOLD)
    fold_of[val.index] = folds
    used = np.unique(fold_of).tolist()
    wanted = [(np.flatnonzero(fold_of == fold), [fold] if spread_val else used) for fold in used]
    refined = np.empty(probs.shape)
    for fold, masked in zip(used, _masks(around, train, val, folds, wanted), strict=True):
        count = len(masked.mask.nodes)
        for places in np.array_split(np.arange(count), -(-count * classes // _BATCH_ENTRIES)):
            batch = Batch(masked, places)
            logits = ensemble.logits(views_of(viewers, batch), fold)
            refined[batch.nodes] = softmax(logits + class_offsets[fold])
    return refined
