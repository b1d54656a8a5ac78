"""Order in time: a row is made by a step that was fitted on, and is shown, earlier labels only."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nodehone.core.inputs import Inputs
from nodehone.core.method import PREDICTION_SLOTS, Method
from nodehone.core.types import Bools, Ints, Options

PERIODS = "periods"  # the input, and the key of the earlier periods' parameters
NEVER = 2**30
_FEWEST_LABELS = 10


class Periods(NamedTuple):
    """For each node, the period of its row, and that of its label.

    A row sees the labels of earlier periods. The two differ where a group spans periods: all its
    labels then wait for its last, so that none reaches a row of its own group.
    """

    of_row: Ints
    of_label: Ints


def goes_by_period(method: Method, inputs: Inputs) -> bool:
    return PERIODS in inputs and method.slot in PREDICTION_SLOTS and bool(method.roles())


def by_period(inputs: Inputs) -> Iterator[tuple[int, Bools, Inputs]]:
    """Each period, from the first on; its rows; and the inputs with the labels from before it."""
    periods: Periods = inputs[PERIODS]
    for period in np.unique(periods.of_row).tolist():
        earlier = inputs.without(PERIODS, reason="this is one period")
        for role in {"train", "val"} & inputs.providers.keys():
            known = periods.of_label[inputs[role].index] < period
            if known.all():
                continue
            labels, of_val = inputs[role][known], role == "val"
            if len(labels) < (_FEWEST_LABELS if of_val else 1):
                names = (role, f"{role}_index", *["folds"] * of_val)
                earlier = earlier.without(*names, reason="too few of those labels are earlier")
            else:
                earlier = earlier.with_values(**{role: labels, f"{role}_index": labels.index})
                earlier = earlier.with_values(folds=inputs["folds"][known] if of_val else None)
        yield period, periods.of_row == period, earlier


def of_period(period: int, params: Options) -> Options | None:
    """None where too few labels came before it. Later periods have the parameters of the last."""
    return params.get(PERIODS, {}).get(str(period), params)
