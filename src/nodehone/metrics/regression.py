"""How close predicted values come."""

import math
from typing import Any

import numpy as np

from nodehone.core.checks import as_numpy, checked_matrix, checked_vector
from nodehone.core.types import Floats
from nodehone.metrics.catalog import describe_metric

describe_metric("rmse", "RMSE", better="lower")
describe_metric("r2", "R²", better="higher")


def _checked(values: Any, labels: Any) -> tuple[Floats, Floats]:
    """The prediction, which is the first column if there are several, and the truth."""
    array = as_numpy(values, "values")
    predicted = checked_matrix(array[:, None] if array.ndim == 1 else array, "values", "[nodes]")
    true = checked_matrix(checked_vector(labels, len(predicted), "labels")[:, None], "labels")
    return predicted[:, 0].astype(np.float64), true[:, 0].astype(np.float64)


def rmse(values: Any, labels: Any) -> float:
    """The root of the mean squared error."""
    predicted, true = _checked(values, labels)
    return math.sqrt(np.square(predicted - true).mean())


def r2(values: Any, labels: Any) -> float:
    """The share of the labels' variance that is explained; NaN if they have none."""
    predicted, true = _checked(values, labels)
    return float(1 - np.square(predicted - true).mean() / true.var()) if true.var() else math.nan
