"""HTTP requests that wait, retry and resume.

No library that we know resumes in a later run and also checks which version the server sent.
"""

import sys
import time
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from nodehone.core.credentials import redacted

_TIMEOUT_SECONDS = 60
_LONGEST_WAIT_SECONDS = 600
_CHUNK_BYTES = 2**16
_REPORTED_FROM_BYTES = 50_000_000
_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class GarbledError(ValueError):
    """What arrived is not the file, but a second transfer may bring it."""


class Attempts:
    """Decides whether a failure is worth another try, and waits for that."""

    def __init__(self, retries: int) -> None:
        self._retries = retries
        self._failures = 0
        self._most_bytes = 0

    def wait_or_raise(self, error: Exception, received_bytes: int = 0) -> None:
        """A transfer that got further than any before it uses up no retry."""
        self._failures = 0 if received_bytes > self._most_bytes else self._failures + 1
        self._most_bytes = max(self._most_bytes, received_bytes)
        response = error.response if isinstance(error, requests.HTTPError) else None
        seconds = 2.0**self._failures
        if response is not None:
            if response.status_code < 500 and response.status_code not in _PASSING:
                raise error
            with suppress(KeyError, InvalidHeader):
                seconds = Retry().parse_retry_after(response.headers["Retry-After"])
        if seconds > _LONGEST_WAIT_SECONDS:
            raise OSError(f"{error}; the server asks to wait {seconds / 60:.0f} minutes") from error
        if self._failures > self._retries:
            raise error
        print(redacted(f"Trying again in {seconds:.0f} s: {error}"), file=sys.stderr)
        time.sleep(seconds)


def read_optional(url: str, attempts: Attempts) -> bytes:
    """A small file, or nothing if it is absent. Object stores say that with a 403."""
    while True:
        try:
            response = requests.get(url, timeout=_TIMEOUT_SECONDS)
            if response.status_code in (HTTPStatus.NOT_FOUND, HTTPStatus.FORBIDDEN):
                return b""
            response.raise_for_status()
            return response.content
        except requests.RequestException as error:
            attempts.wait_or_raise(error)


def version_note(partial: Path) -> Path:
    """It says of which version of the remote file ``partial`` is the beginning."""
    return partial.with_name(f"{partial.name}.version")


def complete(partial: Path, url: str, *, checked_later: bool) -> None:
    """Bring the rest of ``url`` into ``partial``, or all of it if the two might not fit together.

    A server without versions is trusted to resume only if the whole is ``checked_later``.
    """
    size = -1
    while not _append(partial, url, checked_later):  # a server may cap the length of a range
        if partial.stat().st_size <= size:
            raise requests.ConnectionError("the server sends only a part of it")
        size = partial.stat().st_size


def _append(partial: Path, url: str, checked_later: bool) -> bool:
    """Make one request, and return whether ``partial`` is now the whole file."""
    note = version_note(partial)
    version = note.read_text(encoding="utf-8") if note.exists() else None
    start = partial.stat().st_size if version or (version == "" and checked_later) else 0
    headers = {"Accept-Encoding": "identity"}  # a range counts the bytes as they are sent
    if start:
        headers |= {"Range": f"bytes={start}-"} | ({"If-Range": version} if version else {})
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        offered, span = _version_of(response), response.headers.get("Content-Range", "")
        # Some servers ignore If-Range, and send a range of whichever version they have.
        fits = not start or offered == version or (not offered and checked_later)
        if start and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            if fits and span.endswith(f"/{start}"):
                return True
            raise GarbledError("it changed during the download")
        response.raise_for_status()
        is_range = response.status_code == HTTPStatus.PARTIAL_CONTENT
        if not is_range:
            start = 0
        elif not (fits and span.startswith(f"bytes {start}-")):
            raise GarbledError("the server sent another version or part of it than was asked for")
        with partial.open("ab" if start else "wb") as file:
            if offered is None:
                note.unlink(missing_ok=True)
            elif not start:
                note.write_text(offered, encoding="utf-8")
            total = start + int(response.headers.get("Content-Length", 0))
            for chunk in response.iter_content(_CHUNK_BYTES):
                file.write(chunk)
                _report(url, file.tell() - len(chunk), file.tell(), total)
            return not is_range or span.endswith(f"/{file.tell()}")


def _version_of(response: requests.Response) -> str | None:
    """It is empty if the server names none, and None if a transfer cannot be resumed at all."""
    headers = response.headers
    if headers.get("Content-Encoding", "identity") != "identity":
        return None
    tag = headers.get("ETag", "W/")  # a weak tag does not promise equal bytes
    return headers.get("Last-Modified", "") if tag.startswith("W/") else tag


def _report(url: str, before: int, now: int, total: int) -> None:
    if total >= _REPORTED_FROM_BYTES and 10 * now // total > 10 * before // total:
        progress = f"Fetched {now / 1e6:,.0f} of {total / 1e6:,.0f} MB of {redacted(url)}"
        print(progress, file=sys.stderr)
