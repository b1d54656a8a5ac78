"""A user's bytes as text, and ids as programs spell them."""

import re

SPELT_AS_FLOAT = r"-?\d+(\.\d+|(\.\d+)?e[-+]?\d{1,2})"
_FLOAT = re.compile(SPELT_AS_FLOAT, re.A | re.I)


def decoded(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text, and the encoding that gave it. By default editors save Unicode or Windows-1252."""
    from bs4 import UnicodeDammit

    found = UnicodeDammit(data, [encoding] if encoding else [], user_encodings=["utf-8", "cp1252"])
    return found.unicode_markup or "", found.original_encoding or "utf-8"


def plain_integer(text: str) -> str:
    """``12`` for ``12.0`` or ``1.2e1``, as float columns are saved; any other text unchanged."""
    if _FLOAT.fullmatch(text) and (value := float(text)) % 1 == 0 and abs(value) < 2**53:
        return str(int(value))
    return text
