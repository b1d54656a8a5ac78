"""Cutting labels that have a time into periods, of which the last measures."""

import numpy as np

from nodehone.core.errors import InputError
from nodehone.core.problem import Problem
from nodehone.core.roles import Labels
from nodehone.core.types import Floats, Ints
from nodehone.pipeline.periods import NEVER, Periods

_VAL_PERIODS = 4
_FEWEST_BEFORE, _FEWEST_AFTER = 20, 9


def has_order(labels: Labels) -> bool:
    return labels.time is not None and len(labels) > 0 and bool(np.ptp(labels.time))


def latest(labels: Labels, count: int) -> Labels:
    """About ``count`` of the labels. Those of one time stay together."""
    assert labels.time is not None
    times, before = np.unique(np.sort(labels.time), return_index=True)
    allowed = (before >= _FEWEST_BEFORE) & (len(labels) - before >= _FEWEST_AFTER)
    if not allowed.any():
        raise InputError(
            f"`label_time` has no point with {_FEWEST_BEFORE} labels before it to fit and "
            f"{_FEWEST_AFTER} after it to measure; give finer times, label more nodes, or leave "
            "it out."
        )
    start = times[allowed][np.abs(len(labels) - before[allowed] - count).argmin()]
    return labels[labels.time >= start]


def periods_of(problem: Problem, val: Ints, test: Ints, test_start: float = np.inf) -> Periods:
    """Period 0 has the training labels that came first, and the next four the labels ``val``.

    The last has the nodes ``test``, all labels from ``test_start`` on, and the nodes to score. So
    those see what the test nodes see.
    """
    labels, val_times = problem.labels, problem.labels_of(val).time
    assert labels.time is not None
    assert val_times is not None
    starts = _starts(val_times)
    of_label = starts.searchsorted(labels.time, "right")
    of_label[(labels.time <= starts.min(initial=np.inf)) & ~np.isin(labels.index, val)] = 0
    last = len(starts) + 1
    of_label[np.isin(labels.index, test) | (labels.time >= test_start)] = last
    of_row = np.full(problem.num_nodes, last)
    of_row[problem.role("train")] = 0
    of_row[labels.index] = of_label
    if labels.group is not None:
        ends = np.zeros(labels.group.max() + 1, np.int64)
        np.maximum.at(ends, labels.group, of_label)
        of_label = ends[labels.group]
    waits = np.full(problem.num_nodes, NEVER)
    waits[labels.index] = np.where(of_label == last, NEVER, of_label)
    return Periods(of_row, waits)


def _starts(times: Floats) -> Floats:
    ascending = np.sort(times)
    return np.unique(
        ascending[np.arange(_VAL_PERIODS * (len(times) > 0)) * len(times) // _VAL_PERIODS]
    )
