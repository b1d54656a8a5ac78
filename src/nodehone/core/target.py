"""What is predicted for each node: one of some classes, or a value."""

from dataclasses import dataclass
from typing import Self

import numpy as np

UNLABELLED = -1


@dataclass(frozen=True)
class Target:
    """``classes`` holds the name of each class, by its number. A regression has none."""

    classes: tuple[str, ...] = ()

    @classmethod
    def numbered(cls, count: int) -> Self:
        return cls(tuple(map(str, range(count))))

    @property
    def is_values(self) -> bool:
        return not self.classes

    @property
    def unlabelled(self) -> float:
        """What stands for no label, in an array with an entry for every node."""
        return np.nan if self.is_values else UNLABELLED


VALUES = Target()
