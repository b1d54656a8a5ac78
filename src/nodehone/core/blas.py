"""Keeping BLAS on one thread while our own threads use the cores."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

_LOCK, _LIMITS = Lock(), ExitStack()
_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Its threads would compete with ours, and their number would change the order of its sums.

    The setting is the whole process's, so the last thread to leave puts it back.
    """
    global _users
    with _LOCK:
        if not _users:
            _LIMITS.enter_context(threadpool_limits(1, "blas"))
        _users += 1
    try:
        yield
    finally:
        with _LOCK:
            _users -= 1
            if not _users:
                _LIMITS.close()
