"""A clear error for a download that has no pinned checksum and is not what its loader expects."""

import pickle
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nodehone.core.errors import DownloadError

MALFORMED = (
    *(ValueError, LookupError, TypeError, EOFError, RuntimeError, FileNotFoundError),
    *(pickle.UnpicklingError, struct.error, zipfile.BadZipFile, zlib.error),
)


@contextmanager
def parsing(path: Path, expected: str) -> Iterator[None]:
    """Name ``path`` and what it should be if the block cannot make sense of it."""
    try:
        yield
    except MALFORMED as error:
        found = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise DownloadError(
            f"{path} is not {expected}: {found}. Delete it, with its .sha256, to fetch it again; "
            "or save the graph as an .npz and name that as the data set's `file`."
        ) from error
