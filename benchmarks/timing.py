"""Timing that gives both sides of a ratio the same threads."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def use_threads(count: int) -> None:
    """Give torch and the kernels ``count`` threads each."""
    import torch

    os.environ["OMP_NUM_THREADS"] = str(count)
    torch.set_num_threads(count)


def timed(work: Callable[[], T], threads: int = 1) -> tuple[float, T]:
    """Seconds and result. One thread is timed by its CPU time, which other load barely moves."""
    clock = time.thread_time if threads == 1 else time.perf_counter
    started = clock()
    result = work()
    return clock() - started, result
