"""How much the readers take. Each limit is checked before the memory for it is asked for."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from nodehone.core.errors import InputError

MAX_BYTES = 16 * 2**30  # of one file, once unpacked
MAX_VALUES = 10**9  # in one table or array; ogbn-products' features are a quarter of it
MAX_CLASSES = 1000
MAX_COLUMNS = 100_000  # of a text file; the parser's cost grows with each
MAX_CELLS = 2 * 10**7  # of a workbook
# Up to this size a file may be packed any number of times over, and beyond it _MAX_RATIO times.
_FREE_BYTES, _MAX_RATIO = 2**29, 100
# Likewise for a sparse matrix's side, and how many times longer it is than the list of entries.
_FREE_SIDE, _MAX_SIDE_RATIO = 10**6, 1000
_MAX_SPARSE_COLUMNS = 2**24  # hashed features


def check_count(count: int, where: object, limit: int = MAX_VALUES, what: str = "values") -> None:
    if count > limit:
        raise InputError(f"{where} holds more than {limit:,} {what}, the limit; pass a part.")


def check_bytes(count: int, where: object, packed: int = MAX_BYTES) -> None:
    if count > MAX_BYTES:
        raise InputError(f"{where} is over {MAX_BYTES >> 30} GiB, which is the limit; pass a part.")
    if count > max(_FREE_BYTES, _MAX_RATIO * packed):
        raise InputError(
            f"{where} unpacks to more than {_FREE_BYTES // 2**20} MiB and over {_MAX_RATIO} times "
            "its size, which is the limit; if that is meant, save it without compression."
        )


def check_sparse(shape: Sequence[int], entries: int, where: object) -> None:
    """A sparse matrix's shape costs its file nothing, but each row takes memory."""
    check_count(entries, where)
    longest = max(_FREE_SIDE, _MAX_SIDE_RATIO * entries)
    if shape[0] > longest or shape[-1] > max(longest, _MAX_SPARSE_COLUMNS):
        raise InputError(
            f"{where} has shape {list(shape)} but only {entries:,} entries; the limit is "
            f"{_FREE_SIDE:,} rows, or {_MAX_SIDE_RATIO:,} for each entry. Correct its shape."
        )


@contextmanager
def within_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        doubt = f"The inputs need more memory than there is ({str(error) or 'none was left'})"
        raise InputError(f"{doubt}; pass a part of the graph, or use a larger machine.") from None
