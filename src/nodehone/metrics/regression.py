"""How close predicted values come."""

import math
from functools import partial
from typing import Any

import numpy as np

from nodehone.core.checks import as_numpy, checked_matrix, checked_vector
from nodehone.core.types import Floats
from nodehone.metrics.catalog import describe_metric
from nodehone.metrics.classification import checked_weights

describe_metric("rmse", "RMSE", better="lower")
describe_metric("r2", "R²", better="higher")


def _checked(values: Any, labels: Any) -> tuple[Floats, Floats]:
    """The prediction, which is the first column if there are several, and the truth."""
    array = as_numpy(values, "values")
    predicted = checked_matrix(array[:, None] if array.ndim == 1 else array, "values", "[nodes]")
    true = checked_matrix(checked_vector(labels, len(predicted), "labels")[:, None], "labels")
    return predicted[:, 0].astype(np.float64), true[:, 0].astype(np.float64)


def rmse(values: Any, labels: Any, weights: Any = None) -> float:
    """The root of the mean squared error."""
    predicted, true = _checked(values, labels)
    weights = checked_weights(weights, len(true))
    return math.sqrt(np.average(np.square(predicted - true), weights=weights))


def r2(values: Any, labels: Any, weights: Any = None) -> float:
    """The share of the labels' variance that is explained; NaN if they have none."""
    predicted, true = _checked(values, labels)
    mean = partial(np.average, weights=checked_weights(weights, len(true)))
    variance = mean(np.square(true - mean(true)))
    return float(1 - mean(np.square(predicted - true)) / variance) if variance else math.nan
