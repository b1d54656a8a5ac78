"""Fetching a data set's files, from upstream or a mirror, and checking them before any use."""

import json
import os
import shutil
import sys
import time
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np
import requests

from nodehone.core.credentials import redacted
from nodehone.core.errors import DownloadError
from nodehone.core.files import sha256_of, write_text
from nodehone.core.locks import lock
from nodehone.data import transfer
from nodehone.data.dgl_file import read_dgl_graph
from nodehone.data.parsing import MALFORMED
from nodehone.data.source import RemoteFile, parse_checksums

_RETRIES = 2
_PARTIAL = ".partial-"
_ABANDONED_AFTER_SECONDS = 7 * 86_400
_IMPOSTORS = {
    (b"<!doctype html", b"<html"): "an HTML page, probably an error or sign-in page",
    (b"version https://git-lfs",): "a Git LFS pointer, and not the file that it stands for",
}


def download(files: Sequence[RemoteFile], folder: Path, mirror: str | None) -> dict[str, str]:
    """Put ``files`` under ``folder`` and return their checksums by path.

    A file must match the upstream checksum if we know one, else the mirror's ``SHA256SUMS``,
    else the checksum recorded when it was first seen. A file that is there is never replaced.
    """
    if mirror and mirror.startswith("file:"):
        mirror = url2pathname(urlparse(mirror).path)
    unpinned = any(file.sha256 is None for file in files)
    listed = _mirror_checksums(mirror) if mirror and unpinned else {}
    checksums, announced = {}, False
    for file in files:
        target = folder / file.path
        record = _record_of(target)
        recorded = record.read_text(encoding="utf-8").strip() if record.exists() else None
        vouched = file.sha256 or listed.get(file.path)
        expected = vouched or recorded
        hint = f" If it has rightly changed, delete {record}." if recorded and not vouched else ""
        fetched = None
        if not target.exists():
            origin = _in_mirror(mirror, file.path) if mirror else file.url
            # The console gets the first of a data set's files, and the job's log the rest.
            print(f"Fetching {redacted(origin)}", file=sys.stdout if announced else sys.stderr)
            announced, fetched = True, _fetch(origin, target, expected, hint)
        try:
            checksums[file.path] = fetched or _checked(target, target, expected)
        except ValueError as fault:
            raise DownloadError(
                f"{target} cannot be used: {fault}. Move it away to have it fetched again.{hint}"
            ) from fault
        if checksums[file.path] != recorded:
            write_text(record, checksums[file.path] + "\n")
    return checksums


def remove_abandoned(files: Iterable[RemoteFile], folder: Path) -> None:
    """Delete the beginnings of files, beside any of ``files``, that nobody resumed for a week."""
    for parent in {(folder / file.path).parent for file in files}:
        for partial in parent.glob(f"{_PARTIAL}*"):
            with suppress(OSError):  # the folder may be shared, and the file another user's
                if time.time() - partial.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                    partial.unlink()


def _record_of(target: Path) -> Path:
    return target.with_name(f"{target.name}.sha256")


def _is_url(location: str) -> bool:
    return urlparse(location).scheme in ("http", "https")


def _in_mirror(mirror: str, path: str) -> str:
    base, mark, query = mirror.partition("?") if _is_url(mirror) else (mirror, "", "")
    return f"{base.rstrip('/')}/{path}{mark}{query}"


def _mirror_checksums(mirror: str) -> dict[str, str]:
    if not _is_url(mirror):
        listing = Path(mirror, "SHA256SUMS")
        return parse_checksums(listing.read_text(encoding="utf-8-sig")) if listing.exists() else {}
    url = _in_mirror(mirror, "SHA256SUMS")
    try:
        content = transfer.read_optional(url, transfer.Attempts(_RETRIES))
    except OSError as error:
        message = f"Could not read {url}: {error}. Check `data_mirror`."
        raise DownloadError(redacted(message)) from None  # the cause quotes the whole URL
    return parse_checksums(content.decode("utf-8-sig", errors="replace"))


def _fetch(origin: str, target: Path, expected: str | None, hint: str) -> str | None:
    """The new file's checksum, or None if another job or the user was quicker."""
    try:
        with _partial_file(target) as partial:
            checksum = None if target.exists() else _fill(partial, origin, target, expected)
            if target.exists():
                return None
            partial.replace(target)
            return checksum
    except (OSError, ValueError) as error:
        raise DownloadError(
            f"Could not get {target.name} from {redacted(f'{origin}: {error}')}. Try again, set "
            f"`data_mirror`, or save the file by hand as {target}.{hint}"
        ) from None  # the cause quotes the whole URL


@contextmanager
def _partial_file(target: Path) -> Iterator[Path]:
    """For one job at a time. It outlives a failure only if a later transfer can resume it."""
    partial = target.with_name(f"{_PARTIAL}{target.name}")
    note = transfer.version_note(partial)
    partial.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with partial.open("ab") as file:
            lock(file, wait=True)
            if not _is_at(file.fileno(), partial):  # its last holder renamed or deleted it
                continue
            try:
                yield partial
            finally:
                held = _is_at(file.fileno(), partial)
                if not (held and note.exists() and partial.stat().st_size):
                    note.unlink(missing_ok=True)
                    if held:
                        partial.unlink()
            return


def _is_at(descriptor: int, path: Path) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(descriptor), path.stat())
    return False


def _fill(partial: Path, origin: str, target: Path, expected: str | None) -> str:
    if not _is_url(origin):
        transfer.version_note(partial).unlink(missing_ok=True)
        shutil.copyfile(origin, partial)
        return _checked(partial, target, expected)
    attempts = transfer.Attempts(_RETRIES)
    while True:
        try:
            transfer.complete(partial, origin, checked_later=expected is not None)
            return _checked(partial, target, expected)
        except requests.RequestException as error:
            attempts.wait_or_raise(error, partial.stat().st_size)
        except ValueError as error:
            os.truncate(partial, 0)
            if not isinstance(error, transfer.GarbledError):
                raise
            attempts.wait_or_raise(error)


def _checked(path: Path, target: Path, expected: str | None) -> str:
    """The checksum of ``path``, or a ``ValueError`` that says why it cannot be ``target``."""
    with path.open("rb") as file:
        start = file.read(512)
    if not start.strip():
        raise ValueError("it is empty")
    for beginnings, impostor in _IMPOSTORS.items():
        if start.lstrip().lower().startswith(beginnings):
            raise ValueError(f"it is {impostor}")
    found = sha256_of(path)
    if expected is None:
        try:
            _parse(path, target.suffix, start)
        except MALFORMED as error:
            raise ValueError(f"it cannot be read as a {target.suffix} file ({error})") from error
    elif found != expected:
        raise transfer.GarbledError(f"its checksum is {found[:12]}…, not {expected[:12]}…")
    return found


def _parse(path: Path, suffix: str, start: bytes) -> None:
    """Read as much as can be read without knowing the data set, and without unpickling."""
    if suffix in (".zip", ".npz") or (suffix == ".pt" and start.startswith(b"PK")):
        with zipfile.ZipFile(path) as archive:
            if member := archive.testzip():
                raise ValueError(f"{member} in it is damaged")
    elif suffix == ".pt" and not start.startswith(b"\x80"):  # torch's format before the zip
        read_dgl_graph(path)
    elif suffix == ".npy":
        np.lib.format.open_memmap(path, mode="r")
    elif suffix == ".json":
        json.loads(path.read_bytes())
