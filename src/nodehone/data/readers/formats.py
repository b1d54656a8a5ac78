"""From a file, or an object in memory, to a table. Each format has its library."""

import gzip
import io
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.dataset import dataset
from scipy import sparse
from scipy.io import mminfo, mmread

from nodehone.core.checks import as_numpy
from nodehone.core.errors import InputError
from nodehone.core.files import data_files
from nodehone.core.text import decoded
from nodehone.data.readers.archives import ARCHIVES, Members, array_in, check_zip, members_of
from nodehone.data.readers.conventions import NODE_LISTS, VECTORS
from nodehone.data.readers.limits import check_bytes, check_count, check_sparse
from nodehone.data.readers.objects import as_cells, from_arrow, from_object
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.table import Table
from nodehone.data.readers.text import read_text
from nodehone.data.readers.workbook import sheet_as_text

_PARQUET, _WORKBOOKS = (".parquet", ".pq"), (".xlsx", ".xlsm")
_OF_SEVERAL = (*ARCHIVES, *_WORKBOOKS)
_LONG_ROWS = {"edges": 2} | dict.fromkeys(NODE_LISTS, 1)  # that text may have instead of columns
_SUFFIXES_NOT_READ = r"\.(jsonl?|pkl|pickle|xls|ods|zip|adjlist|gml|gexf|rds|rdata|bz2|xz|zst)"
_STARTS_NOT_READ = {
    rb"MATLAB \d\.\d MAT": "a MATLAB file",
    rb"\x89HDF": "an HDF5 file",
    rb"ARROW1\0": "an Arrow file",
    rb"(?s).{8}DUCK..\0\0": "a DuckDB database",
    rb"SQLite format 3\0": "an SQLite database",
}


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def load(source: Any, argument: str, reading: Reading) -> Table:
    """Of several arrays or sheets, it is the one for ``argument``. Messages call it by its path."""
    if isinstance(source, Table):
        return source
    name, path = (str(source), Path(source).expanduser()) if is_path(source) else (argument, None)
    is_one = _suffix(path) not in _OF_SEVERAL if path else hasattr(type(source), "columns")
    key = (path.resolve() if path else id(source), _LONG_ROWS.get(argument) if is_one else argument)
    sheet = reading.setting(argument, "sheet") if path and _suffix(path) in _WORKBOOKS else None

    def read() -> tuple[Table, Any]:
        with _explained(name, path):
            found = _from_path(path, name, argument, reading) if path else from_object(source, name)
        pa.default_memory_pool().release_unused()
        return _as_table(found, name, argument), source  # so that its id stays taken

    return reading.once(argument, (*key, sheet), read)[0]


def _as_table(found: Any, name: str, argument: str) -> Table:
    """Scores, features and an adjacency matrix are one column of vectors."""
    are_edges, is_dense = argument == "edges", not sparse.issparse(found)
    if isinstance(found, Table):
        if not (are_edges and found.rows == 2 and (found.header or [])[:5] == [*"01234"]):
            return found
        found = np.column_stack(found.arrays)
    if are_edges and is_dense and (not found.size or (found.ndim == 2 and 2 in found.shape)):
        pairs = found.reshape(2, -1) if len(found) == 2 or not found.size else found.T
        return Table(name, list(map(as_cells, pairs)))
    if found.ndim > 2 or 0 in found.shape or not (is_dense or are_edges or argument in VECTORS):
        raise InputError(f"{name} has shape {list(found.shape)}; pass one row for each node.")
    found = found.reshape(found.shape[0], -1)
    if not (are_edges or argument in VECTORS):
        return Table(name, list(map(as_cells, found.T)))
    found = as_numpy(found, name) if is_dense else found if are_edges else sparse.csr_array(found)
    return Table(name, [found])


@contextmanager
def opened_archive(source: Any) -> Iterator[Members]:
    """The arrays of an ``.npz`` or ``.pt`` file by lower-case name, and none of another source."""
    if is_path(source) and _suffix(path := Path(source).expanduser()) in ARCHIVES:
        with _explained(source, path), _opened(path) as file:
            yield members_of(file, _suffix(path), str(source))
    else:
        yield {}


