"""What a search maximises or minimises. :mod:`nodehone.pipeline.objectives` has the named ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nodehone.core.roles import Labels
from nodehone.core.types import Array, Floats

ACCURACY = "accuracy"


@dataclass(frozen=True)
class Objective:
    """``score`` takes a method's output for all nodes, and the validation labels.

    Attributes:
        of_rows: The same score of the validation rows alone, their labels and the labels'
            weights, with no checks.
        of_nodes: If the score is a mean over those rows, each row's own term.
    """

    score: Callable[[Any, Labels], float]
    maximize: bool
    name: str = ""
    of_rows: Callable[[Floats, Array, Floats | None], float] | None = None
    of_nodes: Callable[[Floats, Array], Array] | None = None

    def merit(self, value: float) -> float:
        """``value``, signed so that more is better."""
        return value if self.maximize else -value
