"""From a file, or an object in memory, to an array or a table. No file is ever unpickled freely."""

import gzip
import io
import math
import os
import pickle
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from nodehone.core.checks import as_numpy
from nodehone.core.errors import InputError
from nodehone.core.graph import Sparse
from nodehone.core.types import Array
from nodehone.data.readers.limits import check_bytes, check_values
from nodehone.data.readers.table import Table, is_id_name, listed
from nodehone.data.readers.text import layout_of, read_head, read_text

Content: TypeAlias = Table | Array | Sparse

_TORCH = (".pt", ".pth")
_PARQUET = (".parquet", ".pq")
_BINARY = (".npy", ".npz", *_TORCH, *_PARQUET)
_NOT_READ = (".xlsx", ".xls", ".ods", ".pkl", ".pickle", ".json", ".jsonl", ".zip", ".mtx")
_READ_ERRORS = (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error, pa.ArrowException)


@dataclass(frozen=True)
class Member:
    """A named array of an archive, whose shape is known before it is read."""

    shape: tuple[int, ...]
    read: Callable[[], Array]


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def name_of(source: Any, argument: str) -> str:
    """What messages call a source: its path, or else the argument that held it."""
    return str(source) if is_path(source) else argument


def load(
    source: Any, name: str, keys: Sequence[str], notes: list[str], *, pairs: bool = False
) -> Content:
    """The content of ``source``. Of several arrays, it is the first that ``keys`` names."""
    if not is_path(source):
        return _from_memory(source, name)
    path = Path(source).expanduser()
    with _opened(path) as file:
        suffix = _suffix(path)
        if suffix in _PARQUET:
            parquet = pq.ParquetFile(file)
            check_values(parquet.metadata.num_rows * parquet.metadata.num_columns, name)
            return _from_frame(parquet.read().to_pandas(), name)
        if suffix not in _BINARY:
            with _decoded(file, name) as text:
                return read_text(text, name, notes, pairs=pairs)
        members = _members(file, suffix, name)
        if {"format", "shape", "data"} <= members.keys():  # as scipy.sparse.save_npz writes it
            file.seek(0)
            return Sparse(sparse.load_npz(file))
        return _chosen(members, keys, name).read()


def rough_shape(path: Path, keys: Sequence[str]) -> tuple[int, ...]:
    """Rows and columns, found cheaply: a text file's header and id column count too."""
    with _opened(path) as file:
        suffix = _suffix(path)
        if suffix in _PARQUET:
            metadata = pq.read_metadata(file)
            return metadata.num_rows, metadata.num_columns
        if suffix not in _BINARY:
            with _decoded(file, str(path)) as text:
                head = read_head(text)
                return len(head) + sum(1 for _ in text), layout_of(head)[1]
        members = _members(file, suffix, str(path))
        if {"format", "shape", "data"} <= members.keys():
            return tuple(members["shape"].read().tolist())
        return _chosen(members, keys, str(path)).shape


@contextmanager
def opened_archive(path: Path) -> Iterator[dict[str, Member]]:
    """The arrays of an ``.npz`` file, or of a dict in a ``.pt`` file, by lower-case name."""
    with _opened(path) as file:
        yield _members(file, _suffix(path), str(path))


def array_beside(source: Any, key: str) -> Array | None:
    """The array ``key``, if ``source`` is the path of an archive that has one."""
    if not is_path(source):
        return None
    with opened_archive(Path(source).expanduser()) as archive:
        return archive[key].read() if key in archive else None


