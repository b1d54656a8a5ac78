"""Thresholded prediction sets (Sadinle, Lei and Wasserman, 2019), also called LAC."""

import numpy as np

from nodehone.conformal.scores import score
from nodehone.core.traits import Trait
from nodehone.core.types import Floats


@score("tps", traits=(Trait.BASELINE,))
def tps(probs: Floats) -> Floats:
    """1 − p(y). It gives the smallest sets on average, and covers hard nodes least."""
    return np.subtract(1, probs, dtype=np.float64)
