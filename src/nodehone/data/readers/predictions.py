"""A model's output: logits, log-probabilities or probabilities, which may have been rounded."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy.special import logsumexp

from nodehone.core.dataset import dense
from nodehone.core.errors import InputError
from nodehone.core.probability import softmax
from nodehone.core.types import Floats
from nodehone.data.readers.limits import MAX_CLASSES, check_values
from nodehone.data.readers.matrix import Matrix
from nodehone.data.readers.reading import Reading

Kind = Literal["logits", "log-probabilities", "probabilities"]

_SLACK = 0.02  # of a row's sum, for half precision
_LOG_SLACK = 0.06  # of a row's log-sum-exp, for one decimal


@dataclass(frozen=True, eq=False)
class Predictions:
    """``values`` [N, C] are logits if ``kind`` says so, and otherwise probabilities."""

    matrix: Matrix
    values: Floats
    kind: Kind


def as_predictions(matrix: Matrix, reading: Reading, kind: Kind | None = None) -> Predictions:
    """A single column is taken as the second of two classes."""
    name, width = matrix.table.name, matrix.values.shape[1]
    if width > MAX_CLASSES:
        raise InputError(
            f"{name} has {width:,} columns, but the limit is {MAX_CLASSES:,} classes; give each "
            "node a row and each class a column."
        )
    check_values(len(matrix.table) * width, name)
    values = dense(matrix.values)
    matrix = replace(matrix, values=values)
    matrix.refuse(np.isnan(values) | (values == np.inf), "every value must be a finite number")
    if width == 1:
        values, found = _two_classes(matrix, values, kind)
    else:
        found = kind or _kind_of(matrix, values)
    reading.note(
        f"{name}: read as {found}"
        + (" of one of two classes" if width == 1 else "")
        + ("." if kind else "; if that is wrong, set `kind`.")
    )
    if found == "probabilities":
        matrix.refuse(np.asarray(matrix.values) < 0, "a probability cannot be negative")
        return Predictions(matrix, _unrounded(values), found)
    if found == "logits":
        matrix.refuse(np.isinf(matrix.values), "every logit must be a finite number")
        return Predictions(matrix, values, found)
    _refuse_row(matrix, np.isinf(values).all(axis=1), "gives every class the probability 0")
    return Predictions(matrix, softmax(values), found)


def _two_classes(matrix: Matrix, column: Floats, kind: Kind | None) -> tuple[Floats, Kind]:
    within = column.min() >= 0 and column.max() <= 1
    if not kind and not within and (column == np.round(column)).all():
        raise InputError(
            f"{matrix.table.name} has one column of whole numbers, like predicted classes; "
            "save the model's logits or probabilities, one column for each class. If they are "
            "values, set `regression`."
        )
    kind = kind or ("probabilities" if within else "logits")
    if kind == "logits":
        return np.hstack([np.zeros_like(column), column]), kind
    probs = column if kind == "probabilities" else np.exp(column)
    matrix.refuse(probs > 1, "a probability cannot exceed 1")
    both = np.hstack([1 - probs, probs])
    with np.errstate(divide="ignore"):
        return (both if kind == "probabilities" else np.log(both)), kind


def _kind_of(matrix: Matrix, values: Floats) -> Kind:
    """What most rows are. A row that is then something else is a fault, not a vote for logits."""
    sums = values.sum(axis=1, dtype=np.float64)
    slack = min(0.5, max(_SLACK, values.shape[1] * _rounding_unit(values) / 2 + 1e-6))
    for total in (1, 100):
        fits = (values.min(axis=1) >= 0) & (np.abs(sums / total - 1) <= slack)
        if fits.mean() >= 0.5:
            _refuse_row(matrix, ~fits, f"is not a row of probabilities that sum to {total}")
            return "probabilities"
    fits = np.abs(logsumexp(values, axis=1)) <= _LOG_SLACK
    if fits.mean() > 0.9:
        _refuse_row(matrix, ~fits, "is not a row of log-probabilities")
        return "log-probabilities"
    name, inside = matrix.table.name, ((values >= 0) & (values <= 1)).all(axis=0)
    if inside.sum() >= max(2, values.shape[1] - 1):
        for column in range(values.shape[1]):
            if (np.abs(sums - values[:, column] - 1) <= slack).all():
                raise InputError(
                    f"{name}: the rows sum to 1 without {matrix.title(column)}; remove it, or "
                    "name the columns of the classes with `classes`."
                )
    if inside.all():
        row = int(np.abs(sums - 1).argmax())
        raise InputError(
            f"{matrix.table.place(row)} sums to {sums[row]:.3g}, though all values lie between 0 "
            "and 1. If a class's column is missing, add it; otherwise set `kind` to "
            "probabilities, which rescales each row, or to logits."
        )
    return "logits"


def _refuse_row(matrix: Matrix, faulty: Any, cause: str) -> None:
    if faulty.any():
        place = matrix.table.place(int(faulty.argmax()))
        raise InputError(f"{place} {cause}, unlike most rows; correct or remove it, or set `kind`.")


def _rounding_unit(values: Floats) -> float:
    """0.01 for values saved with two decimals; 0 for whole numbers, or more than six decimals."""
    sample = values[:2000].astype(np.float64)
    sample = sample[np.isfinite(sample)]
    for decimals in range(7):
        if np.allclose(sample, sample.round(decimals), rtol=2e-7, atol=0):
            return 10.0**-decimals if decimals else 0.0
    return 0.0


def _unrounded(values: Floats) -> Floats:
    """Rows that sum to 1. A 0 that came from rounding is small, not impossible."""
    least = _rounding_unit(values) / (2 * values.shape[1])
    probs = np.maximum(values, least, dtype=np.float64)
    probs[probs.sum(axis=1) == 0] = 1
    probs /= probs.sum(axis=1, keepdims=True)
    return probs
