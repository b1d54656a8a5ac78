"""A user's bytes as text, and ids as programs spell them."""

import math
import re

SPELT_AS_FLOAT = r"-?\d+(\.\d+|,00?|(\.\d+)?e[-+]?\d{1,2})"
_FLOAT = re.compile(SPELT_AS_FLOAT, re.A | re.I)


def decoded(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text, and the encoding that gave it. By default editors save Unicode or Windows-1252."""
    from bs4 import UnicodeDammit

    found = UnicodeDammit(data, [encoding] if encoding else [], user_encodings=["utf-8", "cp1252"])
    return found.unicode_markup or "", found.original_encoding or "utf-8"


def plain_integer(text: str) -> str:
    """``12`` for ``12.0``, ``12,0`` or ``1.2e1``, as floats are saved; other text unchanged."""
    value = float(text.replace(",", ".")) if _FLOAT.fullmatch(text) else math.nan
    return str(int(value)) if value.is_integer() and abs(value) < 2**53 else text
