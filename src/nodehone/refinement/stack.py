"""``stack``: a refiner that learns how to weigh many views of each node's neighbourhood.

The method is this project's. It belongs with stacked graphical learning (Kou and Cohen, 2007) and
with label inputs to GNNs. docs/stack.md describes it.
"""

from typing import Annotated, Any

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.graph import Graph, Sparse
from nodehone.core.method import refiner
from nodehone.core.missing import with_gaps_marked
from nodehone.core.roles import NO_LABELS, NO_NODES, Labels
from nodehone.core.shapes import Checked, Shape, check_stored
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Ints, Options
from nodehone.refinement.stacking.description import describe
from nodehone.refinement.stacking.ensemble import NO_FOLD, Ensemble
from nodehone.refinement.stacking.fitting import fit
from nodehone.refinement.stacking.masks import Masks
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods, checked_width
from nodehone.refinement.stacking.parts import (
    HEADS,
    PROVIDERS,
    all_parts,
)
from nodehone.refinement.stacking.paths import Path, StoredPath
from nodehone.refinement.stacking.predicting import predicted, rows_wanted
from nodehone.refinement.stacking.viewer import Viewer


def _check_providers(stored: Any, lengths: dict[str, int], where: str) -> None:
    for name, learned in stored.items():
        PROVIDERS.get(name).check(learned, lengths, f"{where}.{name}")


def _check_learned(stored: Any, lengths: dict[str, int], where: str) -> None:
    for name, learned in (item for of_fold in stored.values() for item in of_fold.items()):
        check_stored(learned, PROVIDERS.get(name).learns, lengths, f"{where}.{name}")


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
    learned: Annotated[Options | None, Checked(_check_learned)] = None,
    teacher: Annotated[Options | None, Checked(_check_heads)] = None,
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
    viewer = Viewer.of(providers, teacher)
    final = [*np.unique(folds).tolist(), NO_FOLD]
    wanted = rows_wanted(graph.num_predicted, val, folds, final, spread_val)
    masks = Masks.hiding(around, train, val, folds, wanted)
    for fold, masked in zip(final, masks, strict=True):
        viewer.recall(masked, (learned or {}).get(str(fold), {}))
    return predicted(masks, final, viewer, Ensemble.of(heads, shifts), class_offsets)
