"""The array file: an ``.npz`` without pickles, with a JSON header that names its format."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from nodehone.core.errors import ArtifactError
from nodehone.core.types import Array
from nodehone.store.versions import check_version, damaged

VERSION = 3  # version 1 had no edge weights or direction, and 2 no types; both read as they are
_HEADER = "header.json"
# Each of these comes from some changed byte of a zip's directory or of an array's header.
_READ_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, TokenError, SyntaxError),
    *(KeyError, ValueError, EOFError, RuntimeError, OSError, OverflowError),
)


def write_arrays(path: Path, kind: str, arrays: Iterable[tuple[str, Array]], **header: Any) -> None:
    """Write arrays one at a time, so that a generator never holds them all in memory."""
    with zipfile.ZipFile(path, "w") as archive:
        # ZipInfo's fixed date makes equal arrays give equal bytes.
        text = json.dumps({"kind": kind, "version": VERSION, **header})
        archive.writestr(zipfile.ZipInfo(_HEADER), text)
        for name, array in arrays:
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


class ArrayFile(Mapping[str, Array]):
    """Reads each array when it is asked for."""

    def __init__(self, path: Path, kind: str) -> None:
        self.path = path
        with self._opened() as archive:
            self.header: dict[str, Any] = json.loads(archive.read(_HEADER))
            members = archive.namelist()
            if min(len(members), 0xFFFF) != _announced_members(path):
                raise ValueError("its directory is cut short")
        self._names = [name.removesuffix(".npy") for name in members if name != _HEADER]
        check_version(path, self.header["version"], VERSION)
        if self.header["kind"] != kind:
            raise ArtifactError(f"{path} holds a {self.header['kind']}; pass a {kind} file.")

    def __getitem__(self, name: str) -> Array:
        if name not in self:
            raise KeyError(name)
        with self._opened() as archive, archive.open(f"{name}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):  # the checksum is compared only at the end
                raise ValueError(f"{name} is longer than its shape")
            return array

    @contextmanager
    def _opened(self) -> Iterator[zipfile.ZipFile]:
        with self.path.open("rb") as file:
            try:
                yield zipfile.ZipFile(file)
            except _READ_ERRORS as error:
                raise damaged(self.path, error) from error

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def names_in(self, group: str) -> list[str]:
        """The names that follow ``group/``."""
        return [name[len(group) + 1 :] for name in self._names if name.startswith(f"{group}/")]

    def group(self, group: str) -> dict[str, Array]:
        return {name: self[f"{group}/{name}"] for name in self.names_in(group)}


def _announced_members(path: Path) -> int:
    """The count in the record that ends a zip file, which ``zipfile`` never checks."""
    with path.open("rb") as file:
        file.seek(-12, os.SEEK_END)
        return int.from_bytes(file.read(2), "little")


def grouped(group: str, arrays: Mapping[str, Array]) -> list[tuple[str, Array]]:
    """Name arrays so that :meth:`ArrayFile.group` gets them back."""
    return [(f"{group}/{name}", array) for name, array in arrays.items()]
