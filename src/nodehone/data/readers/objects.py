"""From an object in memory to a table, or to an array if it has no headings."""

import re
import sys
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from nodehone.core.checks import as_numpy, is_tensor
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.data.readers.cells import TEXT
from nodehone.data.readers.conventions import key_of, rank_of
from nodehone.data.readers.limits import check_count, check_sparse
from nodehone.data.readers.table import Table

_SPARK_VECTOR = ["type", "size", "indices", "values"]
_VECTOR = re.compile(r"(?=.*\.)[\[{(]?\s*-?\d[\d.e+-]*([,;\s]+-?\d[\d.e+-]*)+\s*[\]})]?", re.I)
_CURRENCY = "[ \u00a0]?[$€£¥] ?"
_WITH_UNIT = re.compile(rf"-?{_CURRENCY}[\d.,]+|-?[\d.,]+({_CURRENCY}|\s?%)")


def from_object(source: Any, name: str) -> Any:
    """A sparse matrix keeps its entries as listed, so that repeated edges are not added up."""
    if (networkx := sys.modules.get("networkx")) and isinstance(source, networkx.Graph):
        return _from_networkx(source, name)
    if isinstance(source, Graph):
        return source.adjacency() if source.arcs is None else source.arcs
    if is_tensor(source):
        source = _from_tensor(source, name)
    if sparse.issparse(source):
        check_sparse(source.shape, source.nnz, name)
        return source
    if hasattr(source, "collect_schema") and hasattr(source, "collect"):  # a lazy frame
        source = source.collect()
    if isinstance(source, Mapping):
        cells = [as_numpy(cell, name)[()] if is_tensor(cell) else cell for cell in source.values()]
        source = pd.DataFrame({"node": list(source), "": cells})
    has_fields = isinstance(source, np.ndarray) and source.dtype.names
    if has_fields or isinstance(source, pd.Series | pd.DataFrame | pd.Index):
        return _table(name, (frame := pd.DataFrame(source)).index, list(frame.items()))
    if hasattr(source, "__arrow_c_stream__"):  # of a table's rows, or of one column's cells
        stream = source if isinstance(source, pa.Table) else pa.chunked_array(source)
        is_table = isinstance(stream, pa.Table) or pa.types.is_struct(stream.type)
        return from_arrow(pa.table(stream if is_table else {"0": stream}), name)
    if hasattr(source, "to_pandas"):
        return from_object(source.to_pandas(), name)
    if isinstance(source, np.ma.MaskedArray):
        return np.ma.filled(source.astype(float), np.nan)
    array = np.asarray(list(source) if isinstance(source, Set | Iterator) else source)
    if array.ndim == 0:
        raise TypeError(f"it is a {type(source).__name__}")
    return array


def _from_tensor(tensor: Any, name: str) -> Any:
    if str(tensor.layout) == "torch.strided" or tensor.dim() != 2:
        check_count(tensor.numel(), name)
        return as_numpy(tensor.to_dense(), name)
    entries = tensor.detach().to_sparse_coo()
    places, values = (as_numpy(part, name) for part in (entries._indices(), entries._values()))
    values = values.astype(np.result_type(values, np.float32))  # SciPy has no half precision
    return sparse.coo_array((values, tuple(places)), shape=tensor.shape)


def _from_networkx(graph: Any, name: str) -> Any:
    """Its edges and their attributes, in both directions unless it is directed."""
    if not (edges := list(graph.to_directed(as_view=True).edges(data=True))):
        return np.empty((2, 0), np.int64)
    usual = graph.graph.get("edge_default", {})  # GraphML's <default>
    rows = [usual | more | {"source": source, "target": target} for source, target, more in edges]
    frame = pd.DataFrame(rows).fillna({"weight": 1})
    # igraph numbers its nodes n0, n1, ..., and keeps their ids as names.
    if None not in (names := dict(graph.nodes(data="name"))).values():
        frame = frame.join(frame[["source", "target"]].map(names.get).add_suffix("_name"))
    listed = from_object(pd.Series(list(graph)), name).columns[0]
    return replace(from_object(frame, name), listed_nodes=listed)


