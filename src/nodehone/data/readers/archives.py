"""NumPy's and torch's files, whose arrays are measured before they are read. None is unpickled."""

import math
import pickle
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import numpy as np
from scipy import sparse

from nodehone.core.errors import InputError, listed
from nodehone.core.graph import Sparse
from nodehone.core.types import Array
from nodehone.data.readers.limits import check_bytes, check_sparse, check_unpacked, check_values
from nodehone.data.readers.objects import from_tensor

_TORCH = (".pt", ".pth")
ARCHIVES = (".npy", ".npz", *_TORCH)


@dataclass(frozen=True)
class Member:
    """A named array of an archive, whose shape is known before it is read."""

    shape: tuple[int, ...]
    read: Callable[[], Any]


def check_zip(file: IO[bytes], name: str) -> None:
    """Refuse a ZIP file that unpacks to too much. Its reader stops at the sizes that it states."""
    if zipfile.is_zipfile(file):
        entries = zipfile.ZipFile(file).infolist()
        sizes = [sum(e.file_size for e in entries), sum(e.compress_size for e in entries)]
        check_unpacked(sizes[0], sizes[1], name)
    file.seek(0)


def array_in(file: IO[bytes], suffix: str, keys: Sequence[str], name: str) -> Member:
    """The only array, or the first that ``keys`` names."""
    members = members_of(file, suffix, name)
    if not {"format", "shape", "data"} <= members.keys():  # as scipy.sparse.save_npz writes it
        return _chosen(members, keys, name)
    shape = tuple(members["shape"].read().tolist())
    check_sparse(shape, math.prod(members["data"].shape), name)

    def read() -> Sparse:
        file.seek(0)
        matrix = sparse.load_npz(file)
        if hasattr(matrix, "check_format"):  # SciPy's kernels trust the indices
            matrix.check_format(full_check=True)
        return Sparse(matrix)

    return Member(shape, read)


def members_of(file: IO[bytes], suffix: str, name: str) -> dict[str, Member]:
    if suffix != ".npy":
        check_zip(file, name)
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
        str(key).lower(): Member(tuple(value.shape), partial(from_tensor, value, name))
        for key, value in named.items()
        if isinstance(value, torch.Tensor)
    }


def _chosen(members: Mapping[str, Member], keys: Sequence[str], name: str) -> Member:
    if len(members) == 1:
        return next(iter(members.values()))
    for key in keys:
        if key in members:
            return members[key]
    raise InputError(
        f'{name} holds {listed(members) or "no array"}; save one array, or name it "{keys[0]}".'
    )
