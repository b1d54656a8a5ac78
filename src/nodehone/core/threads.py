"""How many threads compiled code may use."""

import os


def available_threads() -> int:
    """``OMP_NUM_THREADS`` if set, as it is for every job; otherwise the cores we may run on."""
    requested = os.environ.get("OMP_NUM_THREADS", "")
    if requested.isdigit() and int(requested) > 0:
        return int(requested)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
