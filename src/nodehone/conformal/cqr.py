"""Conformalised quantile regression (Romano, Patterson and Candès, 2019)."""

import numpy as np

from nodehone.conformal.scores import Band, score
from nodehone.core.errors import InapplicableError
from nodehone.core.traits import Trait
from nodehone.core.types import Floats


@score("cqr", traits=(Trait.REGRESSION, Trait.FEW_LABELS))
def cqr(values: Floats) -> Band:
    """max(low − y, y − high), where low and high are the last two columns of ``values``.

    The threshold is negative where the predicted quantiles were too far apart.
    """
    if values.shape[1] < 2:
        raise InapplicableError(
            "cqr needs a lower and an upper quantile for each node, but the prediction has one "
            'column; pass [nodes, 2], or use "residual".'
        )
    low, high = values[:, -2:].astype(np.float64).T
    return Band(low, high)
