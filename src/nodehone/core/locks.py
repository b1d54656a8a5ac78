"""Locks on open files. The system frees one when its holder dies, so none can go stale."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from nodehone.core.errors import InputError


def lock(file: IO[Any] | int, *, wait: bool, shared: bool = False) -> bool:
    """Lock ``file`` until it is closed; False if another holds it.

    On Windows, and on the cluster file systems that have no locks, nobody is kept out.
    """
    try:
        import fcntl

        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB * (not wait))
    except (ImportError, OSError) as error:
        return not isinstance(error, BlockingIOError)
    return True


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Hold ``folder`` without putting a file there, or refuse if another writer does."""
    with ExitStack() as stack:
        with suppress(PermissionError):  # Windows opens no folder
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            if not lock(descriptor, wait=False):
                raise InputError(
                    f"Another run is writing to {folder}; wait for it, or choose another `out`."
                )
        yield
