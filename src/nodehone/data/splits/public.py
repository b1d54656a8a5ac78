"""The splits that come with a data set."""

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.roles import Split
from nodehone.data.splitting import split_kind


@split_kind("public", supplied="public")
def public(dataset: Dataset, number: int, rng: np.random.Generator) -> Split:
    """The data set's own split with this number."""
    return dataset.supplied["public"][number]
