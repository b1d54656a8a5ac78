"""The shifted split that comes with a data set."""

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.roles import Split
from nodehone.data.shifting import Validation, validated_on
from nodehone.data.splitting import split_kind


@split_kind("shifted", supplied="shifted", exchangeable=False)
def shifted(
    dataset: Dataset, number: int, rng: np.random.Generator, *, validation: Validation = "shifted"
) -> Split:
    """For data such as ``cbas``, whose features were made to suit one division of the nodes."""
    return validated_on(dataset.supplied["shifted"][number], validation)
