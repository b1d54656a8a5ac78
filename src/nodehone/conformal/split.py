"""Split conformal prediction: what a score gets when its chain names no other procedure."""

from nodehone.conformal.procedure import NodeWeighted, Procedure, procedure
from nodehone.core.traits import Trait


@procedure("split", traits=(Trait.IGNORES_NODES,))
def split(*, smoothed: bool = False) -> Procedure:
    """Equal weights. The threshold is the ⌈(n + 1)(1 − α)⌉-th lowest of n calibration scores."""
    return NodeWeighted(smoothed=smoothed)
