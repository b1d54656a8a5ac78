"""Writing files whole or not at all, and naming them safely."""

import hashlib
import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a hidden sibling of ``path`` that takes its place only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{threading.get_native_id()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def data_files(folder: Path) -> list[Path]:
    """The parts of a table that is stored as a folder, without its writer's markers."""
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(folder / path for path in found if not any(p[0] in "._" for p in path.parts))


def sha256_of(path: Path) -> str:
    """The SHA-256 of a file, or of a folder's :func:`data_files`, in hex."""
    if path.is_dir():
        parts = (f"{part.relative_to(path)} {sha256_of(part)}" for part in data_files(path))
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*content: Any) -> str:
    """A short name for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def slug(text: str) -> str:
    """A file name for ``text``. Different texts get different names, whatever the file system."""
    plain = re.sub(r"[^a-z0-9_+-]+", "_", text.lower())[:60].lstrip("-")
    if plain and plain == text:
        return plain
    return f"{plain}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"
