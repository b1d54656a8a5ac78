"""Which columns of a table of predictions are the classes' scores."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np

from nodehone.data.readers.matrix import Match, Matrix, is_beside, is_whole, read_matrix
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.table import ENOUGH_ROWS, Table, is_fractional, key_of

KEYS = ("logits", "log_probs", "probs", "probabilities", "predictions", "pred", "out")
_SUMMARY = re.compile(r"confidence|entropy|uncertainty|max_(prob|probability|logit|score)")
_SCORE_OF = re.compile(r"(logit|log_?prob|log_?p|p|prob|proba|probability|score)s?_(?=\w)")
_ROWS, _WIDEST = 200, 50  # of the regression that finds a row's probabilities


def read_scores(
    source: Any, reading: Reading, match: Match, wanted: Sequence[str], taken: Collection[int] = ()
) -> Matrix:
    """Columns named in ``wanted`` are the scores, if the table has them all."""
    choose = partial(_class_columns, wanted=wanted)
    return read_matrix(source, "predictions", (*KEYS, "values"), reading, match, choose, taken)


def headed(table: Table, wanted: Sequence[str]) -> list[int]:
    """The columns with these headings, or none unless the table has them all."""
    folded = {name.casefold() for name in wanted}
    found = table.find(lambda name: name.casefold() in folded)
    return found if len(found) >= len(folded) else []


def _class_columns(table: Table, numeric: list[int], wanted: Sequence[str]) -> list[int]:
    if found := headed(table, wanted):
        return found
    kept = [c for c in numeric if not is_beside(table, c)] or numeric
    keys = list(map(key_of, table.header or [""] * table.width))
    groups = defaultdict(list)
    for column in kept:
        if prefix := _SCORE_OF.match(keys[column]):
            groups[prefix[1]].append(column)
    # Logits and probabilities may be saved side by side, and logits say more.
    if families := [groups[prefix] for prefix in sorted(groups) if len(groups[prefix]) > 1]:
        summing = _summing_to_one(table, kept) if len(families) == 1 else []
        return summing if set(families[0]) <= set(summing) else families[0]
    if summing := _summing_to_one(table, kept):
        return summing
    kept = [c for c in kept if not _SUMMARY.fullmatch(keys[c])] or kept
    whole = [c for c in kept if is_whole(table, c)]
    if len(table) < ENOUGH_ROWS or len(whole) == len(kept):
        return kept
    return [c for c in kept if c not in whole or not _holds_counts(table, c)]


def _holds_counts(table: Table, column: int) -> bool:
    """A constant may be the logit of a reference class, or of one that is masked."""
    values = table.text(column).values
    return len(values) > 1 and not any(map(is_fractional, values))


def _summing_to_one(table: Table, columns: list[int]) -> list[int]:
    """Those of ``columns`` that are a row of probabilities, if any are."""
    if not 1 < len(columns) <= min(_WIDEST, len(table) / 2) or len(table) < ENOUGH_ROWS:
        return []
    rows = np.unique(np.linspace(0, len(table) - 1, _ROWS).astype(np.int64))
    cells = np.array([list(map(_number, table.cells(c, rows))) for c in columns]).T
    cells[:, np.isnan(cells).mean(axis=0) > 0.1] = -1  # scores have no gaps
    cells = cells[np.isfinite(cells).all(axis=1)]
    fit = ((cells >= 0) & (cells <= 1)).all(axis=0)
    if len(cells) < ENOUGH_ROWS / 2 or fit.sum() < 2:
        return []
    chosen = fit & (np.linalg.lstsq(cells * fit, np.ones(len(cells)))[0] > 0.5)
    excess = cells[:, chosen].sum(axis=1) - 1
    if np.abs(excess).max() > 0.02:
        return []
    # A class that is hardly ever likely is lost in the rounding, and adding it does no harm.
    chosen |= fit & (np.abs(excess[:, None] + cells).mean(axis=0) <= np.abs(excess).mean() + 1e-6)
    return [column for column, kept in zip(columns, chosen, strict=True) if kept]


def _number(text: str) -> float:
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.nan
