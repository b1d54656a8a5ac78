"""A results folder's hidden ``.state``: locks, scratch space, and notes on what has been checked.

None of it is a result. Deleting it costs one round of checksums and one build of the database.
"""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from nodehone.core.errors import InputError
from nodehone.core.files import sha256_of, write_text
from nodehone.core.locks import lock

STATE = ".state"
# The rule that builds the database declares this note as its output. Snakemake deletes a declared
# output before its job, or else copies it aside and back, and neither leaves it whole at all times.
BUILD_NOTE = f"{STATE}/results.json"
_VERSION = 1


def _lock(results: Path, name: str, *, wait: bool) -> IO[str] | None:
    """The open lock file, or ``None`` if it is taken."""
    (results / STATE).mkdir(parents=True, exist_ok=True)
    file = (results / STATE / f"{name}.lock").open("a")
    if lock(file, wait=wait):
        return file
    file.close()
    return None


def claim_folder(results: Path) -> IO[str]:
    """Keep other runs and merges out of ``results`` until the returned file is closed."""
    for pause in (0, 0.5):  # `is_running` holds the lock for an instant
        time.sleep(pause)
        if held := _lock(results, "run", wait=False):
            return held
    raise InputError(f"Another run is writing to {results}; wait for it, or use another folder.")


def is_running(results: Path) -> bool:
    """Whether a run holds ``results``. Asking needs no right to write there."""
    try:
        with (results / STATE / "run.lock").open() as file:
            return not lock(file, wait=False, shared=True)
    except OSError:
        return False


@contextmanager
def scratch_folder(results: Path) -> Iterator[Path]:
    """An empty folder on the results' own disk, for one builder at a time."""
    folder = results / STATE / "scratch"
    held = _lock(results, "build", wait=True)
    assert held is not None
    with held:
        shutil.rmtree(folder, ignore_errors=True)  # what a killed builder left
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def log_of(database: Path) -> Path:
    """DuckDB's write-ahead log."""
    return database.with_name(f"{database.name}.wal")


def signature(path: Path) -> list[int] | None:
    """Something that changes whenever the file does; ``None`` if there is no file."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def note_build(database: Path) -> None:
    built = {"signature": signature(database), "checksum": sha256_of(database)}
    write_note(database.parent / BUILD_NOTE, built)


def changed_since_build(database: Path) -> bool:
    built = read_note(database.parent / BUILD_NOTE)
    if not database.exists() or log_of(database).exists():
        return True
    touched = signature(database) != built.get("signature")
    return touched and sha256_of(database) != built.get("checksum")


def write_note(path: Path, content: dict[str, Any]) -> None:
    write_text(path, json.dumps({"version": _VERSION, "content": content}))


def read_note(path: Path) -> dict[str, Any]:
    """A note only saves work, so one that cannot be read counts as empty."""
    try:
        note = json.loads(path.read_bytes())
        return dict(note["content"]) if note["version"] == _VERSION else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
