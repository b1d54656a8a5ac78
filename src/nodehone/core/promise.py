"""Whether the guarantees of a chain's sets and decisions hold."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Promise:
    """It is computed where the thresholds are set, and stored with them.

    Attributes:
        coverage: Whether a set or interval holds the truth as often as was asked, on average over
            the nodes whose labels the model and the chain have not seen.
        error_bound: Whether at most ``max_error`` of the decided nodes among them are wrong.
        reason: Why that is so, as a sentence.
        remedy: What would mend a promise that does not hold, as a sentence.
    """

    coverage: bool
    error_bound: bool
    reason: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.reason} {self.remedy}".strip()
