"""Users' text, made safe to print."""

# Control characters, and those that reorder the text around them.
_CODES = (*range(32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _CODES}


def escaped(text: str) -> str:
    """``text`` on one line, with all that a terminal would obey spelt out, as in ``\\x1b``."""
    return text.translate(_ESCAPES)


def printable(text: str) -> str:
    """:func:`escaped`, but it keeps its lines."""
    return "\n".join(map(escaped, text.split("\n")))
