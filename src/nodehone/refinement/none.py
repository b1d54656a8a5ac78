"""The untouched prediction."""

from nodehone.core.method import UNTOUCHED, refiner
from nodehone.core.traits import Trait
from nodehone.core.types import Floats


@refiner(UNTOUCHED, traits=(Trait.KEEPS_ARGMAX, Trait.BASELINE))
def none(probs: Floats) -> Floats:
    """The backbone's probabilities as they are: the baseline of every comparison."""
    return probs.copy()
