"""The split of the DSS-GNN paper's calibration study."""

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.errors import InputError
from nodehone.core.roles import Split
from nodehone.core.types import OpenFraction
from nodehone.data.splitting import split_kind

_PUBLISHED_SEEDS = (
    *(1941488137, 4198936517, 983997847, 4023022221, 4019585660),
    *(2108550661, 1648766618, 629014539, 3212139042, 2424918363),
)


@split_kind("class_quota")
def class_quota(
    dataset: Dataset,
    number: int,
    rng: np.random.Generator,
    *,
    train: OpenFraction = 0.6,
    val: OpenFraction = 0.2,
) -> Split:
    """Each class gives ``train``·N/C training nodes, or all it has; ``val``·N others validate.

    Small classes never reach the test set, so its scores do not compare with those of ``random``.
    The first ten splits use the paper's seeds.
    """
    if dataset.target.is_values:
        raise InputError('The split "class_quota" needs classes, but the labels are values.')
    seed = _PUBLISHED_SEEDS[number] if number < len(_PUBLISHED_SEEDS) else rng.integers(2**32)
    state = np.random.RandomState(seed)
    nodes = dataset.labelled
    quota = round(train * len(nodes) / dataset.num_classes)
    classes = (np.flatnonzero(dataset.labels == c) for c in range(dataset.num_classes))
    chosen = np.concatenate(
        [
            members if len(members) < quota else state.permutation(members)[:quota]
            for members in classes
        ]
    )
    others = state.permutation(np.setdiff1d(nodes, chosen))
    held, rest = np.split(others, [round(val * len(nodes))])
    return Split(np.sort(chosen), np.sort(held), np.sort(rest))
