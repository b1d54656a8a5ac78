"""Files, tables and graph objects, read as ``compare`` reads them and handed on as arrays."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nodehone.api._given import checked_given
from nodehone.core.checks import as_numpy, is_dense, is_table
from nodehone.core.errors import InputError
from nodehone.core.types import Options
from nodehone.data.readers.given import Contents, read_given
from nodehone.data.readers.pyg import is_data
from nodehone.data.readers.reading import ReadingOptions
from nodehone.data.readers.sources import Given
from nodehone.pipeline.user_inputs import Form, checked_prediction

_ROLES = ("train", "val", "calibration", "test")
_OPTIONS = ("columns", "drop_unknown", "unlabelled", "encoding")


def as_arrays(
    prediction: Any, form: Form, given: Options
) -> tuple[Any, Form, Options, dict[str, list[str]], list[str]]:
    """The arguments by row and column of the prediction; the names of those; and any warnings."""
    prediction, given, doubts = _without_idle_indexes(prediction, given)
    # An array means what its argument is called. The kind of anything else is inferred.
    declared = is_dense(prediction) and form != "values" and "kind" not in given
    declared = declared and as_numpy(prediction, "the prediction").shape[1:] > (1,)
    source = _sources(prediction, form, given)
    if declared:
        source = replace(source, predictions=checked_prediction(prediction, form)[1], kind="logits")
    read = read_given(checked_given(source))
    logging.getLogger("nodehone").info("\n".join([read.summary, *read.notes]))

    rows, row_of = read.nodes.of_row, np.argsort(read.nodes.of_row)
    if not declared:
        vector = form == "values" and read.values.shape[1] == 1 and np.ndim(prediction) < 2
        prediction = read.values[rows, 0] if vector else read.values[np.ix_(rows, read.of_column)]
        form = read.kind if read.kind in ("logits", "values") else "probs"
    listed = {f"{role}_index": row_of[nodes] for role, nodes in read.as_listed.items()}
    arrays: Options = {name: index for name, index in listed.items() if name in given}
    if source.labels is not None:
        arrays["labels"] = _labels_by_column(read)[rows]
    if read.graph is not None:
        arrays |= {"edge_index": read.graph.subgraph(rows), "edge_weight": None}
    if read.features is not None:
        arrays["features"] = read.features[rows]
    names = {"nodes": [read.nodes.names[node] for node in rows]} if read.nodes.named else {}
    names |= {"columns": read.columns} if read.columns else {}
    return prediction, form, given | arrays | dict(read.readouts), names, doubts + read.warnings


def _sources(prediction: Any, form: Form, given: Options) -> Given:
    edges, labels = given.get("edge_index"), given.get("labels")
    lists = {role: given[f"{role}_index"] for role in _ROLES if f"{role}_index" in given}
    labels = getattr(edges, "y", None) if labels is None and is_data(edges) else labels
    tables = {name: given[name] for name in ("features", "embeddings") if is_table(given.get(name))}
    features = tables.pop("features", None)
    return Given(
        prediction,
        edges,
        labels if lists.keys() - {"test"} else None,
        train=lists.pop("train", None),
        test=lists.pop("test", None),
        roles=lists,
        features=features,
        kind=given.get("kind"),
        classes=given.get("classes", ()),
        edge_weight=given.get("edge_weight"),
        directed=given.get("directed", False),
        regression=form == "values",
        readouts=tables,
        options=ReadingOptions.of(**{name: given[name] for name in _OPTIONS if name in given}),
    )


def _labels_by_column(read: Contents) -> Any:
    if read.kind == "values":
        return read.labels
    return np.where(read.labels < 0, read.labels, np.argsort(read.of_column)[read.labels])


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
    doubt = f"The index of {' and '.join(idle)} was not used: nodes count by position, from 0."
    return prediction, given | changed, [doubt] if idle else []


def _may_be_ids(column: tuple[Any, "pd.Series[Any]"]) -> bool:
    return column[1].dtype.kind != "f"


def _is_shuffled_from_one(index: "pd.Index[Any]") -> bool:
    return bool(index.isin(range(1, len(index) + 1)).all() and not index.is_monotonic_increasing)


def _numbers_of_nodes(given: Options) -> "pd.Index[Any]":
    """The nodes that arrays of integers mention."""
    found = [np.empty(0, np.int64)]
    for name in ("edge_index", *(f"{role}_index" for role in _ROLES)):
        source = given.get(name)
        if is_dense(source) or isinstance(source, pd.Index | pd.Series):
            try:
                array = as_numpy(source, name)
            except InputError:  # names
                continue
            found += [np.unique(array).astype(np.int64)] * (array.dtype.kind in "iu")
    return pd.Index(np.hstack(found))
