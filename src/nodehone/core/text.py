"""A user's bytes as text."""

from charset_normalizer import CharsetMatch, from_bytes

# Short files of numbers give no clue to their language, so only what editors save by default is
# on offer. Any other encoding has to be named.
_USUAL = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decoded(data: bytes, encoding: str | None = None) -> CharsetMatch | None:
    """``str()`` of the result is the text. It is None for bytes that are no text."""
    # Tables are not prose: judged by how messy they look, valid UTF-8 would at times lose.
    return from_bytes(
        data,
        cp_isolation=[encoding] if encoding else _USUAL,
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
