"""Scoring a pipeline's prediction against true labels."""

from collections.abc import Callable, Iterable
from functools import partial

from nodehone import metrics
from nodehone.core.roles import Labels
from nodehone.core.types import Array, Floats
from nodehone.pipeline.objectives import FOR_TWO_CLASSES, OBJECTIVES
from nodehone.pipeline.output import Output

_OF_VALUES = ("rmse", "r2")
# What is stored of every refined or calibrated prediction.
STANDARD = (*OBJECTIVES, "r2")

_BINNED: dict[str, Callable[[Floats, Array], float]] = {
    **{f"ece{bins}": partial(metrics.ece, bins=bins) for bins in (15, 20)},
    "ece15_floor": lambda probs, _: metrics.ece_floor(probs, 15),
    "ece20_floor": lambda probs, _: metrics.ece_floor(probs, 20),
}


def measure(output: Output, truth: Labels, names: Iterable[str] = STANDARD) -> dict[str, float]:
    """Those of the metrics ``names`` that suit the prediction, on the nodes of ``truth``."""
    rows, is_values = output.prediction[truth.index], "values" in output.inputs

    def suits(name: str) -> bool:
        ranks_many = name in FOR_TWO_CLASSES and rows.shape[1] != 2
        return (name in _OF_VALUES) == is_values and not ranks_many

    def score(name: str) -> float:
        if name == "flipped":
            return metrics.flipped(rows, output.source.prediction[truth.index])
        return (_BINNED.get(name) or getattr(metrics, name))(rows, truth.values)

    return {name: score(name) for name in names if suits(name)}
