"""NumPy's and torch's files, whose arrays are measured before they are read. None is unpickled."""

import math
import pickle
import zipfile
from collections.abc import Callable, Mapping
from functools import partial
from typing import IO, Any

import numpy as np
from scipy import sparse

from nodehone.core.errors import InputError, listed
from nodehone.core.types import Array
from nodehone.data.readers.conventions import ARRAYS
from nodehone.data.readers.limits import check_bytes, check_count, check_sparse
from nodehone.data.readers.objects import from_object

ARCHIVES = (".npy", ".npz", ".pt", ".pth")
# The arrays of an archive by name, each of which is read when it is called.
Members = dict[str, Callable[[], Any]]


def check_zip(file: IO[bytes], name: str) -> None:
    """Refuse a ZIP file that unpacks to too much. Its reader stops at the sizes that it states."""
    if zipfile.is_zipfile(file):
        entries = zipfile.ZipFile(file).infolist()
        check_bytes(sum(e.file_size for e in entries), name, sum(e.compress_size for e in entries))
    file.seek(0)


def array_in(file: IO[bytes], suffix: str, argument: str, name: str) -> Any:
    """The only array, or the first that has a usual name for this ``argument``."""
    keys = ARRAYS.get(argument, "*_mask *_index *_idx *").replace("*", argument).split()
    members = members_of(file, suffix, name)
    if {"format", "shape", "data"} <= members.keys():  # as scipy.sparse.save_npz writes it
        check_sparse(members["shape"]().tolist(), members["data"]().size, name)
        file.seek(0)
        matrix = sparse.load_npz(file)
        if hasattr(matrix, "check_format"):  # SciPy's kernels trust the indices
            matrix.check_format(full_check=True)
        return matrix
    if found := [key for key in (members if len(members) == 1 else keys) if key in members]:
        return members[found[0]]()
    raise InputError(f'{name} holds {listed(members) or "no array"}; name one array "{keys[0]}".')


def members_of(file: IO[bytes], suffix: str, name: str) -> Members:
    if suffix == ".npy":
        return {"": _npy_member(file, name)}
    check_zip(file, name)
    if suffix != ".npz":
        return _torch_members(file, name)
    archive = zipfile.ZipFile(file)
    entries = (entry for entry in archive.namelist() if entry.endswith(".npy"))
    return {entry[:-4].lower(): _npy_member(archive.open(entry), name) for entry in entries}


def _npy_member(file: IO[bytes], name: str) -> Callable[[], Array]:
    npy = np.lib.format
    old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    check_count(math.prod(shape), name)
    check_bytes(math.prod(shape) * dtype.itemsize, name)

    def read() -> Array:
        if dtype.hasobject:
            doubt = f"{name} holds Python objects, which only unpickling could read"
            raise InputError(f"{doubt}; save its arrays with .astype(float) or .astype(str).")
        file.seek(0)
        array = npy.read_array(file, allow_pickle=False)
        return array.astype(array.dtype.newbyteorder("="), copy=False)

    return read


def _torch_members(file: IO[bytes], name: str) -> Members:
    import torch

    try:
        content = torch.load(file, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, LookupError):
        raise InputError(
            f"{name} is damaged, or holds more than tensors, which only unpickling could read; "
            "save a tensor or a dict of tensors, as with torch.save(data.to_dict(), path)."
        ) from None
    named = (content if isinstance(content, Mapping) else {"": content}).items()
    return {str(k).lower(): partial(from_object, v, name) for k, v in named if torch.is_tensor(v)}
