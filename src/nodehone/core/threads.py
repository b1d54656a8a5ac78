"""How many threads compiled code may use, and taking turns with what all threads share."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

# Held while a setting of the whole process is changed and put back: torch's seed, matplotlib's
# style, or the warning filters.
PROCESS_STATE = threading.RLock()


@contextmanager
def ignoring_warnings(category: type[Warning] = Warning) -> Iterator[None]:
    with PROCESS_STATE, warnings.catch_warnings(action="ignore", category=category):
        yield


def available_threads() -> int:
    """``OMP_NUM_THREADS`` if set, as it is for every job; otherwise the cores we may run on."""
    requested = os.environ.get("OMP_NUM_THREADS", "")
    if requested.isdigit() and int(requested) > 0:
        return int(requested)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
