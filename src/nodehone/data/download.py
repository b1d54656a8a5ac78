"""Fetching a data set's files, from upstream or a mirror, and checking them before any use."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

import pooch
import requests

from nodehone.core.errors import DownloadError
from nodehone.core.files import atomic_path, sha256_of, write_text
from nodehone.data.source import RemoteFile, parse_checksums

_RETRIES = 2
_TIMEOUT_SECONDS = 60


def download(files: Sequence[RemoteFile], folder: Path, mirror: str | None) -> dict[str, str]:
    """Put ``files`` under ``folder`` and return their checksums by path.

    A file must match the upstream checksum if we know one, else the mirror's ``SHA256SUMS``,
    else the checksum recorded when it was first seen. A matching file is not fetched again.
    """
    if mirror and mirror.startswith("file:"):
        mirror = url2pathname(urlparse(mirror).path)
    unpinned = any(file.sha256 is None for file in files)
    listed = _mirror_checksums(mirror) if mirror and unpinned else {}
    checksums = {}
    for file in files:
        target = folder / file.path
        record = target.with_name(f"{target.name}.sha256")
        expected = file.sha256 or listed.get(file.path)
        if expected is None and record.exists():
            expected = record.read_text(encoding="utf-8").strip()
        origin = f"{mirror.rstrip('/')}/{file.path}" if mirror else file.url
        if not target.exists() or expected not in (None, sha256_of(target)):
            _fetch(origin, target, expected, record)
        checksums[file.path] = sha256_of(target)
        write_text(record, checksums[file.path] + "\n")
    return checksums


def _is_url(location: str) -> bool:
    return urlparse(location).scheme in ("http", "https")


def _mirror_checksums(mirror: str) -> dict[str, str]:
    if not _is_url(mirror):
        listing = Path(mirror, "SHA256SUMS")
        return parse_checksums(listing.read_text(encoding="utf-8-sig")) if listing.exists() else {}
    url = f"{mirror.rstrip('/')}/SHA256SUMS"
    try:
        response = requests.get(url, timeout=_TIMEOUT_SECONDS)
        if response.status_code == requests.codes.not_found:
            return {}
        response.raise_for_status()
    except requests.RequestException as error:
        raise DownloadError(f"Could not read {url}: {error}. Check `data_mirror`.") from error
    return parse_checksums(response.content.decode("utf-8-sig", errors="replace"))


def _fetch(origin: str, target: Path, expected: str | None, record: Path) -> None:
    def transfer(url: str, output: str, _: Any) -> None:
        if _is_url(url):
            show = sys.stderr.isatty()
            pooch.HTTPDownloader(progressbar=show, timeout=_TIMEOUT_SECONDS)(url, output, None)
        else:
            shutil.copyfile(url, output)
        _check_content(Path(output), expected, record)

    print(f"Fetching {origin}", file=sys.stderr)
    pooch.get_logger().setLevel("WARNING")
    try:
        with atomic_path(target) as partial:
            pooch.create(
                path=partial.parent,
                base_url="",
                registry={partial.name: None},
                urls={partial.name: origin},
                retry_if_failed=_RETRIES if _is_url(origin) else 0,
            ).fetch(partial.name, downloader=transfer)
    except (OSError, ValueError) as error:
        raise DownloadError(
            f"Could not get {target.name} from {origin}: {error}. Try again, set `data_mirror`, "
            f"or save the file by hand as {target}."
        ) from error


def _check_content(path: Path, expected: str | None, record: Path) -> None:
    with path.open("rb") as file:
        start = file.read(512).lstrip().lower()
    if not start:
        raise ValueError("it is empty")
    if start.startswith((b"<!doctype html", b"<html")):
        raise ValueError("it is an HTML page, probably an error or sign-in page")
    if expected is not None and (found := sha256_of(path)) != expected:
        hint = f" (if it has rightly changed, delete {record})" if record.exists() else ""
        raise ValueError(f"its checksum is {found[:12]}…, not {expected[:12]}…{hint}")
