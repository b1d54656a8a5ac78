"""What does a distribution shift cost?"""

from typing import Annotated

import numpy as np
from annotated_types import MinLen
from pydantic import Field

from nodehone.core.errors import InputError
from nodehone.core.method import PREDICTION_SLOTS
from nodehone.evaluation.bench import Bench
from nodehone.evaluation.schema import BackboneChoice, Choice, Experiment
from nodehone.evaluation.task import ChainSetup, task
from nodehone.pipeline.measure import STANDARD

_METRICS = (*STANDARD, "ece15")


class ShiftExperiment(Experiment):
    split: Choice = Choice(name="concept")
    backbones: Annotated[list[BackboneChoice], MinLen(1)] = Field([BackboneChoice(name="gcn")])


def _check(setup: ChainSetup, experiment: Experiment) -> None:
    if setup.split.exchangeable:
        raise InputError(
            f'the split "{setup.split.name}" has no shift; use "covariate" or "concept", or the '
            "task refine."
        )


@task(
    "shift",
    slots=PREDICTION_SLOTS,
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
        output = cell.output()
        cell.score(output, _METRICS)
        cell.add_metrics("test", {"shifted_validation": float(not unshifted)})
        if "id_test" in split.extra:
            before = cell.score_unshifted(output, bench.labels("id_test"))
            after = output.at(bench.labels("test")).measure(["accuracy"])["accuracy"]
            cell.add_metrics("test", {"accuracy_drop": before - after})