def _from_path(path: Path, name: str, argument: str, reading: Reading) -> Any:
    long_rows = _LONG_ROWS.get(argument, 0)
    if path.is_dir():
        return _from_folder(path, name, reading, long_rows)
    with _opened(path) as file:
        if (suffix := _suffix(path)) in ARCHIVES:
            return array_in(file, suffix, argument, name)
        if suffix in _PARQUET:
            _check_parquet([file], name)
            return from_arrow(pq.ParquetFile(file).read(), name)
        if suffix in _WORKBOOKS:
            check_zip(file, name)
            text = sheet_as_text(file, name, argument, reading)
            return read_text(text, name, reading, long_rows, "\t")
        if suffix == ".graphml":
            import networkx

            return from_object(networkx.read_graphml(file), name)
        text = _text_in(file, path, reading)
    if suffix != ".mtx" and not text.startswith("%%MatrixMarket"):
        return read_text(text, name, reading, long_rows)
    *shape, entries, layout, _, _ = mminfo(io.StringIO(text))
    check_sparse(shape, math.prod(shape) if layout == "array" else entries, name)
    if entries > len(text):
        raise ValueError(f"it announces {entries:,} entries, but is too short for them")
    return mmread(io.StringIO(text))


def _from_folder(folder: Path, name: str, reading: Reading, long_rows: int) -> Table:
    """The parts of one table, as Spark or Dask write them."""
    if any((folder / log).exists() for log in ("_delta_log", ".hoodie")):
        raise InputError(
            f"{name} is a Delta Lake or Hudi table, whose files hold deleted rows too; save its "
            "live rows as Parquet, or in Python pass them as an Arrow table."
        )
    if (parts := data_files(folder)) and all(_suffix(part) in _PARQUET for part in parts):
        _check_parquet(parts, name)
        # Arrow would take the columns from the first part alone.
        schemas = [dataset(folder, partitioning="hive").schema, *map(pq.read_schema, parts)]
        schema = pa.unify_schemas(schemas, promote_options="permissive")
        return from_arrow(dataset(folder, schema, partitioning="hive").to_table(), name)
    if not parts or any(part.parent != folder or "part" not in part.name for part in parts):
        raise InputError(f"{name} is a folder, and not one of a table's parts; name one file.")
    texts: list[str] = []
    for part in parts:
        with _opened(part) as file:
            texts += filter(str.strip, [_text_in(file, part, reading)])
        check_bytes(sum(map(len, texts)), name)
    first = {text[: text.index("\n") + 1] for text in texts}
    header = first.pop() if len(first) == 1 else ""
    return read_text(header + "".join(t[len(header) :] for t in texts), name, reading, long_rows)


def _suffix(path: Path) -> str:
    """``.parquet`` for ``edges.parquet.gzip`` too, which names the packing inside it."""
    return Path(re.sub(r"\.gz$|(?<=\.parquet)\.(gzip|snappy|zstd)$", "", path.name.lower())).suffix


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, unpacked as they are read if it is gzipped."""
    if not path.is_file():
        raise InputError(f"{path} {'is no file' if path.exists() else 'does not exist'}; check it.")
    check_bytes(path.stat().st_size, path)
    with path.open("rb") as file:
        other = [what for start, what in _STARTS_NOT_READ.items() if re.match(start, file.peek(16))]
        if other or re.fullmatch(_SUFFIXES_NOT_READ, _suffix(path)):
            raise InputError(
                f"{path} is {other[0] if other else f'a {_suffix(path)} file'}, which is not read; "
                "save its table as CSV, Parquet, .xlsx, .npy, .npz, .pt, .mtx or GraphML."
            )
        if path.suffix.lower() != ".gz" or file.peek(4).startswith(b"PAR1"):
            yield file
            return
        with gzip.GzipFile(fileobj=file) as unpacked:
            while unpacked.read(2**22):  # it states no size that can be trusted
                check_bytes(unpacked.tell(), path, packed=file.tell())
            unpacked.seek(0)
            yield unpacked  # type: ignore[misc]


@contextmanager
def _explained(name: object, path: Path | None) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has its own for a damaged file
        remedy = "check that it is whole, and of the format that its name says"
        remedy = remedy if path else "pass a path, an array, a sparse matrix or a DataFrame"
        raise InputError(f"{name} cannot be read ({str(error).rstrip('.')}); {remedy}.") from error


def _text_in(file: IO[bytes], path: Path, reading: Reading) -> str:
    text, encoding = decoded(file.read(), reading.options.encoding)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        doubt = f"{path} is not text in {encoding} (line {line} holds a NUL)"
        raise InputError(f"{doubt}; name its `encoding`, or give it the suffix of its format.")
    if not encoding.startswith("utf"):
        reading.note(f"{path} was read as {encoding}; if that is wrong, set `encoding`.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.endswith("\n") else text + "\n"


def _check_parquet(parts: list[Any], name: str) -> None:
    """A column of lists counts for as many values as it holds."""
    groups = [f.row_group(n) for f in map(pq.read_metadata, parts) for n in range(f.num_row_groups)]
    check_count(sum(g.column(n).num_values for g in groups for n in range(g.num_columns)), name)
    check_bytes(sum(group.total_byte_size for group in groups), name)
