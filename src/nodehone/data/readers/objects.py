"""From an object in memory to an array or a table."""

import sys
from collections.abc import Iterator, Mapping, Set
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from nodehone.core.checks import as_numpy, is_tensor
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph, Sparse
from nodehone.core.types import Array
from nodehone.data.readers.limits import check_sparse, check_values
from nodehone.data.readers.table import Table, is_counting, is_id_name
from nodehone.data.readers.text import adjacency_list_error

Content: TypeAlias = Table | Array | Sparse


def from_object(source: Any, name: str, long_rows: int = 0) -> Content:
    """See :func:`~nodehone.data.readers.text.read_text` for ``long_rows``."""
    try:
        content = _content_of(source, name, long_rows)
    except InputError:
        raise
    except (TypeError, ValueError, LookupError, RuntimeError, pa.ArrowException) as error:
        raise _unreadable(source, name) from error
    if isinstance(content, np.ndarray) and content.ndim == 0:
        raise _unreadable(source, name)
    return content


def _unreadable(source: Any, name: str) -> InputError:
    return InputError(
        f"{name} is a {type(source).__name__} that nodehone cannot read; pass a path, an array, "
        "a tensor, a sparse matrix or a DataFrame."
    )


def _content_of(source: Any, name: str, long_rows: int) -> Content:
    networkx = sys.modules.get("networkx")
    if networkx and isinstance(source, networkx.Graph):
        return from_networkx(source, name)
    if isinstance(source, Graph):
        return source.adjacency() if source.arcs is None else source.arcs
    if sparse.issparse(source):
        return from_sparse(source, name)
    if is_tensor(source):
        return from_tensor(source, name)
    if isinstance(source, Set | Iterator | range | pd.Index):
        source = list(source)
    elif isinstance(source, Mapping):
        if long_rows == 2 and not all(map(np.isscalar, source.values())):
            raise adjacency_list_error(name)
        cells = [as_numpy(cell, name)[()] if is_tensor(cell) else cell for cell in source.values()]
        source = pd.DataFrame({"node": list(source), "": cells})
    elif isinstance(source, np.ma.MaskedArray):
        source = np.ma.filled(source.astype(float), np.nan)
    elif isinstance(source, np.ndarray) and source.dtype.names:
        source = pd.DataFrame(source)
    elif hasattr(source, "to_pandas"):  # Arrow, Polars and their like
        source = source.to_pandas()
    if isinstance(source, pd.Series | pd.DataFrame):
        return from_frame(pd.DataFrame(source), name, long_rows)
    try:
        return np.asarray(source)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths; pass a full array.") from None


def from_sparse(matrix: Any, name: str) -> Sparse:
    check_sparse(matrix.shape, matrix.nnz, name)
    return Sparse(matrix)


def from_tensor(tensor: Any, name: str) -> Array | Sparse:
    if str(tensor.layout) == "torch.strided" or tensor.dim() != 2:
        check_values(tensor.numel(), name)
        return as_numpy(tensor.to_dense(), name)
    entries = tensor.detach().to_sparse_coo().coalesce()
    places, values = (as_numpy(part, name) for part in (entries.indices(), entries.values()))
    values = values.astype(np.result_type(values, np.float32))  # SciPy has no half precision
    return from_sparse(sparse.coo_array((values, tuple(places)), shape=tensor.shape), name)


def from_networkx(graph: Any, name: str) -> Content:
    """Its edges and their attributes, in both directions unless it is directed."""
    edges = list(graph.edges(data=True))
    if not edges:
        return np.empty((2, 0), np.int64)
    if not graph.is_directed():
        edges += [(target, source, attributes) for source, target, attributes in edges]
    rows = [{**more, "source": source, "target": target} for source, target, more in edges]
    return from_frame(pd.DataFrame(rows).fillna({"weight": 1}), name)


def from_frame(frame: pd.DataFrame, name: str, long_rows: int = 0) -> Content:
    """An index other than 0, 1, 2, ... becomes the first column, or the first few."""
    if frame.empty:
        raise InputError(f"{name} has no rows; fill it in.")
    if len(frame) == long_rows == 2 < frame.shape[1] / 2 and is_counting(list(map(str, frame))):
        return frame.to_numpy()
    header, columns = [], []
    if not frame.index.equals(pd.RangeIndex(len(frame))):
        for level, title in enumerate(frame.index.names):
            kept = title and (is_id_name(str(title)) or frame.index.nlevels > 1)
            header.append(str(title) if kept else "")
            columns.append(as_arrow(frame.index.get_level_values(level)))
    for title, values in frame.items():
        if (rows := _rows_of_numbers(values)) is not None:
            header += [f"{title}_{number}" for number in range(rows.shape[1])]
            columns += map(as_arrow, rows.T)
        else:
            header.append(str(title).strip())
            columns.append(as_arrow(values))
    return Table(name, columns, header)


def _rows_of_numbers(values: "pd.Series[Any]") -> Array | None:
    """The cells as a matrix, if each holds a whole row of numbers."""
    if not isinstance(values.iloc[0], list | np.ndarray):
        return None
    try:
        rows = as_numpy(values.tolist(), "")
    except InputError:
        return None
    return rows if rows.ndim == 2 else None


def as_arrow(values: Any) -> pa.Array:
    """Numbers, truth values and times as they are, and all else as text."""
    try:
        column = pa.array(values, from_pandas=True)
        if isinstance(column, pa.ChunkedArray):
            column = column.combine_chunks()
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        if pa.types.is_float16(column.type):
            return column.cast(pa.float32())
        numeric = pa.types.is_primitive(column.type) and not pa.types.is_null(column.type)
        return column if numeric else column.cast(pa.large_string())
    except (pa.ArrowException, OverflowError):  # numbers and text in one column, or lists
        return pa.array(map(_cell_text, values), pa.large_string())


def _cell_text(cell: Any) -> str | None:
    if isinstance(cell, np.ndarray):
        return str(cell.tolist())
    return None if pd.isna(cell) is True else str(cell)
