"""Using all cores. Work is cut by its size alone, so no result depends on their number."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

import numpy as np

from nodehone.core.threads import available_threads
from nodehone.core.types import Array

T = TypeVar("T")
U = TypeVar("U")

_BLOCK_ENTRIES = 2**17  # a block and its temporary arrays stay in the cache


def in_parallel(function: Callable[[T], U], items: Iterable[T]) -> list[U]:
    """``function`` of each item, in their order. It gains only where the GIL is released."""
    items, context = list(items), copy_context()  # which holds any deadline
    if (threads := min(available_threads(), len(items))) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda item: context.copy().run(function, item), items))


@contextmanager
def meanwhile(function: Callable[[], U]) -> Iterator[Callable[[], U]]:
    """Run ``function`` beside the block, which must ask for its result with what it is given."""
    if available_threads() < 2:
        yield function
    else:
        with ThreadPoolExecutor(1) as pool:
            yield pool.submit(copy_context().run, function).result


def blocks(count: int, width: int) -> list[slice]:
    """Slices of ``count`` rows, small enough to hold ``width`` numbers for each in the cache."""
    height = max(1, _BLOCK_ENTRIES // max(width, 1))
    return [slice(start, min(start + height, count)) for start in range(0, count, height)]


def by_rows(function: Callable[..., Array], *arrays: Array) -> Array:
    """``function(*arrays)``, if a row of its result needs only that row of each array.

    It runs a block of rows at a time, so its temporary arrays take no memory to speak of.
    """
    if (size := max(map(np.size, arrays))) <= _BLOCK_ENTRIES:
        return function(*arrays)
    count = len(arrays[0])
    first, *others = blocks(count, size // count)
    start = function(*(array[first] for array in arrays))
    result = np.empty_like(start, shape=(count, *start.shape[1:]))
    result[first] = start

    def fill(rows: slice) -> None:
        result[rows] = function(*(array[rows] for array in arrays))

    in_parallel(fill, others)
    return result
