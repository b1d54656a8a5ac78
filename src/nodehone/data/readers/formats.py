"""From a file, or an object in memory, to an array or a table. Each format has its library."""

import gzip
import io
import math
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from nodehone.core.errors import InputError
from nodehone.core.files import data_files
from nodehone.core.text import decoded
from nodehone.core.types import Array
from nodehone.data.readers.archives import ARCHIVES, Member, array_in, check_zip, members_of
from nodehone.data.readers.layout import head_of, layout_of
from nodehone.data.readers.limits import check_bytes, check_sparse, check_unpacked, check_values
from nodehone.data.readers.objects import (
    Content,
    as_arrow,
    from_frame,
    from_networkx,
    from_object,
)
from nodehone.data.readers.reading import Reading
from nodehone.data.readers.table import Table
from nodehone.data.readers.text import read_text
from nodehone.data.readers.workbook import sheet_as_text

_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm")
_NOT_READ = {
    **dict.fromkeys((".json", ".jsonl"), "JSON"),
    **dict.fromkeys((".pkl", ".pickle"), "a pickle"),
    ".xls": "an Excel 97 workbook",
    ".ods": "an OpenDocument workbook",
    ".zip": "a ZIP archive",
    ".adjlist": "an adjacency list",
    ".gml": "a GML graph",
    ".gexf": "a GEXF graph",
}
# People give these names to text too, so they count only for a file that is none.
_BINARY = {
    **dict.fromkeys((".h5", ".hdf5", ".h5ad"), "an HDF5 file"),
    **dict.fromkeys((".rds", ".rdata"), "a file of R objects"),
    **dict.fromkeys((".bz2", ".xz", ".zst"), "packed with something other than gzip"),
    **dict.fromkeys((".feather", ".arrow"), "an Arrow file"),
    ".mat": "a MATLAB file",
}
_READ_ERRORS = (
    *(OSError, EOFError, ValueError, LookupError, TypeError, OverflowError, SyntaxError),
    *(RuntimeError, zipfile.BadZipFile, zlib.error, pa.ArrowException),
)


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def are_same(first: Any, second: Any) -> bool:
    """Whether two sources are one table, as an archive of several arrays is not."""
    if not (is_path(first) and is_path(second)):
        return first is second
    paths = {Path(source).expanduser().resolve() for source in (first, second)}
    return len(paths) == 1 and _suffix(paths.pop()) not in ARCHIVES


def name_of(source: Any, argument: str) -> str:
    """What messages call a source: its path, or else the argument that held it."""
    return (
        str(source)
        if is_path(source)
        else getattr(source, "name", argument)
        if isinstance(source, Table)
        else argument
    )


def load(
    source: Any, argument: str, keys: Sequence[str], reading: Reading, *, long_rows: int = 0
) -> Content:
    """The content of ``source``. Of several arrays, it is the first that ``keys`` names.

    See :func:`~nodehone.data.readers.text.read_text` for ``long_rows``.
    """
    if isinstance(source, Table):
        return source
    name = name_of(source, argument)
    several = is_path(source) and _suffix(Path(source)) in (*ARCHIVES, *_WORKBOOKS)
    key = (name if is_path(source) else id(source), name, long_rows, argument if several else None)
    if key not in reading.loaded:
        if is_path(source):
            content = _from_file(
                Path(source).expanduser(), name, argument, keys, reading, long_rows
            )
        else:
            content = from_object(source, name, long_rows)
        reading.loaded[key] = content, source  # which keeps its id from being used again
    return reading.loaded[key][0]


def _from_file(
    path: Path, name: str, argument: str, keys: Sequence[str], reading: Reading, long_rows: int
) -> Content:
    suffix = _suffix(path)
    if path.is_dir():
        with _explained(path):
            _parquet_shape(_parts(path), name)
            return _from_parquet(path, name, long_rows)
    with _opened(path) as file:
        if suffix in ARCHIVES:
            return array_in(file, suffix, keys, name).read()
        if suffix in _PARQUET:
            _parquet_shape([file], name)
            return _from_parquet(file, name, long_rows)
        if suffix in _WORKBOOKS:
            check_zip(file, name)
            text = sheet_as_text(file, name, argument, reading)
            return read_text(text, name, reading, long_rows=long_rows, separators="\t")
        if suffix == ".graphml":
            return _from_graphml(file, name)
        text = _text_in(file, path, reading)
        if suffix == ".mtx" or text.startswith("%%MatrixMarket"):
            return _from_matrix_market(text, name)
        return read_text(text, name, reading, long_rows=long_rows)


def rough_shape(
    path: Path, argument: str, keys: Sequence[str], reading: Reading
) -> tuple[int, ...]:
    """Rows and columns, found cheaply: a text file's header and id column count too."""
    suffix, name = _suffix(path), str(path)
    if path.is_dir():
        with _explained(path):
            return _parquet_shape(_parts(path), name)
    if suffix in (*_WORKBOOKS, ".graphml", ".mtx"):
        content = load(path, argument, keys, reading)
        return (len(content), content.width) if isinstance(content, Table) else content.shape
    with _opened(path) as file:
        if suffix in ARCHIVES:
            return array_in(file, suffix, keys, name).shape
        if suffix in _PARQUET:
            return _parquet_shape([file], name)
        text = _text_in(file, path, reading)
        return text.count("\n"), layout_of(head_of(text))[1]


