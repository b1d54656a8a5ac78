"""Which nodes fit a neural calibrator, and which stop its training."""

from typing import Literal

import numpy as np

from nodehone.core.errors import InapplicableError
from nodehone.core.roles import Labels

StopOn = Literal["holdout", "train"]

_HELD_OUT = 0.2


def fitting_and_stopping(
    val: Labels, train: Labels | None, stop_on: StopOn, seed: int
) -> tuple[Labels, Labels]:
    """``holdout`` stops on a fifth of the validation nodes and fits on the rest.

    ``train`` is the published rule. It fits on all validation nodes, but training nodes are nearly
    all right, so stopping on them rewards over-confidence.
    """
    if stop_on == "train":
        if train is None:
            raise InapplicableError('stop_on is "train", but no training labels were given.')
        return val, train
    if len(val) == 1:
        return val, val
    order = np.random.default_rng(seed).permutation(np.argsort(val.index))
    held, kept = np.split(order, [max(1, round(_HELD_OUT * len(val)))])
    return val[kept], val[held]
