"""A model's output: logits, log-probabilities or probabilities, which may have been rounded."""

from typing import Any, Literal

import numpy as np
from scipy.special import expit, logsumexp, softmax

from nodehone.core.types import Floats
from nodehone.data.readers.matrix import refuse_values
from nodehone.data.readers.reading import Reading, ask
from nodehone.data.readers.table import Column, Columns

Kind = Literal["logits", "log-probabilities", "probabilities"]

_SLACK = 0.02  # of a row's sum, for half precision
_LOG_SLACK = 0.06  # of a row's log-sum-exp, for one decimal
_ROWS = 2000  # that tell what most rows are
_FAR_LESS = 0.85  # of the error as logits, since those of a rare class may all be negative too


def as_predictions(
    scores: Columns, values: Floats, kind: Any, truth: Floats, reading: Reading
) -> tuple[Floats, bool]:
    """Logits or probabilities [N, C], and whether they are logits. One column is the second class.

    For one column, ``truth`` holds the labels of its rows as 0 and 1, in any order, or NaN.
    """
    reading.schema.kind, is_single = kind, values.shape[1] == 1
    found = kind or (_kind_of_one(scores[0], values, truth, reading) if is_single else None)
    found = found or _kind_of(scores, values, reading.fitted.kind)
    said = f"{scores[0].table.name}: read as {found}{' of one of two classes' if is_single else ''}"
    reading.notes.insert(0, said + ("." if kind else "; if that is wrong, set `kind`."))
    if found == "logits":
        refuse_values(scores, values, np.isinf(values), "every logit must be a finite number")
        return np.hstack([np.zeros_like(values), values]) if is_single else values, True
    if is_single:
        probs = _chances(values, reading) if found == "probabilities" else np.exp(values)
        refuse_values(scores, values, (probs < 0) | (probs > 1), "a probability lies from 0 to 1")
        if found == "probabilities" and (probs != values).any():
            reading.note(f"{scores[0].origin} was scaled or cut to lie between 0 and 1.")
        return _unrounded(np.hstack([1 - probs, probs]).astype(np.float64)), False
    values = values.astype(np.float64) if reading.is_old else values  # as its fingerprints were
    if found == "probabilities":
        refuse_values(scores, values, values < 0, "a probability cannot be negative")
        return _unrounded(values), False
    _refuse_row(scores, np.isinf(values).all(axis=1), "gives every class the probability 0")
    return softmax(values, axis=1), False


def _chances(column: Floats, reading: Reading) -> Floats:
    """A regressor that learnt 0 and 1 overshoots a little, and some scores run to 100 or 1,000."""
    is_near = np.abs(column - 0.5).max() <= 1.5 and np.median(np.abs(column - 0.5)) <= 0.5
    scale = 1 if is_near or column.min() < 0 else 100 if column.max() <= 100 else 1000
    reading.schema.scale = scale = max(scale, reading.fitted.scale)
    return (column / scale).clip(0, 1) if is_near else column / scale


def _kind_of_one(score: Column, values: Floats, truth: Floats, reading: Reading) -> str:
    chances, is_within = _chances(values, reading), 0 <= values.min() <= values.max() <= 1
    if (values == np.round(values)).all() and len(np.unique(values)) < 50:
        doubt = f"{score.origin} holds whole numbers, like predicted classes; save probabilities"
        if not is_within:
            raise ask(doubt, {"values": "`regression`"})
        reading.warnings.append(f"{doubt}, or any gain will be overstated.")
    is_negative = values.max() < 0 and not score.headed("logit")
    headed = values.max() <= 0 and "log_p" in str(score.key)
    rival, share = ("log-probabilities", _FAR_LESS) if is_negative else ("probabilities", 1)
    chances, both = np.exp(values) if is_negative else chances, np.column_stack([truth, 1 - truth])
    if not is_within and (reading.is_old or headed or not 0 <= chances.min() <= chances.max() <= 1):
        return "log-probabilities" if headed else "logits"
    if is_within or reading.fitted.kind or np.isnan(truth).all():
        is_logit = is_negative or (score.headed("logit") and not is_within)
        return reading.fitted.kind or ("logits" if is_logit else "probabilities")
    own, other = (np.nanmean((p - both) ** 2, axis=0).min() for p in (chances, expit(values)))
    reading.schema.kind = rival if own <= share * other else "logits"
    return reading.schema.kind


