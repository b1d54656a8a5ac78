"""How much the readers take. Each limit is checked before the memory for it is asked for."""

from nodehone.core.errors import InputError

MAX_BYTES = 16 * 2**30  # of one file, once unpacked
MAX_VALUES = 10**9  # in one table or array; ogbn-products' features are a quarter of it
MAX_CLASSES = 1000


def check_bytes(count: int, where: object) -> None:
    if count > MAX_BYTES:
        raise InputError(
            f"{where} holds more than {MAX_BYTES / 2**30:g} GiB, which is the limit; "
            "pass a part of the graph."
        )


def check_values(count: int, where: object) -> None:
    if count > MAX_VALUES:
        raise InputError(
            f"{where} holds more than {MAX_VALUES:,} values, which is the limit; "
            "pass a part of the graph."
        )
