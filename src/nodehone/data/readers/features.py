"""Features, of which none may be a label, a split, a row number or a prediction."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from nodehone.core.checks import LARGEST, checked_sparse
from nodehone.core.dataset import all_but, labelled
from nodehone.core.errors import InputError, listed
from nodehone.core.target import Target
from nodehone.core.types import Array, Ints
from nodehone.data.readers.cells import is_number
from nodehone.data.readers.classes import holds_classes, is_missing
from nodehone.data.readers.conventions import SCORES
from nodehone.data.readers.matrix import headings_of, matrix_of, origin_of, refuse_values
from nodehone.data.readers.nodes import Nodes, check_once
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.resolver import Resolver
from nodehone.data.readers.splits import is_split
from nodehone.data.readers.table import ENOUGH_ROWS, Column, truth_of

_MOST_LEVELS, _MOST_DENSE_LEVELS = 1000, 100


def read_features(
    resolver: Resolver, nodes: Nodes, labels: Array, target: Target, wanted: list[str] | None = None
) -> tuple[Any, list[str] | None]:
    """A row for each node, and the headings. A chain reads the ``wanted``, whatever the labels."""
    table, reading, of_row = resolver.table, resolver.reading, resolver.nodes_of_rows(nodes)
    if resolver.ids:
        check_once(of_row, resolver.ids)
        if len(lacking := nodes.ids.take(all_but(len(nodes), of_row))):
            raise InputError(f'{table.name} has no row for the node "{lacking[0]}"; add it.')
    rows = np.argsort(of_row, kind="stable")[np.count_nonzero(of_row < 0) :]
    if wanted and table.header:
        names = {*wanted, *reading.fitted.levels}
        columns = [c for c in table.columns if {c.title, c.heading, f"{c.heading}_0"} & names]
    elif not (columns := [c for c in resolver.chosen("feature") if c not in reading.roles]):
        known = labelled(labels)[: 0 if wanted else 5000]
        columns = [c for c in resolver.free if _is_feature(c, target, numbers_only=reading.is_old)]
        columns = [c for c in columns if not _repeats_labels(c, rows[known], labels[known])]
    # Predictions alone, given as features too, are meant to be.
    columns = columns or [c for c in table.columns if reading.roles.get(c) in SCORES]
    blocks = [_as_numbers(column, reading) for column in columns]
    headings = [name for _, own in blocks for name in own] if table.header else []
    places = {heading: place for place, heading in enumerate(headings)}
    if missing := [name for name in wanted or () if table.header and name not in places]:
        raise InputError(f"{table.name} lacks the feature {listed(missing, 5)}; add it.")
    if not columns:
        raise InputError(f"{resolver.shown}, and no feature; name some, as in `columns` feature=2.")
    resolver.assign("feature", columns)
    values = matrix_of([block for block, _ in blocks], gaps=True)
    if sparse.issparse(values):
        checked_sparse(values, table.name, gaps=True)
    elif not -LARGEST <= values.min() <= values.max() <= LARGEST:
        refuse_values(columns, values, np.abs(values) > LARGEST, "a feature lies within ±1e38")
    if wanted and headings and headings != wanted:
        values, headings = values[:, [places[name] for name in wanted]], wanted
    if wanted and not headings:
        reading.note(f"{table.name} has no headings, and was taken as {listed(wanted, 5)}.")
    reading.count(resolver.name, values.shape[1], origin_of(columns))
    return in_order(values, rows), headings or None


def in_order(values: Any, rows: Ints, columns: Ints | None = None) -> Any:
    """A copy is made only if the order changes, or if Arrow owns the memory."""
    values = values if np.array_equal(rows, np.arange(values.shape[0])) else values[rows]
    values = values if columns is None or (np.diff(columns) > 0).all() else values.take(columns, 1)
    return values if sparse.issparse(values) else np.require(values, requirements=["C", "W"])


def _is_feature(column: Column, target: Target, *, numbers_only: bool) -> bool:
    if column.is_date or (column.key, column.number) == ("", 0):  # or row names
        return False
    if not column.is_discrete:
        is_score = column.is_vector and column.headed(*SCORES) and len(column.table.columns) > 2
        return column.kind in ("vector", "fraction") and not is_score
    # These head the labels in one data set and a feature in the next, so the cells decide.
    follows_x = column.table.columns[column.number - 1].key == "x"
    may_be = column.key in ("class", "category", "seed", "epoch", "", "y" if follows_x else "")
    is_usual = column.headed("label", "class", "train", "val", "test", "run", "row") and not may_be
    if is_usual or is_split(column) or (column.headed("node") and column.variety > 0.9):
        return False
    if column.kind == "whole":
        return not (column.table.rows >= ENOUGH_ROWS and column.counts_rows)
    is_category = 1 < column.distinct <= column.table.rows / 2 and not numbers_only
    return is_category and (column.is_flag or not holds_classes(column, target.classes))


def _as_numbers(column: Column, reading: Reading) -> tuple[Column, list[str]]:
    """A category becomes a column of 0 and 1 for each of its commonest levels."""
    levels = reading.fitted.levels.get(column.title)
    if not levels and column.kind == "truth":
        column = column.holding(pa.array(column.mapped(truth_of, np.float32)))
    words = sum(not (is_missing(text) or is_number(text)) for text in column.examples)
    is_coded = column.kind == "whole" and column.variety < 0.5 and words > 9  # such as 1, 2, 3+
    if not levels and (reading.is_old or not (column.kind == "text" or is_coded)):
        return column, headings_of([column]) or []
    texts, codes = column.encoded
    commonest = [texts[n] for n in np.lexsort((np.array(texts), -np.bincount(codes))) if texts[n]]
    reading.schema.levels[column.title] = levels = levels or sorted(commonest[:_MOST_LEVELS])
    places = pd.Index(levels).get_indexer(pd.Index(texts))[codes]  # -1 picks the row of zeros
    ones = sparse.eye_array(len(levels) + 1, len(levels), dtype=np.float32, format="csr")[places]
    cells = ones if len(levels) > _MOST_DENSE_LEVELS else ones.toarray()
    return column.holding(cells), [f"{column.heading}={level}" for level in levels]


def _repeats_labels(column: Column, rows: Ints, labels: Array) -> bool:
    """Whether it equals the values, or is the same within each class but not for all."""
    if column.is_vector or len(rows) < ENOUGH_ROWS:
        return False
    if labels.dtype.kind == "f":
        values = matrix_of([column], gaps=True)[rows, 0] if column.is_numeric else np.nan
        return np.allclose(values, labels, atol=0)
    is_filled = ~column.holding(cells := column.cells.take(rows)).mapped(is_missing)
    codes = np.asarray(cells.dictionary_encode("encode").indices)[is_filled]
    labels = labels[is_filled]
    common = np.isin(labels, np.flatnonzero(np.bincount(labels) >= ENOUGH_ROWS / 2))
    pairs = np.unique((labels * len(rows) + codes)[common])
    return len(pairs) == len(np.unique(labels[common])) and len(set(pairs % len(rows))) > 1