@contextmanager
def opened_archive(path: Path) -> Iterator[dict[str, Member]]:
    """The arrays of an ``.npz`` file, or of a dict in a ``.pt`` file, by lower-case name."""
    with _opened(path) as file:
        yield members_of(file, _suffix(path), str(path))


def array_beside(source: Any, key: str) -> Array | None:
    """The array ``key``, if ``source`` is the path of an archive that has one."""
    if not is_path(source) or _suffix(Path(source)) not in ARCHIVES:
        return None
    with opened_archive(Path(source).expanduser()) as archive:
        return archive[key].read() if key in archive else None


def as_table(content: Content, name: str) -> Table:
    """An array's columns as a table without a header."""
    if isinstance(content, Table):
        return content
    if not isinstance(content, np.ndarray) or content.ndim not in (1, 2) or not content.size:
        raise InputError(f"{name} has shape {list(content.shape)}; pass a dense list or table.")
    return Table(name, [as_arrow(column) for column in content.reshape(len(content), -1).T])


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, unpacked as they are read if it is gzipped."""
    with _explained(path):
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}; correct the path.")
        if _suffix(path) in _NOT_READ:
            raise _not_read(path, _NOT_READ[_suffix(path)])
        check_bytes(path.stat().st_size, path)
        with path.open("rb") as file:
            if path.suffix.lower() != ".gz":
                yield file
                return
            with gzip.GzipFile(fileobj=file) as unpacked:
                while unpacked.read(2**22):  # it states no size that can be trusted
                    check_unpacked(unpacked.tell(), file.tell(), path)
                unpacked.seek(0)
                yield unpacked  # type: ignore[misc]


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except _READ_ERRORS as error:
        raise _damaged(path, error) from error


def _damaged(name: object, error: Exception) -> InputError:
    return InputError(
        f"{name} cannot be read ({str(error).rstrip('.')}); check that it is whole, and of the "
        "format that its name says."
    )


def _not_read(path: Path, what: str) -> InputError:
    return InputError(
        f"{path} is {what}, which nodehone does not read; save it as CSV, Parquet, .xlsx, .npy, "
        ".npz, .pt, .mtx or GraphML."
    )


def _text_in(file: IO[bytes], path: Path, reading: Reading) -> str:
    asked = reading.options.encoding
    text, encoding = decoded(file.read(), asked)
    if "\0" in text or (asked and encoding != asked):
        if _suffix(path) in _BINARY:
            raise _not_read(path, _BINARY[_suffix(path)])
        line = text.count("\n", 0, text.index("\0")) + 1 if "\0" in text else 0
        raise InputError(
            f"{path} is not text in {asked or 'Unicode or Windows-1252'}"
            f"{f' (line {line} holds a NUL)' if line else ''}; name its `encoding`, or give it the "
            "suffix of its format."
        )
    if not (asked or encoding.startswith("utf")):
        name = encoding.replace("cp125", "Windows-125")
        reading.note(f"{path} was read as {name}; if that is wrong, set `encoding`.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.endswith("\n") else text + "\n"


def _parts(folder: Path) -> list[Path]:
    """The files of a table that Spark or Dask wrote as a folder."""
    parts = data_files(folder)
    if not parts or any(_suffix(part) not in _PARQUET for part in parts):
        raise InputError(f"{folder} is a folder, and not one of Parquet files; name one file.")
    return parts


def _parquet_shape(parts: Sequence[Path | IO[bytes]], name: str) -> tuple[int, int]:
    """A column of lists counts for as many as it holds."""
    files = list(map(pq.read_metadata, parts))
    groups = [file.row_group(n) for file in files for n in range(file.num_row_groups)]
    values = sum(group.column(n).num_values for group in groups for n in range(group.num_columns))
    check_values(values, name)
    check_bytes(sum(group.total_byte_size for group in groups), name)
    rows = sum(file.num_rows for file in files)
    return rows, values // max(rows, 1)


def _from_parquet(source: Path | IO[bytes], name: str, long_rows: int) -> Content:
    table = pq.read_table(source) if isinstance(source, Path) else pq.ParquetFile(source).read()
    # As floats, which is the default beside an empty cell, long ids would lose digits.
    return from_frame(table.to_pandas(integer_object_nulls=True), name, long_rows)


def _from_graphml(file: IO[bytes], name: str) -> Content:
    import networkx

    try:
        return from_networkx(networkx.read_graphml(file), name)
    except networkx.NetworkXException as error:
        raise _damaged(name, error) from error


def _from_matrix_market(text: str, name: str) -> Content:
    from scipy.io import mminfo, mmread

    data = text.encode()
    *shape, entries, layout, _, _ = mminfo(io.BytesIO(data))
    if layout == "array":
        check_values(math.prod(shape), name)
    check_sparse(shape, entries, name)
    if entries > len(data):
        raise ValueError(f"it announces {entries:,} entries, but is too short for them")
    matrix = mmread(io.BytesIO(data))
    return sparse.csr_array(matrix) if sparse.issparse(matrix) else matrix