def from_arrow(table: pa.Table, name: str) -> Table:
    levels = (table.schema.pandas_metadata or {}).get("index_columns", [])
    stored = [level for level in levels if level in table.column_names]
    index = table.select(stored).to_pandas().index if levels else pd.RangeIndex(len(table))
    columns = zip(table.column_names, table.columns, strict=True)
    return _table(name, index, [column for column in columns if column[0] not in stored])


def _table(name: str, index: Any, columns: list[tuple[Any, Any]]) -> Table:
    """An index other than 0, 1, 2, ... becomes the first column, or the first few."""
    if not (columns and len(index)):
        raise InputError(f"{name} has no rows; fill it in.")
    if index.dtype.kind == "O" or not index.equals(pd.RangeIndex(len(index))):
        titles = [str(title or "") for title in index.names]
        titles = [t if index.nlevels > 1 or rank_of(key_of(t), "node") < 2 else "" for t in titles]
        columns = [*((t, index.get_level_values(n)) for n, t in enumerate(titles)), *columns]
    return Table(name, [as_cells(c) for _, c in columns], [str(k).strip() for k, _ in columns])


def as_cells(values: Any) -> Any:
    """Numbers, truth values and times as they are, vectors as a matrix, and all else as text."""
    is_arrow = isinstance(values, pa.ChunkedArray)
    with suppress(pa.ArrowException, OverflowError, ValueError):  # numbers and text in one column
        cells = values if is_arrow else pa.array(values, from_pandas=True)
        cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
        cells = cells.cast(pa.float32()) if pa.types.is_float16(cells.type) else cells
        if pa.types.is_nested(cells.type) and not isinstance(next(iter(values)), tuple):  # an id
            return _vectors(cells)
        if not pa.types.is_primitive(cells.type) or pa.types.is_null(cells.type):
            return pc.if_else(pc.equal(cells := cells.cast(TEXT), ""), None, cells)
        gaps = cells.is_null(nan_is_null=True)
        return pc.if_else(gaps, None, cells) if gaps.true_count > cells.null_count else cells
    listed = values.to_pylist() if is_arrow else values
    return pa.array((None if pd.isna(cell) is True else str(cell) or None for cell in listed), TEXT)


def with_numbers(table: Table) -> Table:
    """With numbers for each column of texts such as 12.5%, $1,200.50 or [0.1, 0.9]."""
    new = {}
    for column in [column for column in table.columns if column.kind == "text"]:
        if all(map(_WITH_UNIT.fullmatch, column.examples)):
            amounts = pc.replace_substring_regex(column.cells, _CURRENCY, "")
            new[column] = pc.replace_substring_regex(amounts, "[ \u00a0]?%", "e-2")
        elif _VECTOR.match(column.examples[0]):
            lists = pc.split_pattern_regex(pc.utf8_trim(column.cells, "[]{}() \n"), r"[,;\s]+")
            with suppress(ValueError, pa.ArrowException):
                new[column] = _vectors(lists.cast(pa.list_(pa.float64())))
    return replace(table, arrays=[new.get(c, c.cells) for c in table.columns]) if new else table


def _vectors(cells: pa.Array) -> Any:
    """Lists of numbers, or Spark's vectors, of which each may be dense or sparse."""
    is_spark = [field.name for field in getattr(cells.type, "fields", ())] == _SPARK_VECTOR
    lists = cells.field("values") if is_spark else cells
    lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
    values = as_numpy(lists.flatten().to_numpy(zero_copy_only=False), "")
    if is_spark and (size := pc.max(cells.field("size")).as_py()):
        rows = np.repeat(np.arange(len(cells)), lengths)
        places = np.arange(len(values)) - rows.searchsorted(rows)
        places[np.asarray(cells.field("type"))[rows] == 0] = cells.field("indices").flatten()
        return sparse.csr_array((values, (rows, places)), (len(cells), size))
    if not 0 < lengths.min() == lengths.max():
        raise ValueError("the lists differ in length")
    return values.reshape(len(cells), -1)
