"""Splits that come as one mask for each part."""

import numpy as np

from nodehone.core.roles import Split
from nodehone.core.types import Array


def split_from_masks(train: Array, val: Array, test: Array) -> Split:
    return Split(np.flatnonzero(train), np.flatnonzero(val), np.flatnonzero(test))
