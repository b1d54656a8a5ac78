"""What does a distribution shift cost?"""

from typing import Annotated

import numpy as np
from annotated_types import MinLen
from pydantic import Field

from nodehone.core.errors import InputError
from nodehone.core.method import PREDICTION_STAGES
from nodehone.core.roles import Labels
from nodehone.core.types import Floats
from nodehone.metrics.calibration import ece
from nodehone.metrics.classification import accuracy, brier, nll
from nodehone.study.bench import Bench
from nodehone.study.schema import BackboneChoice, Choice, Experiment
from nodehone.study.task import Entrant, task


class ShiftExperiment(Experiment):
    split: Choice = Choice(name="concept")
    backbones: Annotated[list[BackboneChoice], MinLen(1)] = Field([BackboneChoice(name="gcn")])


def _check(entrant: Entrant, experiment: Experiment) -> None:
    if entrant.split.exchangeable:
        raise InputError(
            f'the split "{entrant.split.name}" has no shift; use "covariate" or "concept", or the '
            "task refine."
        )


@task(
    "shift",
    stages=PREDICTION_STAGES,
    metrics=("accuracy", "id_accuracy", "brier", "ece15", "shifted_validation"),
    recipe="erm",
    schema=ShiftExperiment,
    check=_check,
)
def evaluate(bench: Bench) -> None:
    """``test`` is shifted. Splits with an ``id_test`` also give the accuracy without the shift."""
    split = bench.split
    unshifted = "id_val" in split.extra and np.array_equal(split.val, split.extra["id_val"])
    for cell in bench.cells():
        probs = cell.final_probs()
        cell.add_metrics("val", _scores(probs, bench.labels("val")))
        test = _scores(probs, bench.labels("test")) | {"shifted_validation": float(not unshifted)}
        if "id_test" in split.extra:
            truth = bench.labels("id_test")
            test["id_accuracy"] = accuracy(probs[truth.index], truth.values)
            test["accuracy_drop"] = test["id_accuracy"] - test["accuracy"]
        cell.add_metrics("test", test)


def _scores(probs: Floats, truth: Labels) -> dict[str, float]:
    pair = (probs[truth.index], truth.values)
    return {**{f.__name__: f(*pair) for f in (accuracy, nll, brier)}, "ece15": ece(*pair, 15)}
