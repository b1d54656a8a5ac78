"""Keeping each validation node's label out of its own row, for refiners that read those labels."""

from collections.abc import Iterator

import numpy as np

from nodehone.core.inputs import Inputs
from nodehone.core.roles import Labels
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Ints, Options

FOLDS = 5
_STRETCHES = 4  # of time, in each fold


def folds_of(nodes: Ints) -> Ints:
    """Each node's fold. It follows from its rank alone, however the nodes are listed."""
    by_rank = derive_rng("folds").permutation(len(nodes)) % FOLDS
    return by_rank[np.argsort(np.argsort(nodes))]


def folds_for(labels: Labels) -> Ints:
    """Each label's fold. A group stays together; failing groups, so does a stretch of time."""
    if labels.group is not None:
        members, sizes = np.unique(labels.group, return_inverse=True, return_counts=True)[1:]
        order = derive_rng("folds").permutation(len(sizes))
        fold_of_group = np.empty(len(sizes), np.int64)
        fold_of_group[order[np.argsort(-sizes[order], kind="stable")]] = np.arange(len(sizes))
        return fold_of_group[members] % FOLDS  # dealt out by size, so that they are about even
    if labels.time is not None:
        ranks = np.argsort(np.lexsort((folds_of(labels.index), labels.time)))
        return ranks * _STRETCHES * FOLDS // max(len(ranks), 1) % FOLDS
    return folds_of(labels.index)


def held_out(inputs: Inputs) -> Iterator[tuple[int, Ints, Inputs]]:
    """Each fold, its nodes, and the inputs without their labels."""
    val, folds = inputs["val"], inputs["folds"]
    for fold in np.unique(folds).tolist():
        rest = val[folds != fold]
        blind = inputs.with_values(val=rest, val_index=rest.index, folds=folds[folds != fold])
        yield fold, val.index[folds == fold], blind


def of_fold(fold: int, params: Options) -> Options:
    """What was learned without ``fold``, named so as to be stored beside the other parameters."""
    return {f"fold{fold}/{name}": value for name, value in params.items()}


def without_fold(fold: int, params: Options) -> Options:
    """The parameters for the nodes of ``fold``."""
    prefix = f"fold{fold}/"
    return params | {n.removeprefix(prefix): v for n, v in params.items() if n.startswith(prefix)}
