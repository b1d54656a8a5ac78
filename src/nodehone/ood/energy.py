"""The energy score (Liu, Wang, Owens and Li, 2020)."""

import numpy as np
from scipy.special import logsumexp

from nodehone.core.errors import InapplicableError
from nodehone.core.method import method
from nodehone.core.parallel import by_rows
from nodehone.core.types import Floats, Positive

_ROUNDING = 1e-3  # admits half precision


@method("energy", "ood")
def energy(raw_logits: Floats, *, temperature: Positive = 1.0) -> Floats:
    """−T ln Σ_c exp(z_c / T). It reads the level of the logits, which a softmax discards."""

    def level(temperature: float) -> Floats:
        return by_rows(lambda rows: logsumexp(rows.astype(float) / temperature, axis=1), raw_logits)

    if np.abs(plain := level(1)).max() < _ROUNDING:
        raise InapplicableError(
            "energy needs true logits, but these are log-probabilities, whose energy is 0 for "
            "every node; pass the output from before the softmax, or use msp or entropy."
        )
    return -temperature * (plain if temperature == 1 else level(temperature))
