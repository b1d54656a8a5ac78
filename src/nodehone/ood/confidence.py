"""Scores that read the predicted probabilities alone."""

from scipy.special import entr

from nodehone.core.method import method
from nodehone.core.parallel import by_rows
from nodehone.core.types import Floats


@method("msp", "ood")
def msp(probs: Floats) -> Floats:
    """−max_c p_c (Hendrycks and Gimpel, 2017)."""
    return -probs.max(axis=1)


@method("entropy", "ood")
def entropy(probs: Floats) -> Floats:
    """−Σ_c p_c ln p_c."""
    return by_rows(lambda rows: entr(rows).sum(axis=-1), probs)
