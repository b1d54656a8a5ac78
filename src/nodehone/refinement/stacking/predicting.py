"""Every node's row, made from the views and the heads of its fold."""

from collections.abc import Container
from functools import partial

import numpy as np

from nodehone.core.probability import softmax
from nodehone.core.roles import Labels
from nodehone.core.types import Floats, Ints
from nodehone.refinement.stacking.ensemble import NO_FOLD, Ensemble
from nodehone.refinement.stacking.masks import Batch, MaskedGraph, Masks
from nodehone.refinement.stacking.neighbourhoods import first_alone
from nodehone.refinement.stacking.viewer import Viewer

_BATCH_ENTRIES, _BATCH_NODES = 250_000, 20_000


def rows_wanted(
    nodes: int, val: Labels, folds: Ints, which: list[int], spread_val: bool
) -> list[tuple[Ints, Container[int]]]:
    """For each fold in ``which``, its nodes, and the folds that their views hide."""
    fold_of = np.full(nodes, NO_FOLD)
    fold_of[val.index] = folds
    return [(np.flatnonzero(fold_of == fold), [fold] if spread_val else which) for fold in which]


def predicted(
    masks: Masks, folds: list[int], viewer: Viewer, ensemble: Ensemble, offsets: Floats
) -> Floats:
    """The first of ``masks`` are those of ``folds``. Context nodes keep their rows."""
    probs, count = masks.around.probs, masks.around.graph.num_predicted
    refined, height = np.empty(probs.shape), min(_BATCH_ENTRIES // probs.shape[1] + 1, _BATCH_NODES)
    refined[count:] = probs[count:]

    def fill(masked: MaskedGraph, fold: int, start: int) -> None:
        batch = Batch(masked, slice(start, start + height))
        refined[batch.nodes] = softmax(ensemble.logits(viewer.views(batch), fold) + offsets[fold])

    for fold, masked in zip(folds, masks, strict=False):
        first_alone(partial(fill, masked, fold), range(0, len(masked.mask.nodes), height))
    return refined
