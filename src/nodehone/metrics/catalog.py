"""What the database and the report need to know about each metric."""

from dataclasses import dataclass
from typing import Literal

from nodehone.core.registry import Registry


@dataclass(frozen=True)
class Metric:
    """``better`` is None where neither direction is; such a metric is never ranked."""

    name: str
    title: str
    better: Literal["higher", "lower"] | None
    is_rate: bool


METRICS: Registry[Metric] = Registry("metric", "nodehone.metrics")


def describe_metric(
    name: str, title: str, *, better: Literal["higher", "lower"] | None, is_rate: bool = False
) -> None:
    """Register a metric. Rates are stored as fractions and shown as percentages."""
    METRICS.add(name, Metric(name, title, better, is_rate))
