"""A regression's output: a prediction, two quantiles, or all three."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nodehone.core.checks import quantile_order_warning
from nodehone.core.dataset import dense
from nodehone.core.errors import InputError
from nodehone.data.readers.headings import is_label_name, is_prediction_name
from nodehone.data.readers.matrix import Match, Matrix, is_beside, read_matrix
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.scores import KEYS, headed
from nodehone.data.readers.table import Column, Table, is_fractional, is_number, key_of

_CENTRE = re.compile(r"mean|median|estimate|value")
_LOW = re.compile(r"(\w+_)?(lo|low|lower)(_\w+)?")
_HIGH = re.compile(r"(\w+_)?(hi|high|upper)(_\w+)?")
_FEWEST_LEVELS = 5  # of whole numbers that are values, such as ratings
_MOST_CLASSES = 50  # if the predictions are whole too, and so may be predicted classes


def read_values(
    source: Any, reading: Reading, match: Match, wanted: Sequence[str], taken: Collection[int] = ()
) -> Matrix:
    choose = partial(_value_columns, wanted=wanted)
    matrix = read_matrix(source, "predictions", ("values", *KEYS), reading, match, choose, taken)
    if matrix.values.shape[1] > 3:
        raise InputError(
            f"{matrix.table.name} has {matrix.values.shape[1]:,} columns of numbers, but values "
            "take a prediction, a low and a high quantile, or all three; name them in that order "
            "with `columns`, as in score=mean."
        )
    values = dense(matrix.values)
    matrix = replace(matrix, values=values)
    matrix.refuse(~np.isfinite(values), "every value must be a finite number")
    if warning := quantile_order_warning(values, matrix.table.name):
        reading.warnings.append(warning)
    return matrix


def _value_columns(table: Table, numeric: list[int], wanted: Sequence[str]) -> list[int]:
    if found := headed(table, wanted):
        folded = [name.casefold() for name in wanted]
        return sorted(found, key=lambda c: folded.index((table.header or [])[c].casefold()))

    def called(pattern: re.Pattern[str]) -> list[int]:
        return [c for c in table.find(lambda n: bool(pattern.fullmatch(key_of(n)))) if c in numeric]

    centre = [c for c in table.find(is_prediction_name) if c in numeric] or called(_CENTRE)
    ends = called(_LOW) + called(_HIGH)
    if len(centre) <= 1 and len(ends) == 2:
        return centre + ends
    rest = [c for c in numeric if not is_beside(table, c) and c not in table.find(is_label_name)]
    if len(centre) == 1 and len({*rest, *centre}) != 3:
        return centre
    return sorted({*rest, *centre}, key=lambda c: (c not in centre, c)) or numeric


def holds_numbers(column: Column) -> bool:
    sample = column.table.sample(column.number)
    return 2 * sum(map(is_number, sample)) > len(sample) and not column.counts_rows


def are_values(predictions: Matrix, labels: Column) -> bool:
    """Whether the labels are numbers that cannot be the classes of these predictions."""
    numbers = [text for text in labels.values[:1000] if is_number(text) and text != "-1"]
    width, scores = predictions.values.shape[1], dense(predictions.values[:1000, :6])
    if width > 6 or len(numbers) <= max(width, 2) or 2 * len(numbers) < len(labels.values[:1000]):
        return False
    if 2 * sum(map(is_fractional, numbers)) > len(numbers):
        return True
    if (scores.min() >= 0 and scores.max() <= 1) or len(numbers) < max(_FEWEST_LEVELS, width + 2):
        return False
    if (scores == scores.round()).all():
        return len(numbers) > _MOST_CLASSES
    # Quantiles keep their order from row to row, and the logits of classes do not.
    ordered = (scores[:, :, None] < scores[:, None, :]).mean(axis=0).max() > 0.95
    return width == 1 or bool(ordered)