def _kind_of(scores: Columns, values: Floats, fitted: str | None) -> str:
    """What most rows are. A row that is then something else is a fault, not a vote for logits."""
    sums, least = values.sum(axis=1, dtype=np.float64), values.min(axis=1)
    if fitted == "probabilities" and least.min() >= 0:
        return fitted
    slack = min(0.5, max(_SLACK, values.shape[1] * _rounding_unit(values) / 2 + 1e-6))
    silent = (sums == 0) & (least == 0)  # a row of zeros is no opinion
    for total in (1, 100):
        fits = (least >= 0) & (np.abs(sums / total - 1) <= slack)
        if 2 * fits.sum() >= max(np.sum(~silent), 1):
            _refuse_row(scores, ~(fits | silent), "is not a row of probabilities that sum to 1")
            return "probabilities"
    some = values[np.flatnonzero(~silent)[:: len(values) // _ROWS + 1]]
    if np.sum(np.abs(logsumexp(some, axis=1)) <= _LOG_SLACK) > 0.9 * len(some):
        faulty = (np.abs(logsumexp(values, axis=1)) > _LOG_SLACK) & ~silent
        _refuse_row(scores, faulty, "is not a row of log-probabilities")
        return "log-probabilities"
    inside, table = ((some >= 0) & (some <= 1)).all(axis=0), scores[0].table
    for number, column in enumerate(scores if inside.sum() >= max(2, len(scores) - 1) else ()):
        if (np.abs(sums - values[:, number] - 1) <= slack).all():
            way = {"leaving it out": f"`columns` predictions.ignore={column.number + 1}"}
            raise ask(f"{table.name}: the rows sum to 1 without {column.title}", way)
    are_votes = np.unique(some).size > 9 and (np.allclose(sums, sums[0]) or not (some % 1).any())
    if fitted or least.min() < 0 or (values.max() > 1 and not are_votes):
        return "logits"
    row = int(np.abs(sums - 1).argmax())
    doubt = f"{table.place(row)} sums to {sums[row]:.3g}, though no value is negative"
    ways = {"each value's share of its row": "`kind` probabilities", "logits": "`kind` logits"}
    for column in scores if len(scores) == 2 else ():
        ways[f"{column.title} alone"] = f"`columns` predictions.probability={column.number + 1}"
    raise ask(f"{doubt}. If a class's column is missing, add it", ways)


def _refuse_row(scores: Columns, faulty: Any, cause: str) -> None:
    if faulty.any():
        doubt = f"{scores[0].table.place(int(faulty.argmax()))} {cause}, unlike most; correct it"
        raise ask(doubt, {"rescaling each row": "`kind` probabilities"} if "sum" in cause else {})


def _rounding_unit(values: Floats) -> float:
    """0.01 for values saved with two decimals; 0 for whole numbers, or more than six decimals."""
    sample = values[:_ROWS].astype(np.float64)
    sample = sample[np.isfinite(sample)]
    for decimals in range(7):
        if np.allclose(sample, sample.round(decimals), rtol=2e-7, atol=0):
            return 10.0**-decimals if decimals else 0.0
    return 0.0


def _unrounded(values: Floats) -> Floats:
    """Rows that sum to 1. A 0 that came from rounding is small, not impossible."""
    probs: Floats = np.maximum(values, _rounding_unit(values) / (2 * values.shape[1]))
    probs[probs.sum(axis=1) == 0] = 1
    probs /= probs.sum(axis=1, keepdims=True, dtype=np.float64)
    return probs