def as_table(content: Content, name: str) -> Table:
    """An array's columns as a table without a header."""
    if isinstance(content, Table):
        return content
    if not isinstance(content, np.ndarray) or content.ndim not in (1, 2) or not content.size:
        raise InputError(f"{name} has shape {list(content.shape)}; pass a dense list or table.")
    return Table(name, [_arrow(column) for column in content.reshape(len(content), -1).T])


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, unpacked if it is gzipped. A failure within becomes an ``InputError``."""
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}; correct the path.")
    if _suffix(path) in _NOT_READ:
        raise InputError(
            f"{path} is a {_suffix(path)} file, which nodehone does not read; save it as CSV, "
            "Parquet, .npy, .npz or .pt."
        )
    check_bytes(path.stat().st_size, path)
    try:
        if path.suffix.lower() != ".gz":
            with path.open("rb") as file:
                yield file
            return
        with gzip.open(path) as packed, tempfile.TemporaryFile() as unpacked:
            while block := packed.read(2**22):
                check_bytes(unpacked.tell() + len(block), path)
                unpacked.write(block)
            unpacked.seek(0)
            yield unpacked
    except InputError:
        raise
    except _READ_ERRORS as error:
        raise InputError(
            f"{path} cannot be read ({str(error).rstrip('.')}); check that it is whole, and of "
            "the format that its name says."
        ) from error


@contextmanager
def _decoded(file: IO[bytes], name: str) -> Iterator[io.TextIOWrapper]:
    text = io.TextIOWrapper(file, encoding="utf-8-sig")
    try:
        yield text
    except UnicodeDecodeError as error:
        end = file.tell() - len(error.object) + error.start
        file.seek(0)
        line = file.read(end).count(b"\n") + 1
        raise InputError(
            f"{name}, line {line} is not UTF-8 text; save the file as UTF-8 (in a spreadsheet, "
            'as "CSV UTF-8").'
        ) from None


def _members(file: IO[bytes], suffix: str, name: str) -> dict[str, Member]:
    if suffix in _TORCH:
        return _torch_members(file, name)
    if suffix == ".npy":
        return {"": _npy_member(lambda: file, name)}
    archive = zipfile.ZipFile(file)
    return {
        entry.removesuffix(".npy").lower(): _npy_member(partial(archive.open, entry), name)
        for entry in archive.namelist()
        if entry.endswith(".npy")
    }


def _npy_member(open_file: Callable[[], IO[bytes]], name: str) -> Member:
    file, npy = open_file(), np.lib.format
    old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    check_values(math.prod(shape), name)
    check_bytes(math.prod(shape) * dtype.itemsize, name)

    def read() -> Array:
        if dtype.hasobject:
            raise InputError(
                f"{name} holds Python objects, which only unpickling could read; save arrays "
                "of numbers or text, as with .astype(float) or .astype(str)."
            )
        file.seek(0)
        array = npy.read_array(file, allow_pickle=False)
        return array.astype(array.dtype.newbyteorder("="), copy=False)

    return Member(shape, read)


def _torch_members(file: IO[bytes], name: str) -> dict[str, Member]:
    import torch

    try:
        content = torch.load(file, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, LookupError):
        raise InputError(
            f"{name} is damaged, or holds more than tensors, which only unpickling could read; "
            "save a tensor or a dict of tensors, as with torch.save(data.to_dict(), path)."
        ) from None
    named = content if isinstance(content, Mapping) else {"": content}
    return {
        str(key).lower(): Member(tuple(value.shape), partial(_dense_array, value, name))
        for key, value in named.items()
        if isinstance(value, torch.Tensor)
    }


def _dense_array(tensor: Any, name: str) -> Array:
    check_values(tensor.numel(), name)
    return as_numpy(tensor.to_dense(), name)


def _chosen(members: Mapping[str, Member], keys: Sequence[str], name: str) -> Member:
    if len(members) == 1:
        return next(iter(members.values()))
    for key in keys:
        if key in members:
            return members[key]
    raise InputError(
        f'{name} holds {listed(members) or "no array"}; save one array, or name it "{keys[0]}".'
    )


def _from_memory(source: Any, name: str) -> Content:
    if isinstance(source, Mapping):
        return _from_frame(pd.DataFrame({"node": list(source), "": list(source.values())}), name)
    if isinstance(source, pd.Series | pd.DataFrame):
        return _from_frame(pd.DataFrame(source), name)
    if sparse.issparse(source):
        return Sparse(source)
    if hasattr(source, "to_dense"):
        return _dense_array(source, name)
    if isinstance(source, set | range | pd.Index):
        source = list(source)
    try:
        return np.asarray(source)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths; pass a full array.") from None


def _from_frame(frame: pd.DataFrame, name: str) -> Table:
    """An index other than 0, 1, 2, ... becomes the first column."""
    if frame.empty:
        raise InputError(f"{name} has no rows; fill it in.")
    header, columns = [], []
    if not frame.index.equals(pd.RangeIndex(len(frame))):
        header.append(str(frame.index.name) if is_id_name(str(frame.index.name)) else "")
        columns.append(_arrow(frame.index.to_flat_index()))
    for title, values in frame.items():
        if isinstance(values.iloc[0], list | np.ndarray):  # a whole row of numbers in each cell
            parts = as_numpy(values.tolist(), f'{name}: column "{title}"').T
            header += [f"{title}_{number}" for number in range(len(parts))]
            columns += map(_arrow, parts)
        else:
            header.append(str(title).strip())
            columns.append(_arrow(values))
    return Table(name, columns, header)


def _arrow(values: Any) -> pa.Array:
    try:
        column = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # numbers and text in one column
        column = pa.array([None if pd.isna(value) else str(value) for value in values])
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_float16(column.type):
        return column.cast(pa.float32())
    numeric = pa.types.is_primitive(column.type) and not pa.types.is_null(column.type)
    return column if numeric else column.cast(pa.large_string())
