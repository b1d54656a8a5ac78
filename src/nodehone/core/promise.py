"""Whether the guarantees of a chain's sets and decisions hold."""

from dataclasses import dataclass
from typing import Literal

# How the labelled nodes were chosen. A user can state the first three, or leave it to the check.
RANDOM, BY_CLASS, BY_ATTRIBUTES = "random", "by_class", "by_attributes"
BY_GROUP, BY_TIME, UNKNOWN, AUTO = "by_group", "by_time", "unknown", "auto"
Sampled = Literal["auto", "random", "by_class", "by_attributes"]

AUDIT_SIZE, TO_LABEL = 300, "to_label.csv"  # the random nodes that a remedy asks for


@dataclass(frozen=True)
class Promise:
    """It is computed where the thresholds are set, and stored with them.

    Attributes:
        coverage: Whether a set or interval holds the truth as often as was asked, on average over
            the promised nodes: those that have no label, and are like some that have one.
        error_bound: Whether at most ``max_error`` of the decided nodes among them are wrong.
        reason: Why that is so, as a sentence.
        remedy: What would mend a promise that does not hold, or not for all nodes, as a sentence.
        sampled: How the labels that set the thresholds were chosen.
        training_unknown: Whether nobody has said which labels trained the model.
        wants_audit: Whether the remedy asks for labels of random nodes.
    """

    coverage: bool
    error_bound: bool
    reason: str
    remedy: str = ""
    sampled: str = UNKNOWN
    training_unknown: bool = False
    wants_audit: bool = False

    def __str__(self) -> str:
        return f"{self.reason} {self.remedy}".strip()
