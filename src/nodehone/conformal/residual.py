"""Absolute residuals."""

import numpy as np

from nodehone.conformal.scores import Band, score
from nodehone.core.traits import Trait
from nodehone.core.types import Floats


@score("residual", traits=(Trait.REGRESSION, Trait.BASELINE))
def residual(values: Floats) -> Band:
    """|y − f|, where f is the first column of ``values``. The interval is f ± the threshold."""
    predicted = values[:, 0].astype(np.float64)
    return Band(predicted, predicted)
