"""The family of recurrences that the kernel computes.

    V = anchor_weight·A + neighbor_weight·S·U,    U ← reaction(clip(V))

A is a fixed anchor, and S the symmetrically normalised adjacency matrix.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self


class Reaction(IntEnum):
    """What each row does after it has gathered. With m = ΣV, p = V/m and the strength η:"""

    NONE = 0
    SHARPEN = 1  # m·softmax(ln p + ηp)
    SHARPEN_TO_ONE = 2  # softmax(ln p + ηp)
    SOFTMAX = 3  # softmax(V)
    ADD_SOFTMAX = 4  # V + η·softmax(V)


@dataclass(frozen=True)
class Recurrence:
    """What all trials of a method share."""

    reaction: Reaction = Reaction.NONE
    self_loops: bool = True
    clip: tuple[float, float] | None = None


class Setting(NamedTuple):
    """What one trial chooses."""

    anchor_weight: float
    neighbor_weight: float
    steps: int
    strength: float = 0.0

    @classmethod
    def restarting(cls, restart: float, steps: int, strength: float = 0.0) -> Self:
        """Personalised PageRank: return to the anchor at the rate ``restart``."""
        return cls(restart, 1 - restart, steps, strength)
