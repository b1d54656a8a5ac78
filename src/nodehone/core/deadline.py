"""A time limit that long loops look at. There is none unless a user has asked for one."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_DEADLINE = ContextVar("deadline", default=math.inf)


class OutOfTimeError(Exception):
    """The work was given up at its deadline."""


@contextmanager
def stopping_at(deadline: float) -> Iterator[None]:
    """Within the block, :func:`check_deadline` raises once ``time.monotonic()`` is past this."""
    token = _DEADLINE.set(deadline)
    try:
        yield
    finally:
        _DEADLINE.reset(token)


def check_deadline() -> None:
    if time.monotonic() > _DEADLINE.get():
        raise OutOfTimeError
