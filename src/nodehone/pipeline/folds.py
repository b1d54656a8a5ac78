"""Keeping each validation node's label out of its own row, for refiners that read those labels."""

from collections.abc import Iterator

import numpy as np

from nodehone.core.inputs import Inputs
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Ints, Options

FOLDS = 5


def folds_of(nodes: Ints) -> Ints:
    """Each node's fold. It follows from its rank alone, however the nodes are listed."""
    by_rank = derive_rng("folds").permutation(len(nodes)) % FOLDS
    return by_rank[np.argsort(np.argsort(nodes))]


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
