"""Files, tables and graph objects, read as ``compare`` reads them but in their own order."""

import logging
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
from nodehone.core.types import Options
from nodehone.data.readers.given import read_problem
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
    logging.getLogger("nodehone").info("\n".join([problem.summary, *problem.notes]))
    problem = replace(problem, is_logits=is_logits) if declared else problem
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
    ids: pd.Index[Any]
    ids = rows = pd.RangeIndex(len(prediction))
    idle = []
    if isinstance(prediction, pd.Series | pd.DataFrame) and not prediction.index.equals(rows):
        ids, numbers = prediction.index, _numbers_of_nodes(given)
        if not numbers.isin(rows).all() or numbers.astype(str).isin(ids.map(str)).all():
            return prediction, given, []
        prediction, idle = prediction.reset_index(drop=True), ["the prediction"]
    elif isinstance(prediction, pd.DataFrame) and any(map(_may_be_ids, prediction.items())):
        return prediction, given, []
    changed = {}
    for name, table in given.items():
        indexed = isinstance(table, pd.Series | pd.DataFrame) and name != "edge_index"
        if not indexed or len(table) != len(rows):
            continue
        if ids is not rows and ids.is_unique and table.index.isin(ids).all():
            changed[name] = table.set_axis(ids.get_indexer(table.index))
        elif not table.index.isin(rows).all() and not _is_shuffled_from_one(table.index):
            changed[name] = table.set_axis(rows)
            idle.append(name)
    warning = f"The index of {' and '.join(idle)} was not used: nodes count by position, from 0."
    return prediction, given | changed, [warning] if idle else []


def _may_be_ids(column: tuple[Any, "pd.Series[Any]"]) -> bool:
    return column[1].dtype.kind != "f"


def _is_shuffled_from_one(index: "pd.Index[Any]") -> bool:
    return bool(index.isin(range(1, len(index) + 1)).all() and not index.is_monotonic_increasing)


def _numbers_of_nodes(given: Options) -> "pd.Index[Any]":
    """The nodes that arrays of integers mention."""
    found = [np.empty(0, np.int64)]
    for name in ("edge_index", *INDICES):
        source = given.get(name)
        if is_dense(source) or isinstance(source, pd.Index | pd.Series):
            try:
                array = as_numpy(source, name)
            except InputError:  # names
                continue
            found += [np.unique(array).astype(np.int64)] * (array.dtype.kind in "iu")
    return pd.Index(np.hstack(found))
