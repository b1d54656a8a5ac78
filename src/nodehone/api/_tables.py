"""Files, tables and graph objects, read as ``compare`` reads them but in their own order."""

import logging
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nodehone.api._arguments import INDICES
from nodehone.api._given import given_of
from nodehone.core.checks import as_numpy, is_dense, is_table
from nodehone.core.errors import InputError
from nodehone.core.outputs import Form, checked_output
from nodehone.core.problem import Problem
from nodehone.core.types import Ints, Options
from nodehone.data.readers.cells import as_ids, positions
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.objects import as_cells
from nodehone.data.readers.sources import Given


def problem_of_tables(prediction: Any, form: Form, given: Options) -> Problem:
    """``given`` are the keywords of the function that was called."""
    prediction, given, warnings = _without_idle_indexes(prediction, given)
    # An array means what its argument is called. The kind of anything else is inferred.
    declared = is_dense(prediction) and form != "values" and "kind" not in given
    declared = declared and as_numpy(prediction, "the prediction").shape[1:] > (1,)
    source = _sources(prediction, form, given)
    if declared:
        output, is_logits = checked_output(prediction, form)
        source = replace(source, predictions=output, kind="logits")  # which reads it as it is
    problem = read_problem(source)
    if declared:  # the first note is on the kind
        kind = f"predictions: read as {'logits' if is_logits else 'probabilities'}."
        problem = replace(problem, is_logits=is_logits, notes=[kind, *problem.notes[1:]])
    logging.getLogger("nodehone").info("\n".join([problem.summary, *problem.notes]))
    return replace(problem, warnings=[*warnings, *problem.warnings])


def _sources(prediction: Any, form: Form, given: Options) -> Given:
    edges, labels = given.get("edge_index"), given.get("labels")
    lists = {role: given[key] for key, role in INDICES.items() if key in given}
    tables = {name: given[name] for name in ("features", "embeddings") if is_table(given.get(name))}
    return given_of(
        given,
        predictions=prediction,
        edges=edges,
        labels=labels if lists.keys() - {"test"} else None,
        train=lists.pop("train", None),
        test=lists.pop("test", None),
        roles=lists,
        features=tables.pop("features", None),
        regression=form == "values",
        readouts=tables,
        as_arrays=True,
    )


def _without_idle_indexes(prediction: Any, given: Options) -> tuple[Any, Options, list[str]]:
    """Rows count by position where a pandas index cannot be what the other arguments refer to."""
    if not (is_dense(prediction) or isinstance(prediction, pd.Series | pd.DataFrame)):
        return prediction, given, []
    count, ids, idle = len(prediction), None, []
    rows = pd.RangeIndex(count)
    index = prediction.index if isinstance(prediction, pd.Series | pd.DataFrame) else rows
    if index.dtype.kind == "O" or not index.equals(rows):  # text is slow to compare with numbers
        numbers, ids = _mentioned_rows(given, count), index
        if numbers is None or _places(pd.Index(numbers), ids).min(initial=0) >= 0:
            return prediction, given, []
        prediction, idle = prediction.reset_index(drop=True), ["the prediction"]
    elif isinstance(prediction, pd.DataFrame) and any(t.kind != "f" for t in prediction.dtypes):
        return prediction, given, []  # a column may hold the ids
    changed = {}
    for name, table in given.items():
        indexed = isinstance(table, pd.Series | pd.DataFrame) and name not in (
            "edge_index",
            "links",
        )
        if not indexed or len(table) != count:
            continue
        index = table.index
        if ids is not None and ids.is_unique and (places := _places(index, ids)).min() >= 0:
            changed[name] = table.set_axis(places)
        elif not _is_within(index, 0, count - 1) and (
            index.is_monotonic_increasing or not _is_within(index, 1, count)
        ):
            changed[name] = table.set_axis(rows)
            idle.append(name)
    warning = f"The index of {' and '.join(idle)} was not used: nodes count by position, from 0."
    return prediction, given | changed, [warning] if idle else []


def _places(index: "pd.Index[Any]", among: "pd.Index[Any]") -> Ints:
    """Where each entry is ``among`` the others, or -1. pandas would compare text cell by cell."""
    flat = (each if each.nlevels == 1 else each.to_flat_index().map(str) for each in (index, among))
    return positions(*(as_ids(as_cells(each)) for each in flat))


def _is_within(index: "pd.Index[Any]", least: int, most: int) -> bool:
    return index.dtype.kind in "iuf" and bool(least <= index.min() <= index.max() <= most)


def _mentioned_rows(given: Options, count: int) -> Ints | None:
    """The nodes that arrays of integers mention, unless one is beyond ``count`` rows."""
    is_mentioned = np.zeros(count, bool)
    for name in ("edge_index", *INDICES):
        source = given.get(name)
        is_numeric = isinstance(source, pd.Index | pd.Series) and source.dtype.kind in "iu"
        with suppress(InputError):  # names
            array = as_numpy(source if is_numeric or is_dense(source) else None, name)
            if array.dtype.kind in "iu" and array.size:
                if not 0 <= array.min() <= array.max() < count:
                    return None
                is_mentioned[array] = True
    return np.flatnonzero(is_mentioned)
