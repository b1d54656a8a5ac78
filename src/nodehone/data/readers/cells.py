"""Numbers and ids as people and programs spell them, in one cell or a whole Arrow array."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nodehone.core.text import SPELT_AS_FLOAT, plain_integer
from nodehone.core.types import Ints

TEXT = pa.large_string()
# Marks for thousands, each with the decimals that tell it from a decimal mark.
GROUPED = {
    mark: rf"\d{{1,3}}({mark}\d{{3}})+{decimals}"
    for mark, decimals in {",": r"\.\d+", r"\.": r",\d+", "[ '\u00a0\u202f]": r"([.,]\d+)?"}.items()
}
_PLAIN = r"(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf|infinity"
NUMBER = re.compile(rf"[-+−]?({'|'.join([_PLAIN, *GROUPED.values()])})", re.A | re.I)
_MARK = "[, '\u00a0\u202f]"
_ID = rf"(?i)^(0|-?[1-9]\d*|[1-9]\d{{0,2}}({_MARK}\d{{3}})+|{SPELT_AS_FLOAT})$"


def is_number(text: str) -> bool:
    return (text.isascii() and text.isdigit()) or NUMBER.fullmatch(text) is not None


def is_integer(text: str) -> bool:
    return re.fullmatch(r"[-+−]?\d[\d\s']*", plain_integer(text)) is not None and is_number(text)


def is_fractional(text: str) -> bool:
    return not text.isdigit() and is_number(text) and not is_integer(text)


def is_counting(texts: Sequence[str]) -> bool:
    """Whether they run 0, 1, 2, ... or 1, 2, 3, ..."""
    start = int(texts[0] == "1") if texts else 0
    return all(plain_integer(text) == str(n) for n, text in enumerate(texts, start))


def text_of(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else unicodedata.normalize("NFC", str(value))


def natural_order(ids: pa.Array) -> Ints:
    """Whole numbers by their value, and other text after them."""
    if ids.type != TEXT and pc.min(ids).as_py() >= 0:
        return np.argsort(np.asarray(ids), kind="stable")
    texts = ids.cast(TEXT)
    digits = pc.if_else(pc.utf8_is_digit(texts), pc.utf8_length(texts), None)  # nulls come last
    keys = [("digits", "ascending"), ("text", "ascending")]
    return np.asarray(pc.sort_indices(pa.table({"digits": digits, "text": texts}), keys), np.int64)


def naturally(texts: Sequence[str]) -> list[str]:
    return [texts[n] for n in natural_order(pa.array(texts, TEXT))]


def as_ids(cells: pa.Array) -> pa.Array:
    """Integers if all cells are whole numbers, such as 12, 12.0 or 1,200, and otherwise text."""
    is_numeric = pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)
    first = cells.drop_null()[:9].to_pylist() if cells.type == TEXT else [""]
    if is_numeric or all(re.match(_ID, text) for text in first):  # a cast that fails is slow
        with suppress(pa.ArrowException):
            numbers = cells.cast(pa.int64())
            if cells.type != TEXT or numbers.cast(TEXT).equals(cells):  # 007 is not 7
                return numbers
        with suppress(pa.ArrowException):
            floats = pc.replace_substring_regex(cells, f",00?$|{_MARK}", "").cast(pa.float64())
            is_exact = pc.max(pc.abs(floats)).as_py() < 2**53
            if is_exact and pc.all(pc.match_substring_regex(cells, _ID)).as_py():
                return floats.cast(pa.int64())
    texts = cells.cast(TEXT)
    return texts if pc.all(pc.string_is_ascii(texts)).as_py() else pc.utf8_normalize(texts, "NFC")


def is_range(ids: pa.Array) -> bool:
    return ids.type != TEXT and not ids.null_count and bool((np.diff(np.asarray(ids)) == 1).all())


def positions(ids: pa.Array, among: pa.Array) -> Ints:
    """Where each of ``ids`` is ``among`` others, or -1."""
    if ids.type != TEXT and not ids.null_count and len(among) and is_range(among):
        numbers = np.asarray(ids) - among[0].as_py()
        return np.where((numbers >= 0) & (numbers < len(among)), numbers.astype(np.int32), -1)
    if ids.type != among.type:
        ids, among = ids.cast(TEXT), among.cast(TEXT)
    if 0 < 4 * len(ids) < len(among):  # the shorter is quicker to hash
        present = np.flatnonzero(pc.is_in(among, ids))
        return np.append(present, -1)[pc.index_in(ids, among.take(present)).fill_null(-1)]
    return np.asarray(pc.index_in(ids, among, skip_nulls=True).fill_null(-1))
