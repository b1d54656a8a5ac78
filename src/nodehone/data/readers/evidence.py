"""Checking one input against another."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from nodehone.core.dataset import labelled
from nodehone.core.errors import InputError
from nodehone.core.text import plain_integer
from nodehone.core.types import Ints
from nodehone.data.readers.classes import without_prefix
from nodehone.data.readers.matrix import Match, Matrix
from nodehone.data.readers.table import ENOUGH_ROWS, Column, Table, is_fractional, is_integer

_FAR_BETTER = 0.15  # in accuracy, and in the mean recall of the classes


def match_with(loaders: Sequence[Callable[[], Any]]) -> Match:
    """How much of a column of ids in the other inputs a column holds; they are read on demand."""

    @cache
    def mentions() -> list[set[str]]:
        samples = [sample for loader in loaders for sample in _samples(loader())]
        whole = [{plain_integer(t) for t in s} for s in samples if not any(map(is_fractional, s))]
        most = max(map(len, whole), default=0)
        return [sample for sample in whole if 2 * len(sample) > most]  # labels and weights repeat

    def match(column: Column) -> float:
        cells = set(column.as_written())
        shares = sorted(len(sample & cells) / len(sample) for sample in mentions())
        return float(np.mean(shares[-2:])) if shares else np.nan

    return match


def _samples(content: Any) -> list[list[str]]:
    if isinstance(content, Table):
        return [content.sample(c)[content.may_hold_header :] for c in range(min(content.width, 20))]
    if isinstance(content, np.ndarray) and content.ndim == 2 and 2 in content.shape:
        return [list(map(str, content.ravel()[:: content.size // 50 + 1].tolist()))]
    return []


def check_every_column_is_a_class(matrix: Matrix, predicted: Ints, labels: Ints) -> None:
    """Among logits, any other number passes for a class. It gives itself away by never being true
    although it is often predicted, or although it alone is never negative."""
    known, names = labelled(labels), matrix.names or []
    if len(names) < 3 or len(known) < ENOUGH_ROWS or all(map(is_integer, without_prefix(names))):
        return
    counts, seen = (np.bincount(c[known], minlength=len(names)) for c in (predicted, labels))
    least, most = np.min(matrix.values, axis=0), np.max(matrix.values, axis=0)
    odd = (least >= 0) & (most > least) & (least[seen > 0] < 0).all()
    if len(stray := np.flatnonzero((seen == 0) & (odd | (counts >= max(10, 0.05 * len(known)))))):
        name = names[stray[0]]
        raise InputError(
            f'{matrix.table.name}: column "{name}" is unlike the other logits, and no label is of '
            "that class. If it is a class, list them all in `classes`; if not, leave it out with "
            f"`columns`, as in ignore={name}."
        )


def class_order_warnings(
    predicted: Ints, labels: Ints, names: Sequence[str], source: str
) -> list[str]:
    """A warning if the labels fit far better with the columns in another order."""
    known, count = labelled(labels), len(names)
    pairs = labels[known] * count + predicted[known]
    confusion = np.bincount(pairs, minlength=count**2).reshape(count, count)
    recall = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    classes, columns = linear_sum_assignment(recall + 1e-9 * np.eye(count), maximize=True)
    now, best = np.trace(confusion), confusion[classes, columns].sum()
    # Some order fits a few labels by luck, and one that favours the common class fits many.
    luck = 2 * np.sqrt(len(known) * np.log(count)) + np.count_nonzero(classes != columns)
    recalled = (recall[classes, columns].sum() - np.trace(recall)) / max(
        recall.any(axis=1).sum(), 1
    )
    if best - now < max(_FAR_BETTER * len(known), luck) or recalled < _FAR_BETTER:
        return []
    order = ",".join(names[c] for c in np.argsort(columns)[:12]) + ",..." * (count > 12)
    return [
        f"The labels fit {source} far better with its classes in the order {order}: "
        f"{best / len(known):.0%} right, against {now / len(known):.0%}. If that is their order, "
        "correct the header, or give it as `classes`."
    ]
