"""The plain readout of a backbone that also has a predictive law of its own."""

from nodehone.core.method import calibrator
from nodehone.core.probability import softmax
from nodehone.core.types import Floats


@calibrator("mean_logit")
def mean_logit(raw_logits: Floats) -> Floats:
    """The softmax of the mean logit, where ``none`` is the mean of the softmax.

    For DSS-GNN this is the readout of the published calibration table, and for G-ΔUQ the
    prediction without its rescaling. For a deterministic backbone it equals ``none``.
    """
    return softmax(raw_logits)
